package differential

import (
	"math"
	"math/big"
	"strings"

	"github.com/kspec-go/kspec/internal/emu/arith"
)

// bound is what the PTX manual promises of an approximate form.
type bound struct {
	format float
	parts  int
	ftz    bool
	exact  func(x, y float64) float64
	// limit is the largest error for these operands, or infinity where nothing is promised.
	limit func(x, y, want float64) float64
}

// documentedBound is nil for an exact form.
func documentedBound(op *arith.Op) *bound {
	words := strings.Split(op.Form, ".")
	if words[1] != "approx" && words[1] != "full" {
		return nil
	}
	t, parts := halves(op.Dests[0])
	b := &bound{format: floats[t], parts: parts, ftz: words[2] == "ftz", exact: exactFunctions[words[0]]}
	ulps := func(n float64) func(_, _, want float64) float64 {
		return func(_, _, want float64) float64 { return n * b.format.ulp(want) }
	}
	switch words[0] + "." + string(t) {
	case "ex2.f32":
		b.limit = ulps(2.5) // Two from the correctly rounded result.
	case "rcp.f32":
		b.limit = ulps(1)
	case "div.f32":
		b.limit = ulps(2)
	case "sqrt.f32":
		b.limit = b.relative(-23)
	case "rsqrt.f32":
		b.limit = b.relative(-22.9)
	case "tanh.f32":
		b.limit = b.relative(-11)
	case "ex2.f16":
		b.limit = b.relative(-9.9)
	case "ex2.bf16":
		b.limit = b.relative(-7)
	case "tanh.f16":
		b.limit = absolute(-10.987)
	case "tanh.bf16":
		b.limit = absolute(-7.9999) // The manual rounds this to -8, which an H100 just misses at 0.746.
	case "lg2.f32":
		b.limit = logarithmLimit
	case "sin.f32", "cos.f32":
		b.limit = circularLimit
	case "rcp.f64", "rsqrt.f64":
		// The manual gives no figure. This is one ulp, and for the forms that read and write only
		// the upper words, what dropping both lower words can cost.
		b.limit = ulps(1)
		if b.ftz {
			b.limit = b.relative(-19)
		} else {
			b.exact = roundedReciprocalRoot
		}
	}
	if strings.HasPrefix(op.Form, "div.approx") {
		b.exact, b.limit = narrowQuotient, withNormalDivisor(b.limit)
	}
	return b
}

var exactFunctions = map[string]func(x, y float64) float64{
	"ex2":   func(x, _ float64) float64 { return math.Exp2(x) },
	"lg2":   func(x, _ float64) float64 { return math.Log(x) / math.Ln2 },
	"sin":   func(x, _ float64) float64 { return math.Sin(x) },
	"cos":   func(x, _ float64) float64 { return math.Cos(x) },
	"tanh":  func(x, _ float64) float64 { return math.Tanh(x) },
	"sqrt":  func(x, _ float64) float64 { return math.Sqrt(x) },
	"rsqrt": func(x, _ float64) float64 { return 1 / math.Sqrt(x) },
	"rcp":   func(x, _ float64) float64 { return 1 / x },
	"div":   func(x, y float64) float64 { return x / y },
}

func roundedReciprocalRoot(x, _ float64) float64 {
	if !(x > 0) || math.IsInf(x, 1) {
		return 1 / math.Sqrt(x)
	}
	root := new(big.Float).SetPrec(100).Sqrt(big.NewFloat(x))
	y, _ := root.Quo(big.NewFloat(1), root).Float64()
	return y
}

// narrowQuotient is what the manual says of div.approx, for which a huge divisor has the reciprocal 0.
func narrowQuotient(x, y float64) float64 {
	if math.Abs(y) > 0x1p126 {
		return x * math.Copysign(0, y)
	}
	return x / y
}

func withNormalDivisor(limit func(x, y, want float64) float64) func(x, y, want float64) float64 {
	return func(x, y, want float64) float64 {
		if y != 0 && math.Abs(y) < 0x1p-126 {
			return math.Inf(1)
		}
		return limit(x, y, want)
	}
}

// relative allows no less than the step between subnormals, which nothing could beat.
func (b *bound) relative(log2 float64) func(_, _, want float64) float64 {
	share := math.Exp2(log2)
	return func(_, _, want float64) float64 { return max(share*math.Abs(want), b.format.ulp(0)) }
}

func absolute(log2 float64) func(_, _, _ float64) float64 {
	limit := math.Exp2(log2)
	return func(_, _, _ float64) float64 { return limit }
}

func logarithmLimit(_, _, want float64) float64 { return 0x1p-22 * max(1, math.Abs(want)) }

func circularLimit(x, _, _ float64) float64 {
	x = math.Abs(x)
	switch {
	case x <= 2*math.Pi:
		return math.Exp2(-20.5)
	case x <= 100*math.Pi:
		return math.Exp2(-14.7)
	}
	return math.Inf(1)
}

// miss is how far one result lies from the truth.
type miss struct {
	x, y, want, got float64
	// distance is infinite for a wrong NaN, and share is the distance as a part of the limit.
	distance, share float64
}

// misses judges each half of a result.
func (b *bound) misses(operands row, result uint64, visit func(miss)) {
	for part := range b.parts {
		m := miss{x: b.input(operands[0] >> (16 * part)), y: b.input(operands[1]), got: b.format.value(result >> (16 * part))}
		m.want = b.exact(m.x, m.y)
		m.distance = b.distance(m.want, m.got)
		if limit := b.limit(m.x, m.y, b.format.clamp(m.want)); m.distance > 0 && !math.IsInf(limit, 1) {
			m.share = m.distance / limit
			if math.IsInf(m.distance, 1) {
				m.share = m.distance
			}
		}
		visit(m)
	}
}

func (b *bound) input(a uint64) float64 {
	if b.ftz && b.format == floats["f64"] && b.format.isNaN(a) {
		a &^= math.MaxUint32
	}
	x := b.format.value(a)
	if b.ftz && math.Abs(x) < b.format.smallestNormal() {
		return math.Copysign(0, x)
	}
	return x
}

func (b *bound) distance(want, got float64) float64 {
	switch normal := b.format.smallestNormal(); {
	case want == got || math.IsNaN(want) && math.IsNaN(got):
		return 0
	case math.IsNaN(want) || math.IsNaN(got) || b.ftz && got != 0 && math.Abs(got) < normal:
		return math.Inf(1)
	case b.ftz && got == 0:
		return max(math.Abs(want)-normal, 0)
	}
	return math.Abs(b.format.clamp(want) - b.format.clamp(got))
}

func (f float) smallestNormal() float64 { return math.Ldexp(1, 1-f.bias) }

// clamp makes infinity the number after the largest.
func (f float) clamp(x float64) float64 {
	beyond := min(math.Ldexp(1, f.bias+1), math.MaxFloat64)
	return min(max(x, -beyond), beyond)
}

func (f float) ulp(x float64) float64 {
	_, exponent := math.Frexp(max(math.Abs(x), f.smallestNormal()))
	return math.Ldexp(1, exponent-1-int(f.fraction))
}

// value decodes the low bits of a.
func (f float) value(a uint64) float64 {
	a &= 2*f.sign() - 1
	exponent, significand := f.parts(a)
	x := math.Ldexp(float64(significand), exponent-int(f.fraction))
	switch {
	case f.isNaN(a):
		return math.NaN()
	case exponent > f.bias:
		x = math.Inf(1)
	case exponent == -f.bias:
		x = float64(a&ones(f.fraction)) * f.ulp(0)
	}
	if a&f.sign() != 0 {
		return -x
	}
	return x
}
