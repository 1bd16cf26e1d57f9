package floats

import "math"

// The two FP8 formats. E4M3 has no infinity, and spends all but one pattern of its top exponent on numbers.
var (
	E4M3 = Format{Epsilon: 0x1p-3, MinStep: 0x1p-9, MinNormal: 0x1p-6, Max: 448, Saturates: true}
	E5M2 = Format{Epsilon: 0x1p-2, MinStep: 0x1p-16, MinNormal: 0x1p-14, Max: 57344}
)

const (
	byteSign = 0x80
	byteNaN  = 0x7f
)

// EncodeBytes rounds each value once, to nearest and even, into an FP8 format.
func (f *Format) EncodeBytes(dst []byte, src []float64) {
	for i, x := range src {
		switch size := math.Abs(f.Round(x)); {
		case math.IsNaN(size):
			dst[i] = byteNaN
		case size > f.Max:
			dst[i] = f.count(f.Max) + 1
		default:
			dst[i] = f.count(size)
		}
		if math.Signbit(x) {
			dst[i] |= byteSign
		}
	}
}

// count is the number of the format's values from 0 up to size, which is also the encoding of size.
func (f *Format) count(size float64) byte {
	step := f.ULP(size)
	return byte(float64(math.Ilogb(step/f.MinStep))/f.Epsilon + size/step)
}

// ByteDecoder returns the inverse of EncodeBytes.
func (f *Format) ByteDecoder() func(dst []float64, src []byte) {
	var values [256]float64
	size := 0.0
	for bits := range byteSign {
		values[bits], values[bits|byteSign] = size, -size
		switch {
		case size < f.Max:
			size += f.ULP(size)
		case size == f.Max && !f.Saturates:
			size = math.Inf(1)
		default:
			size = math.NaN()
		}
	}
	return func(dst []float64, src []byte) {
		for i := range dst {
			dst[i] = values[src[i]]
		}
	}
}
