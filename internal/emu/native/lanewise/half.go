package lanewise

import (
	"strings"

	"github.com/kspec-go/kspec/internal/emu/native/x86"
	"github.com/kspec-go/kspec/internal/ptx"
)

// narrowFormat converts floats of 16 bits, in the low half of a word, to float32 and back.
type narrowFormat struct{ widen, narrow func(*Graph, Value) Value }

var narrowFormats = map[ptx.Type]*narrowFormat{
	"f16": {
		func(g *Graph, a Value) Value {
			a = g.lowHalf(a)
			return g.unary(x86.VCVTPH2PS, g.unary(x86.VPERMQ.With(0x08), g.binary(x86.VPACKUSDW, a, a)))
		},
		func(g *Graph, a Value) Value { return g.unary(x86.VPMOVZXWD, g.unary(x86.VCVTPS2PH, g.canonical(a))) },
	},
	"bf16": {
		func(g *Graph, a Value) Value { return g.leftBy(a, 16) },
		func(g *Graph, a Value) Value {
			rounded := g.rightBy(g.plus(g.plus(a, g.Constant(0x7fff)), g.keep(g.rightBy(a, 16), 1)), 16)
			return g.Select(g.isNaN(a), g.Constant(0x7fff), rounded)
		},
	},
}

func formatOf(t ptx.Type) (format *narrowFormat, isPair bool) {
	element, isPair := strings.CutSuffix(string(t), "x2")
	return narrowFormats[ptx.Type(element)], isPair
}

func (g *Graph) highHalf(a Value) Value     { return g.rightBy(a, 16) }
func (g *Graph) pack(high, low Value) Value { return g.or(g.leftBy(high, 16), low) }

// oddSum rounds an inexact sum to an odd number, so that rounding it again does no harm.
func (g *Graph) oddSum(a, b Value) Value {
	sum := g.binary(x86.VADDPS, a, b)
	ofB := g.binary(x86.VSUBPS, sum, a)
	lost := g.binary(x86.VADDPS, g.binary(x86.VSUBPS, a, g.binary(x86.VSUBPS, sum, ofB)), g.binary(x86.VSUBPS, b, ofB))
	truncated := g.plus(sum, g.signOf(g.xor(sum, lost)))
	return g.Select(g.compare("ne", lost, g.Constant(0)), g.or(truncated, g.Constant(1)), sum)
}

// half goes through float32, which has enough bits for these operations to round only once.
func (f *form) half() Recipe {
	format, isPair := formatOf(f.to)
	f.take("rn")
	var one builder
	switch opcode := f.opcode; {
	case format == nil:
		return Recipe{}
	case opcode == "add" || opcode == "sub" || opcode == "mul":
		one = rounded[opcode]
	// A product of two bf16 can overflow float32.
	case opcode == "fma" && format == narrowFormats["f16"]:
		one = onWords(func(g *Graph, a, b, c Value) Value { return g.oddSum(g.binary(x86.VMULPS, a, b), c) })
	default:
		one = unrounded[opcode]
	}
	one = one.after(3, format.widen).then(format.narrow)
	if one == nil || !isPair {
		return Recipe{Mode: nearest, build: one}
	}
	high := one.after(3, (*Graph).highHalf)
	return Recipe{Mode: nearest, build: func(g *Graph, s Sources) Pair { return Pair{Lo: g.pack(high(g, s).Lo, one(g, s).Lo)} }}
}
