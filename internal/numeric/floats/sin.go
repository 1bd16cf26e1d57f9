package floats

import (
	"math"
	"math/big"
	"math/bits"
	"sync"
)

var halfPi = Wide{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54}

// sines holds sin(k*pi/128). Its zeros are exact, so that Sin keeps its relative accuracy near them.
var sines = func() (table [256]float64) {
	for k := range 65 {
		sine := math.Sin(float64(k) * (math.Pi / 128))
		table[k], table[128-k], table[128+k], table[uint8(256-k)] = sine, sine, -sine, -sine
	}
	return table
}()

// Sin returns the sine to 2^-40 relative, for any value of a format narrower than float64.
func Sin(x float64) float64 {
	if size := math.Abs(x); !(size > 0 && size < 0x1p28) {
		return WideSin(x).Hi
	}
	steps := float64(x*(128/math.Pi)) + toInteger
	k := uint8(math.Float64bits(steps))
	steps = (toInteger - steps) / 64
	r := math.FMA(steps, halfPi.Lo, math.FMA(steps, halfPi.Hi, x))
	square := r * r
	sine, cosine := r*(1+square*(-1.0/6+square*(1.0/120))), 1+square*(-0.5+square*(1.0/24))
	return sines[k]*cosine + sines[k+64]*sine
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
