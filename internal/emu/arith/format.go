package arith

import (
	"math"

	"github.com/kspec-go/kspec/internal/ptx"
)

// format is a binary floating-point format.
type format struct {
	fraction uint
	bias     int
	sign     uint64
	// infinity is the magnitude after the largest finite one, also in e4m3, where it means NaN.
	infinity uint64
}

var (
	e4m3 = &format{fraction: 3, bias: 7, sign: 1 << 7, infinity: 0x7f}
	e5m2 = &format{fraction: 2, bias: 15, sign: 1 << 7, infinity: 0x7c}
	f16  = &format{fraction: 10, bias: 15, sign: 1 << 15, infinity: 0x7c00}
	bf16 = &format{fraction: 7, bias: 127, sign: 1 << 15, infinity: 0x7f80}
	tf32 = &format{fraction: 10, bias: 127, sign: 1 << 18, infinity: 0xff << 10}
	f32  = &format{fraction: 23, bias: 127, sign: 1 << 31, infinity: 0xff << 23}
	f64  = &format{fraction: 52, bias: 1023, sign: 1 << 63, infinity: 0x7ff << 52}
)

// formatOf is the format of a type or of its halves, or nil for an integer type.
func formatOf(t ptx.Type) *format {
	switch element(t) {
	case "e4m3":
		return e4m3
	case "e5m2":
		return e5m2
	case "f16":
		return f16
	case "bf16":
		return bf16
	case "tf32":
		return tf32
	case "f32":
		return f32
	case "f64":
		return f64
	}
	return nil
}

// nan is the one NaN that the hardware's arithmetic gives in every format but f64.
func (f *format) nan() uint64 { return f.sign - 1 }

func (f *format) one() uint64 { return uint64(f.bias) << f.fraction }

func (f *format) isNaN(a uint64) bool { return a&^f.sign > f.infinity }

// flush turns a subnormal into the zero of its sign.
func (f *format) flush(a uint64) uint64 {
	if a&^f.sign < 1<<f.fraction {
		return a & f.sign
	}
	return a
}

// value decodes a number exactly. The sign and payload of a NaN mean nothing.
func (f *format) value(a uint64) float64 {
	switch f {
	case f32:
		return float64(single(a))
	case f64:
		return double(a)
	}
	magnitude := a &^ f.sign
	var x float64
	switch {
	case magnitude < 1<<f.fraction:
		x = float64(magnitude) * powerOfTwo(1-f.bias-int(f.fraction))
	case magnitude < f.infinity:
		x = double(magnitude<<(52-f.fraction) + uint64(1023-f.bias)<<52)
	case magnitude == f.infinity && f != e4m3:
		x = math.Inf(1)
	default:
		return math.NaN()
	}
	if a&f.sign != 0 {
		return -x
	}
	return x
}

// reader returns value, after a flush if ftz is set.
func (f *format) reader(ftz bool) func(uint64) float64 {
	if ftz {
		return func(a uint64) float64 { return f.value(f.flush(a)) }
	}
	return f.value
}

// saturate clamps to the range from 0 to 1, and turns NaN into 0.
func (f *format) saturate(a uint64) uint64 {
	if a > f.infinity {
		return 0
	}
	return min(a, f.one())
}

// rectify turns a negative number into 0.
func (f *format) rectify(a uint64) uint64 {
	if a&f.sign != 0 {
		return 0
	}
	return a
}

// powerOfTwo is 2^n for n from -1022 to 1023.
func powerOfTwo(n int) float64 { return double(uint64(n+1023) << 52) }

func single(a uint64) float32 { return math.Float32frombits(uint32(a)) }

func double(a uint64) float64 { return math.Float64frombits(a) }

func singleBits(x float32) uint64 {
	if x != x {
		return math.MaxInt32
	}
	return uint64(math.Float32bits(x))
}
