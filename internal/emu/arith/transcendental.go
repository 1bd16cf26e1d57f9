package arith

import "math"

// The functions here are as coarse as an H100's, so that a kernel that leans on them too hard fails on
// both devices. They use series of their own because the standard library's last bits depend on the CPU.

const turnStep = 0x1p-25

// turns is an angle as the hardware sees it: a truncated float32 product, in fixed point, without the whole turns.
func turns(x float64) float64 {
	const perRadian = float64(float32(1 / (2 * math.Pi)))
	t := f32.value(f32.round(x*perRadian, towardZero))
	return float64(math.Trunc((t-math.Trunc(t))/turnStep) * turnStep)
}

func coarseSin(x float64) float64 {
	if math.Signbit(x) {
		return -sinTurns(turns(-x))
	}
	return sinTurns(turns(x))
}

func coarseCos(x float64) float64 { return sinTurns(0.25 - turnStep/2 - math.Abs(turns(x))) }

// sinTurns is sin(2πt).
func sinTurns(t float64) float64 {
	t -= math.RoundToEven(t)
	if math.Abs(t) > 0.25 {
		t = math.Copysign(0.5, t) - t
	}
	x, sum := 2*math.Pi*t, 1.0
	for n := 14.0; n > 0; n -= 2 {
		sum = math.FMA(sum, -x*x/(n*(n+1)), 1)
	}
	return x * sum
}

// coarseLog2 is too high by a fixed amount, so its relative error is large near 1.
func coarseLog2(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < 0:
		return math.NaN()
	case x == 1:
		return 0
	case !finite(x):
		return x
	case x < 0x1p-126: // A subnormal is scaled up first, and the result mended.
		return float64(single(f32.round(coarseLog2(x*0x1p24), towardZero)) - 24)
	}
	mantissa, exponent := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa, exponent = 2*mantissa, exponent-1
	}
	s, sum := (mantissa-1)/(mantissa+1), 0.0
	for n := 15.0; n > 0; n -= 2 {
		sum = math.FMA(sum, s*s, 1/n)
	}
	return math.FMA(2*math.Log2E*s, sum, float64(exponent)+0x1p-24)
}

// coarseTanh sees only the first 16 to 18 bits of its argument, and passes small ones through.
func coarseTanh(x float64) float64 {
	kept := uint64(16)
	switch magnitude := math.Abs(x); {
	case x != x || magnitude < 0x1p-8:
		return x
	case magnitude >= 8:
		return math.Copysign(1, x)
	case magnitude < 0.5:
		kept = 18
	}
	dropped := ones(53 - kept)
	x = double(math.Float64bits(x)&^dropped | dropped>>1)
	// The continued fraction x/(1 + x²/(3 + x²/(5 + ...))).
	denominator := 35.0
	for n := 33.0; n > 0; n -= 2 {
		denominator = n + x*x/denominator
	}
	return x / denominator
}
