package floats

import (
	"math"
	"math/big"
	"math/bits"
	"sync"
)

var halfPi = Wide{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54}

// Sin returns the sine to 2^-40 relative, for any value of a format narrower than float64.
func Sin(x float64) float64 {
	// Beyond this, math.Sin's reduction loses bits near the zeros.
	if math.Abs(x) < 0x1p28 {
		return math.Sin(x)
	}
	return WideSin(x).Hi
}

// WideSin returns the sine of any float64 to 2^-60 relative.
func WideSin(x float64) Wide {
	size := math.Abs(x)
	if size < 0x1p-40 {
		return Wide{Hi: x}
	}
	if !(size <= math.MaxFloat64) {
		return Wide{Hi: math.NaN()}
	}
	quadrant, r := reduce(size)
	minusSquare := r.Mul(r).Neg()
	sine := taylor(minusSquare, int(1-quadrant&1), 2, 11, 4)
	if quadrant&1 == 0 {
		sine = sine.Mul(r)
	}
	if (quadrant&2 != 0) != (x < 0) {
		return sine.Neg()
	}
	return sine
}

// reduce writes a positive x as quadrant*pi/2 + r, modulo 2*pi, with |r| <= pi/4. It multiplies x's integer
// significand by just those 192 bits of 2/pi that reach the quadrant and the fraction (Payne and Hanek's method).
func reduce(x float64) (quadrant uint64, r Wide) {
	if x < math.Pi/4 {
		return 0, Wide{Hi: x}
	}
	significand := math.Float64bits(x)&(1<<52-1) | 1<<52
	skip := math.Float64bits(x)>>52 - 1075 + 64 - 2
	digits, shift := twoOverPi()[skip/64:], skip%64
	window := func(i int) uint64 { return digits[i]<<shift | digits[i+1]>>(64-shift) }

	spill, low := bits.Mul64(significand, window(2))
	high, middle := bits.Mul64(significand, window(1))
	middle, carry := bits.Add64(middle, spill, 0)
	high += significand*window(0) + carry

	// Read as signed, the fraction is the distance to the nearest quadrant. Pieces of 48 bits convert exactly.
	fraction := int64(high<<2) >> 16
	turns := Sum(float64(fraction)*0x1p-48, float64((high<<34|middle>>30)&(1<<48-1))*0x1p-96)
	turns = turns.Add(Wide{Hi: float64((middle<<18|low>>46)&(1<<48-1)) * 0x1p-144})
	return (high + 1<<61) >> 62, turns.Mul(halfPi)
}

// twoOverPi returns the bits of 2/pi, most significant first, after one word for its integer part.
var twoOverPi = sync.OnceValue(func() *[22]uint64 {
	digits := new([22]uint64)
	const fractionBits, guardBits = 64 * uint(len(digits)-1), 64
	unit := new(big.Int).Lsh(big.NewInt(1), fractionBits+guardBits)

	// pi/2 is the sum of n!/(2n+1)!!.
	sum, term := new(big.Int), new(big.Int).Set(unit)
	for n := int64(1); term.Sign() > 0; n++ {
		sum.Add(sum, term)
		term.Mul(term, big.NewInt(n)).Quo(term, big.NewInt(2*n+1))
	}
	quotient := unit.Lsh(unit, fractionBits).Quo(unit, sum)
	mask := new(big.Int).SetUint64(math.MaxUint64)
	for i := len(digits) - 1; i > 0; i-- {
		digits[i] = term.And(quotient, mask).Uint64()
		quotient.Rsh(quotient, 64)
	}
	return digits
})
