package lanewise

import (
	"math"

	"github.com/kspec-go/kspec/internal/emu/native/x86"
)

// doubles is eight float64: lanes 0, 1, 4 and 5, and then the others, which is how AVX2 interleaves halves.
type doubles [2]Value

func (g *Graph) interleave(a Pair) doubles {
	return doubles{g.binary(x86.VPUNPCKLDQ, a.Lo, a.Hi), g.binary(x86.VPUNPCKHDQ, a.Lo, a.Hi)}
}

func (g *Graph) separate(d doubles) Pair {
	return Pair{g.binary(x86.VSHUFPS.With(0x88), d[0], d[1]), g.binary(x86.VSHUFPS.With(0xdd), d[0], d[1])}
}

func (g *Graph) toDoubles(convert x86.Vector, a Value) doubles {
	return doubles{g.unary(convert, g.unary(x86.VPERMQ.With(0x08), a)), g.unary(convert, g.unary(x86.VPERMQ.With(0x0d), a))}
}

func (g *Graph) fromDoubles(convert x86.Vector, d doubles) Value {
	return g.unary(x86.VPERMQ.With(0xd8), g.binary(x86.VINSERTI128.With(1), g.unary(convert, d[0]), g.unary(convert, d[1])))
}

// The processor converts only integers that have a sign, so the others are moved by half their range.

func (g *Graph) integerToDoubles(a Value, signed bool) doubles {
	if signed {
		return g.toDoubles(x86.VCVTDQ2PD, a)
	}
	d, half := g.toDoubles(x86.VCVTDQ2PD, g.xor(a, g.Constant(signBit))), g.wideConstant(math.Float64bits(signBit))
	return doubles{g.binary(x86.VADDPD, d[0], half), g.binary(x86.VADDPD, d[1], half)}
}

func (g *Graph) doublesToInteger(d doubles, signed bool) Value {
	if signed {
		return g.fromDoubles(x86.VCVTTPD2DQ, d)
	}
	for i := range d {
		whole := g.unary(x86.VROUNDPD.With(wholeRoundings["rzi"]), d[i])
		d[i] = g.binary(x86.VSUBPD, whole, g.wideConstant(math.Float64bits(signBit)))
	}
	return g.xor(g.fromDoubles(x86.VCVTTPD2DQ, d), g.Constant(signBit))
}

func onDoubles(compute func(g *Graph, a, b, c Value) Value) builder {
	return func(g *Graph, s Sources) Pair {
		a, b, c := g.interleave(s[0]), g.interleave(s[1]), g.interleave(s[2])
		return g.separate(doubles{compute(g, a[0], b[0], c[0]), compute(g, a[1], b[1], c[1])})
	}
}

// preferNaN returns a source in place of a result if it is a NaN, since a GPU hands on payloads in its own order.
func (g *Graph) preferNaN(source, result Value) Value {
	const quietBit = 1 << 51
	isNaN := g.binary(x86.VCMPPD.With(floatTests["nan"]), source, source)
	return g.Select(isNaN, g.binary(x86.VPOR, source, g.wideConstant(quietBit)), result)
}

var doubleOperations = map[string]func(g *Graph, a, b, c Value) Value{
	"add": func(g *Graph, a, b, _ Value) Value { return g.binary(x86.VADDPD, b, a) },
	"sub": func(g *Graph, a, b, _ Value) Value { return g.preferNaN(b, g.binary(x86.VSUBPD, a, b)) },
	"mul": func(g *Graph, a, b, _ Value) Value { return g.binary(x86.VMULPD, b, a) },
	"div": func(g *Graph, a, b, _ Value) Value { return g.binary(x86.VDIVPD, a, b) },
	"rcp": func(g *Graph, a, _, _ Value) Value {
		return g.binary(x86.VDIVPD, g.wideConstant(math.Float64bits(1)), a)
	},
	"sqrt": func(g *Graph, a, _, _ Value) Value { return g.unary(x86.VSQRTPD, a) },
	"fma": func(g *Graph, a, b, c Value) Value {
		return g.preferNaN(b, g.preferNaN(c, g.fused(x86.VFMADD231PD, a, b, c)))
	},
}

func (f *form) double() Recipe {
	if doubleOperations[f.opcode] == nil {
		return Recipe{}
	}
	return Recipe{Mode: f.takeRounding(), build: onDoubles(doubleOperations[f.opcode])}
}
