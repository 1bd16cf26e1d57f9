package lanewise

import (
	"math"

	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/native/x86"
)

func (g *Graph) number(x float32) Value { return g.Constant(math.Float32bits(x)) }

func (g *Graph) compare(test string, a, b Value) Value {
	return g.binary(x86.VCMPPS.With(floatTests[test]), a, b)
}

func (g *Graph) isNaN(a Value) Value { return g.compare("nan", a, a) }

// canonical gives every NaN the bits that a GPU's has.
func (g *Graph) canonical(a Value) Value { return g.Select(g.isNaN(a), g.Constant(magnitude), a) }

// flush turns a subnormal into the zero of its sign.
func (g *Graph) flush(a Value) Value {
	const largestSubnormal = 1<<23 - 1
	isNormal := g.binary(x86.VPCMPGTD, g.keep(a, magnitude), g.Constant(largestSubnormal))
	return g.And(a, g.or(isNormal, g.Constant(signBit)))
}

// saturate relies on VMAXPS to return its second source for a NaN, and for two zeros.
func (g *Graph) saturate(a Value) Value {
	return g.binary(x86.VMINPS, g.binary(x86.VMAXPS, a, g.Constant(0)), g.number(1))
}

// extreme takes both orders, so that the zeros have one too. A NaN counts only if both are.
func extreme(op, merge x86.Vector) builder {
	return onWords(func(g *Graph, a, b, _ Value) Value {
		a = g.Select(g.isNaN(a), b, a)
		b = g.Select(g.isNaN(b), a, b)
		return g.binary(merge, g.binary(op, a, b), g.binary(op, b, a))
	})
}

// The constants of VROUNDPS.
var wholeRoundings = map[string]int{"rni": 8, "rmi": 9, "rpi": 10, "rzi": 11}

func (g *Graph) exp2(x Value) Value {
	x = g.binary(x86.VMAXPS, g.number(-arith.Exp2Limit), g.binary(x86.VMINPS, g.number(arith.Exp2Limit), x))
	whole := g.unary(x86.VROUNDPS.With(wholeRoundings["rni"]), x)
	fraction, power := g.binary(x86.VSUBPS, x, whole), g.number(arith.Exp2Coefficients[6])
	for i := 5; i >= 0; i-- {
		power = g.fused(x86.VFMADD231PS, power, fraction, g.number(arith.Exp2Coefficients[i]))
	}
	const bias = 127
	n := g.unary(x86.VCVTTPS2DQ, whole)
	half := g.unary(x86.VPSRAD.With(1), n)
	for _, exponent := range [...]Value{half, g.minus(n, half)} {
		power = g.binary(x86.VMULPS, power, g.leftBy(g.plus(exponent, g.Constant(bias)), 23))
	}
	return power
}

func (g *Graph) reciprocal(a Value) Value { return g.binary(x86.VDIVPS, g.number(1), a) }

func (g *Graph) reciprocalRoot(a Value) Value {
	wide, one := g.toDoubles(x86.VCVTPS2PD, a), g.wideConstant(math.Float64bits(1))
	for i := range wide {
		wide[i] = g.binary(x86.VDIVPD, one, g.unary(x86.VSQRTPD, wide[i]))
	}
	return g.fromDoubles(x86.VCVTPD2PS, wide)
}

func ofOne(compute func(*Graph, Value) Value) builder { return bitwise["mov"].then(compute) }

func fusedBy(op x86.Vector) builder {
	return onWords(func(g *Graph, a, b, c Value) Value { return g.fused(op, a, b, c) })
}

// rounded has the operations that the processor rounds and flushes as a GPU does.
var rounded = map[string]builder{
	"add": direct(x86.VADDPS), "sub": direct(x86.VSUBPS), "mul": direct(x86.VMULPS), "div": direct(x86.VDIVPS),
	"fma": fusedBy(x86.VFMADD231PS), "mad": fusedBy(x86.VFMADD231PS), "fms": fusedBy(x86.VFMSUB231PS),
	"rcp":  ofOne((*Graph).reciprocal),
	"sqrt": ofOne(func(g *Graph, a Value) Value { return g.unary(x86.VSQRTPS, a) }),
}

// unrounded has those whose result is a source, but for its sign.
var unrounded = map[string]builder{
	"min": extreme(x86.VMINPS, x86.VPOR), "max": extreme(x86.VMAXPS, x86.VPAND),
	"neg": ofOne(func(g *Graph, a Value) Value { return g.xor(a, g.Constant(signBit)) }),
	"abs": ofOne(func(g *Graph, a Value) Value { return g.keep(a, magnitude) }),
}

func copySign(g *Graph, sign, a Value) Value {
	return g.or(g.keep(sign, signBit), g.keep(a, magnitude))
}

func (f *form) single() Recipe {
	r := Recipe{Mode: f.takeRounding(), leavesNaN: true}
	flushes, approximates := f.has("ftz"), f.take("approx", "full") == "approx"
	switch {
	case f.opcode == "copysign":
		return Recipe{build: onBothHalves(copySign)}
	case f.opcode == "ex2" && flushes:
		r.build = ofOne((*Graph).exp2).then((*Graph).flush)
	case f.opcode == "ex2":
		r.build = ofOne((*Graph).exp2)
	case unrounded[f.opcode] != nil && flushes:
		r.Mode, r.build = anyMode, unrounded[f.opcode].after(2, (*Graph).flush)
	case unrounded[f.opcode] != nil:
		r.build = unrounded[f.opcode]
	default:
		r.build = rounded[f.opcode]
		if f.opcode == "rsqrt" {
			r.build = ofOne((*Graph).reciprocalRoot)
		} else if f.opcode == "div" && approximates {
			r.build = onWords(func(g *Graph, a, b, _ Value) Value { return g.binary(x86.VMULPS, a, g.flush(g.reciprocal(b))) })
		}
		if flushes {
			r.Mode |= flushing
		}
	}
	if f.has("sat") {
		r.build, r.leavesNaN = r.build.then((*Graph).saturate), false
	}
	return r
}
