package arith

import "math"

type rounding uint8

const (
	nearestEven rounding = iota
	nearestAway
	towardZero
	downward
	upward
)

func (f form) rounding() rounding {
	for _, modifier := range f.modifiers {
		switch modifier {
		case "rna":
			return nearestAway
		case "rz", "rzi":
			return towardZero
		case "rm", "rmi":
			return downward
		case "rp", "rpi":
			return upward
		}
	}
	return nearestEven
}

// truncates reports whether the mode never raises the magnitude of a number of this sign.
func (r rounding) truncates(negative bool) bool {
	return r == towardZero || r == downward && !negative || r == upward && negative
}

// shift divides a magnitude by 2^n, for n from 1 to 63, and rounds.
func (r rounding) shift(magnitude uint64, n uint, negative bool) uint64 {
	kept, dropped, half := magnitude>>n, magnitude&(1<<n-1), uint64(1)<<(n-1)
	switch {
	case r == nearestEven:
		return kept + bit(dropped+kept&1 > half)
	case r == nearestAway:
		return kept + bit(dropped >= half)
	case r.truncates(negative):
		return kept
	}
	return kept + bit(dropped != 0)
}

// integral returns the function that rounds to a whole number.
func (r rounding) integral() func(float64) float64 {
	switch r {
	case towardZero:
		return math.Trunc
	case downward:
		return math.Floor
	case upward:
		return math.Ceil
	}
	return math.RoundToEven
}

// round encodes x in a format narrower than f64. x must be exact, or rounded to odd.
func (f *format) round(x float64, r rounding) uint64 {
	negative, magnitude := math.Signbit(x), math.Float64bits(x)&^f64.sign
	sign := bit(negative) * f.sign
	switch {
	case magnitude > f64.infinity:
		return f.nan()
	case magnitude == f64.infinity:
		return sign | f.infinity
	case magnitude == 0:
		return sign
	}
	exponent, significand := int(magnitude>>52)-1023+f.bias, magnitude&(1<<52-1)|1<<52
	drop := 52 - f.fraction
	if exponent < 1 {
		drop, exponent = min(drop+uint(1-exponent), 63), 1
	}
	// The significand's leading bit, and any carry out of it, add to the exponent.
	result := uint64(exponent-1)<<f.fraction + r.shift(significand, drop, negative)
	return sign | min(result, f.infinity-bit(r.truncates(negative)))
}

// roundFlushed is round for an instruction that flushes subnormal results. The hardware decides at full
// precision, so it also flushes a number that only the subnormals' coarser steps would round up to a normal one.
func (f *format) roundFlushed(x float64, r rounding) uint64 {
	a, normal := f.round(x, r), uint64(1)<<f.fraction
	if a&^f.sign == normal && f.round(2*x, r)&^f.sign < 2*normal {
		return a & f.sign
	}
	return f.flush(a)
}

// writer returns the function that rounds a result and applies the form's modifiers to it.
func (f *format) writer(form form, ftz bool) func(float64) uint64 {
	r, sat, relu, finite := form.rounding(), form.has("sat"), form.has("relu"), form.has("satfinite")
	return func(x float64) (a uint64) {
		switch {
		case f == f64:
			a = math.Float64bits(x)
		case ftz:
			a = f.roundFlushed(x, r)
		default:
			a = f.round(x, r)
		}
		if finite && x == x && a&^f.sign == f.infinity {
			a--
		}
		switch {
		case sat:
			return f.saturate(a)
		case relu:
			return f.rectify(a)
		}
		return a
	}
}

// twoSum returns the rounded sum, and what rounding took from it.
func twoSum(x, y float64) (sum, lost float64) {
	sum = x + y
	part := sum - x
	return sum, (x - (sum - part)) + (y - part)
}

// oddSum is x+y rounded to odd, which can be rounded again to a narrower format as if it were exact.
func oddSum(x, y float64, r rounding) float64 {
	sum, lost := twoSum(x, y)
	a := math.Float64bits(sum)
	switch {
	case sum == 0 && r == downward:
		return zeroSumDownward(math.Signbit(x), math.Signbit(y))
	case lost == 0 || lost != lost || a&1 == 1:
		return sum
	case (lost < 0) == (sum < 0):
		return double(a + 1)
	}
	return double(a - 1)
}

// zeroSumDownward is the sum of two terms that cancel, given their signs.
func zeroSumDownward(xNegative, yNegative bool) float64 {
	return double(bit(xNegative || yNegative) << 63)
}
