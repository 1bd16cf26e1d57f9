package floats

import (
	"math"
	"math/big"
	"math/rand/v2"
	"sync"
	"testing"
)

// The oracle works in math/big, by other methods than the code under test.
const precision = 1400

func exact(x float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(x) }

// series sums first, then each term times ratio/divisor(n), at the precision of first.
func series(first, ratio *big.Float, terms int, divisor func(n float64) float64) *big.Float {
	sum, term := new(big.Float).Copy(first), new(big.Float).Copy(first)
	for n := 1; n < terms; n++ {
		sum.Add(sum, term.Mul(term, ratio).Quo(term, big.NewFloat(divisor(float64(n)))))
	}
	return sum
}

func bigSinNear(x *big.Float, terms int) *big.Float {
	square := new(big.Float).Mul(x, x)
	return series(x, square.Neg(square), terms, func(n float64) float64 { return 2 * n * (2*n + 1) })
}

var bigPi = sync.OnceValue(func() *big.Float {
	pi := exact(math.Pi)
	for range 4 { // each step triples the digits
		pi.Add(pi, bigSinNear(pi, 200))
	}
	return pi
})

func bigSin(x float64) *big.Float {
	period := new(big.Float).Add(bigPi(), bigPi())
	turns, _ := new(big.Float).Quo(exact(x), period).Int(nil)
	r := exact(x).Sub(exact(x), period.Mul(period, exact(0).SetInt(turns)))
	return bigSinNear(r.SetPrec(250), 50)
}

func bigExp(x float64) *big.Float {
	e := series(exact(1).SetPrec(300), exact(x/1024), 50, func(n float64) float64 { return n })
	for range 10 {
		e.Mul(e, e)
	}
	return e
}

func bigTanh(x float64) *big.Float {
	e := bigExp(2 * x)
	return exact(0).Quo(exact(0).Sub(e, exact(1)), exact(0).Add(e, exact(1)))
}

func TestFunctionsMeetTheirStatedError(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	sample := func(lowest, highest int, more ...float64) []float64 {
		for range 400 {
			more = append(more, math.Ldexp(2*random.Float64()-1, lowest+random.IntN(highest-lowest+1)))
		}
		return more
	}
	narrow := func(f func(float64) float64) func(float64) Wide {
		return func(x float64) Wide { return Wide{Hi: f(float64(float32(x)))} }
	}
	inSingle := func(f func(float64) *big.Float) func(float64) *big.Float {
		return func(x float64) *big.Float { return f(float64(float32(x))) }
	}
	// The float64 and the float32 that come nearest to a multiple of pi/2, and their doubles.
	hard := []float64{6381956970095103 * 0x1p797, 6381956970095103 * 0x1p798, math.Pi, math.Pi / 2, math.Pi / 4, math.MaxFloat64}
	hardSingle := []float64{16367173 * 0x1p72, 16367173 * 0x1p73, 505.79642, math.Pi, math.MaxFloat32}

	for _, test := range []struct {
		name   string
		f      func(float64) Wide
		oracle func(float64) *big.Float
		inputs []float64
		limit  float64
	}{
		{"Exp", narrow(Exp), inSingle(bigExp), sample(-4, 9, 700, -700), 0x1p-42},
		{"WideExp", func(x float64) Wide { return WideExp(Wide{Hi: x}) }, bigExp, sample(-4, 9, 0.3465), 0x1p-62},
		{"Tanh", narrow(Tanh), inSingle(bigTanh), sample(-14, 6, 0x1p-9, 0x1.01p-9), 0x1p-34},
		{"WideTanh", WideTanh, bigTanh, append(sample(-50, 7), sample(-3, 1, 0.17, 0.175)...), 0x1p-60},
		{"Sin", narrow(Sin), inSingle(bigSin), sample(-30, 60, hardSingle...), 0x1p-40},
		{"WideSin of small values", WideSin, bigSin, sample(-2, 8, 0x1p-39, 1e-9), 0x1p-60},
		{"WideSin of any value", WideSin, bigSin, sample(-50, 1023, hard...), 0x1p-60},
	} {
		for _, x := range test.inputs {
			got, want := test.f(x), test.oracle(x)
			difference := exact(got.Hi)
			difference.Add(difference, exact(got.Lo)).Sub(difference, want)
			if relative, _ := difference.Quo(difference, want).Float64(); !(math.Abs(relative) <= test.limit) {
				t.Errorf("%s(%x) is off by 2^%.1f", test.name, x, math.Log2(math.Abs(relative)))
				break
			}
		}
	}
}

func TestFunctionsAtTheirEdges(t *testing.T) {
	inf, minusZero := math.Inf(1), math.Copysign(0, -1)
	for name, test := range map[string][2]float64{
		"sin(inf)": {WideSin(inf).Hi, math.NaN()}, "sin(-0)": {WideSin(minusZero).Hi, minusZero},
		"tanh(-inf)": {WideTanh(-inf).Hi, -1}, "tanh(NaN)": {WideTanh(math.NaN()).Hi, math.NaN()}, "tanh(-0)": {Tanh(minusZero), minusZero},
		"exp(-745)": {WideExp(Wide{Hi: -745}).Hi, 0x1p-1074}, "exp(-inf)": {WideExp(Wide{Hi: -inf}).Hi, 0},
	} {
		if got, want := test[0], test[1]; math.Float64bits(got) != math.Float64bits(want) && !(math.IsNaN(got) && math.IsNaN(want)) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}
