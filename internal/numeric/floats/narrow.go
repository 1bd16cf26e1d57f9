package floats

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/kspec-go/kspec/internal/numeric/avx"
)

// EncodeHalves rounds each value once, to nearest and even, into a little-endian IEEE binary16.
func EncodeHalves(dst []byte, src []float64) { encodeNarrow(dst, src, 10, 15) }

// EncodeBFloats rounds each value once, to nearest and even, into a little-endian bfloat16.
func EncodeBFloats(dst []byte, src []float64) { encodeNarrow(dst, src, 7, 127) }

func encodeNarrow(dst []byte, src []float64, mantissa, bias uint64) {
	for i := avx.EncodeNarrow(dst, src, mantissa, bias); i < len(src); i++ {
		binary.LittleEndian.PutUint16(dst[2*i:2*i+2], narrow(src[i], mantissa, bias))
	}
}

// narrow encodes x in 16 bits, of which mantissa hold the fraction.
func narrow(x float64, mantissa, bias uint64) uint16 {
	bits := math.Float64bits(x)
	sign, size := uint16(bits>>48)&0x8000, bits&^(1<<63)
	infinity := (2*bias + 1) << mantissa
	if size > exponentMask {
		return sign | uint16(infinity|1<<(mantissa-1))
	}
	// Adding a power of two leaves the rounded significand in the low bits, for subnormals too.
	exponent := min(max(size>>52, 1024-bias), 1024+bias)
	shift := (exponent + 52 - mantissa) << 52
	significand := math.Float64bits(math.Float64frombits(size)+math.Float64frombits(shift)) - shift
	return sign | uint16(min((exponent-(1024-bias))<<mantissa+significand, infinity))
}

// BFloatValue decodes a bfloat16.
func BFloatValue(bits uint16) float64 { return float64(math.Float32frombits(uint32(bits) << 16)) }

// HalfValues returns the value of every binary16, indexed by its bits.
var HalfValues = sync.OnceValue(func() *[1 << 16]float32 {
	table := new([1 << 16]float32)
	for bits := range 1 << 15 {
		// Moved into a float64's fields, the number is only short of the difference between the biases.
		value := float32(math.Float64frombits(uint64(bits)<<42) * 0x1p1008)
		if bits >= 0x7c00 {
			value = math.Float32frombits(0x7f800000 | uint32(bits)<<13)
		}
		table[bits], table[bits|1<<15] = value, -value
	}
	return table
})
