// Package floats holds the arithmetic behind fixtures and verdicts: narrow formats, and functions wider than float64.
package floats

import "math"

// Format describes the values of a binary floating-point type.
type Format struct {
	// Epsilon is the distance from 1 to the next value.
	Epsilon float64
	// MinStep is the smallest subnormal, MinNormal the smallest normal and Max the largest finite value.
	MinStep, MinNormal, Max float64
	// Saturates says that the format has no infinity, and overflows to Max.
	Saturates bool
}

// The formats of the floating-point dtypes.
var (
	Half   = Format{0x1p-10, 0x1p-24, 0x1p-14, 65504, false}
	BFloat = Format{0x1p-7, 0x1p-133, 0x1p-126, 0x1.fep127, false}
	Single = Format{0x1p-23, 0x1p-149, 0x1p-126, math.MaxFloat32, false}
	Double = Format{0x1p-52, 0x1p-1074, 0x1p-1022, math.MaxFloat64, false}
)

const exponentMask = 0x7ff << 52

// ULP is the distance between the format's values around x. It is infinite where x is not finite.
func (f *Format) ULP(x float64) float64 {
	if step := math.Float64frombits(math.Float64bits(x)&exponentMask) * f.Epsilon; step > f.MinStep {
		return step
	}
	return f.MinStep
}

// Round returns the format's value nearest to x, with ties to even and overflow to infinity.
func (f *Format) Round(x float64) float64 {
	if f.Epsilon == Double.Epsilon {
		return x
	}
	size := math.Abs(x)
	if size < 2*f.Max {
		// Adding this leaves exactly the format's precision, so the hardware does the rounding.
		shift := float64(f.ULP(x) * 0x1p52)
		size = (size + shift) - shift
	}
	if size > f.Max {
		size = math.Inf(1)
		if f.Saturates {
			size = f.Max
		}
	}
	return math.Copysign(size, x)
}

// Ceil returns the least value of the format that is not below x, which must lie within ±Max.
func (f *Format) Ceil(x float64) float64 {
	nearest := f.Round(x)
	if nearest < x {
		return nearest + f.ULP(x)
	}
	return nearest
}

// Floor returns the greatest value of the format that is not above x, which must lie within ±Max.
func (f *Format) Floor(x float64) float64 { return -f.Ceil(-x) }

// FlushBelow is the size under which GPU arithmetic may flush a value to zero, or 0 if it never does.
func (f *Format) FlushBelow() float64 {
	if f.MinNormal == Single.MinNormal {
		return f.MinNormal
	}
	return 0
}

// Named holds the formats by the names of their dtypes.
var Named = map[string]*Format{
	"float16": &Half, "bfloat16": &BFloat, "float32": &Single, "float64": &Double, "float8_e4m3fn": &E4M3, "float8_e5m2": &E5M2,
}
