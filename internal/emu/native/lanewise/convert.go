package lanewise

import "github.com/kspec-go/kspec/internal/emu/native/x86"

func (f *form) conversion() Recipe {
	format, isPair := formatOf(f.to)
	switch {
	case isInteger(f.to) && isInteger(f.from):
		return Recipe{build: f.resize()}
	case isInteger(f.from):
		return f.fromInteger()
	case f.to == "f32" && narrowFormats[f.from] != nil:
		// The conversion of a bf16 only moves its bits.
		return Recipe{build: ofOne(narrowFormats[f.from].widen), leavesNaN: f.from == "f16"}
	case f.to == "f32" && f.from == "f64":
		narrow := func(g *Graph, s Sources) Pair { return Pair{Lo: g.fromDoubles(x86.VCVTPD2PS, g.interleave(s[0]))} }
		return Recipe{Mode: f.takeRounding(), build: narrow}
	case f.from != "f32":
		return Recipe{}
	case f.to == "f64":
		widen := func(g *Graph, s Sources) Pair { return g.separate(g.toDoubles(x86.VCVTPS2PD, s[0].Lo)) }
		return Recipe{Mode: nearest, build: widen}
	case format == nil:
		return f.fromSingle()
	case !f.has("rn"):
		return Recipe{}
	case isPair:
		pack := onWords(func(g *Graph, a, b, _ Value) Value { return g.pack(a, b) })
		return Recipe{Mode: nearest, build: pack.after(2, format.narrow)}
	}
	return Recipe{Mode: nearest, build: ofOne(format.narrow)}
}

func (f *form) resize() builder {
	from, to, signed := f.from.Bits(), f.to.Bits(), f.from.Signed()
	return func(g *Graph, s Sources) Pair {
		a := s[0]
		if signed && from < 32 {
			a.Lo = g.signExtend(a.Lo, from)
		}
		if to < 32 {
			a.Lo = g.keep(a.Lo, 1<<to-1)
		}
		if signed && from < 64 {
			a.Hi = g.signOf(a.Lo)
		} else if from < 64 {
			a.Hi = g.Constant(0)
		}
		return a
	}
}

func (f *form) fromInteger() Recipe {
	if f.from.Bits() > 32 || !f.has("rn") {
		return Recipe{}
	}
	var convert builder
	switch signed := f.from.Signed(); {
	case f.to == "f64":
		convert = func(g *Graph, s Sources) Pair { return g.separate(g.integerToDoubles(s[0].Lo, signed)) }
	case f.to != "f32":
	case f.from == "u32":
		convert = ofOne(func(g *Graph, a Value) Value { return g.fromDoubles(x86.VCVTPD2PS, g.integerToDoubles(a, false)) })
	default:
		convert = ofOne(func(g *Graph, a Value) Value { return g.unary(x86.VCVTDQ2PS, a) })
	}
	if bits := f.from.Bits(); f.from.Signed() && bits < 32 {
		convert = convert.after(1, func(g *Graph, a Value) Value { return g.signExtend(a, bits) })
	}
	return Recipe{Mode: nearest, build: convert}
}

// fromSingle is for conversions to float32 and to integers of 32 bits.
func (f *form) fromSingle() Recipe {
	r := Recipe{Mode: nearest}
	if rounding, ok := wholeRoundings[f.take("rni", "rmi", "rpi", "rzi")]; ok {
		r.build = ofOne(func(g *Graph, a Value) Value { return g.unary(x86.VROUNDPS.With(rounding), a) })
	}
	switch {
	case f.to == "s32":
		r.build = r.build.then((*Graph).wholeToSigned)
	case f.to == "u32":
		r.build = r.build.then((*Graph).wholeToUnsigned)
	case f.to != "f32":
		return Recipe{}
	case r.build == nil && f.has("sat"):
		r.build = ofOne((*Graph).saturate)
	default:
		r.leavesNaN = true
	}
	if f.has("ftz") {
		r.Mode, r.build = anyMode, r.build.after(1, (*Graph).flush)
	}
	return r
}

// wholeToSigned mends what the processor gives out of range, which is always the least integer.
func (g *Graph) wholeToSigned(a Value) Value {
	limited := g.xor(g.unary(x86.VCVTTPS2DQ, a), g.compare("ge", a, g.number(1<<31)))
	return g.And(limited, g.compare("num", a, a))
}

func (g *Graph) wholeToUnsigned(a Value) Value {
	a = g.binary(x86.VMAXPS, a, g.Constant(0))
	low, high := g.unary(x86.VCVTTPS2DQ, a), g.unary(x86.VCVTTPS2DQ, g.binary(x86.VSUBPS, a, g.number(1<<31)))
	return g.or(g.or(low, g.And(high, g.signOf(low))), g.compare("ge", a, g.number(1<<32)))
}
