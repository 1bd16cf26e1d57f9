package floats

import (
	"math"

	"github.com/kspec-go/kspec/internal/numeric/avx"
)

// Adding toInteger rounds a float64 to a whole number, and leaves that in its low bits.
const toInteger = 0x1.8p52

var (
	one = Wide{Hi: 1}
	ln2 = Wide{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}
)

// powers holds the bits of 2^(j/256).
var powers = func() (table [256]uint64) {
	for j := range table {
		table[j] = math.Float64bits(WideExp(ln2.Mul(Wide{Hi: float64(j) / 256})).Hi)
	}
	return table
}()

// Exp returns e^x to 2^-42 relative, for |x| <= 700. It is several times as fast as math.Exp, and the same on every machine.
func Exp(x float64) float64 {
	steps := float64(x*(256/math.Ln2)) + toInteger
	k := math.Float64bits(steps)
	r := x - float64((steps-toInteger)*(math.Ln2/256))
	scale := math.Float64frombits(powers[uint8(k)] + k>>8<<52)
	return float64(scale * ((1 + r) + float64(r*r*(0.5+float64(r*(1.0/6))))))
}

// Exponentials replaces each value by exp(x-top), and writes its distance below top. From farthest on, which is at most 700,
// both become 0. It returns the sum of the exponentials, and that of each times its distance.
func Exponentials(values, distances []float64, top, farthest float64) (sum, weightedDistance float64) {
	var sums [2]avx.Lanes
	done := avx.Exponentials(&sums, values, distances, top, farthest, &powers)
	sum, weightedDistance = sums[0].Sum(), sums[1].Sum()
	for i := done; i < len(values); i++ {
		distance, e := top-values[i], 0.0
		if distance < farthest {
			e = Exp(-distance)
		} else {
			distance = 0
		}
		values[i], distances[i] = e, distance
		sum += e
		weightedDistance += e * distance
	}
	return sum, weightedDistance
}

// WideExp returns e^x to 2^-62 relative, for x <= 700.
func WideExp(x Wide) Wide {
	if x.Hi < -750 {
		return Wide{}
	}
	k := math.RoundToEven(x.Hi * math.Log2E)
	e := nearExpm1(x.Add(ln2.Mul(Wide{Hi: -k}))).Add(one)
	if k < -1022 {
		return Wide{Hi: math.Ldexp(e.Hi, int(k))}
	}
	scale := math.Float64frombits(uint64(k+1023) << 52)
	return Wide{e.Hi * scale, e.Lo * scale}
}

// nearExpm1 returns e^x-1 for |x| <= 0.35.
func nearExpm1(x Wide) Wide { return taylor(x, 1, 1, 16, 4).Mul(x) }

// Tanh returns the hyperbolic tangent to 2^-34 relative.
func Tanh(x float64) float64 {
	switch size := math.Abs(x); {
	case size > 20:
		return math.Copysign(1, x)
	case size > 0x1p-9:
		e := Exp(2 * size)
		return math.Copysign((e-1)/(e+1), x)
	}
	return x * (1 - float64(x*x*(1.0/3)))
}

// WideTanh returns the hyperbolic tangent to 2^-60 relative.
func WideTanh(x float64) Wide {
	size := math.Abs(x)
	if !(size > 0x1p-40 && size < 40) {
		return Wide{Hi: Tanh(x)}
	}
	var e Wide
	if twice := (Wide{Hi: 2 * size}); size < 0.17 {
		e = nearExpm1(twice)
	} else {
		e = WideExp(twice).Add(one.Neg())
	}
	tanh := e.Div(e.Add(Wide{Hi: 2}))
	if x < 0 {
		return tanh.Neg()
	}
	return tanh
}
