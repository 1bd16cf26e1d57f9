package arith

import "math"

// The functions here are as coarse as an H100's, so that a kernel that leans on them too hard fails on
// both devices. They use series of their own because the standard library's last bits depend on the CPU.

// turns is an angle as the hardware sees it: a truncated float32 product, in fixed point, without the whole turns.
func turns(x float64) float64 {
	const perRadian = float64(float32(1 / (2 * math.Pi)))
	t := f32.value(f32.round(x*perRadian, towardZero))
	return truncate(t-math.Trunc(t), 0x1p-25)
}

// truncate drops what is smaller than unit, a power of two.
func truncate(x, unit float64) float64 { return float64(math.Trunc(x/unit) * unit) }

func coarseSin(x float64) float64 {
	if math.Signbit(x) {
		return -sinTurns(turns(-x))
	}
	return sinTurns(turns(x))
}

func coarseCos(x float64) float64 { return sinTurns(0.25 - math.Abs(turns(x))) }

// sinTurns is sin(2πt).
func sinTurns(t float64) float64 {
	if t -= math.RoundToEven(t); math.Abs(t) > 0.25 {
		t = math.Copysign(0.5, t) - t
	}
	x, sum := 2*math.Pi*t, 1.0
	for n := 14.0; n > 0; n -= 2 {
		sum = math.FMA(sum, -x*x/(n*(n+1)), 1)
	}
	return x * sum
}

// coarseLog2 has a fixed point, so its relative error is large near 1.
func coarseLog2(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < 0:
		return math.NaN()
	case !finite(x):
		return x
	}
	mantissa, exponent := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa, exponent = 2*mantissa, exponent-1
	}
	s, sum := (mantissa-1)/(mantissa+1), 0.0
	for n := 15.0; n > 0; n -= 2 {
		sum = math.FMA(sum, s*s, 1/n)
	}
	return float64(exponent) + truncate(2*math.Log2E*s*sum, 0x1p-24)
}

func coarseTanh(x float64) float64 {
	if x != x || math.Abs(x) < 0x1p-12 {
		return x
	}
	// The continued fraction x/(1 + x²/(3 + x²/(5 + ...))).
	x = min(max(x, -10), 10)
	denominator := 41.0
	for n := 39.0; n > 0; n -= 2 {
		denominator = n + x*x/denominator
	}
	return x / denominator
}
