package lanewise

import "github.com/kspec-go/kspec/internal/emu/native/x86"

// either picks by whether the form's sources have a sign.
func (f *form) either(signed, unsigned x86.Vector) x86.Vector {
	if f.from.Signed() {
		return signed
	}
	return unsigned
}

func direct(op x86.Vector) builder {
	return onWords(func(g *Graph, a, b, _ Value) Value { return g.binary(op, a, b) })
}

func onBothHalves(compute func(g *Graph, a, b Value) Value) builder {
	return func(g *Graph, s Sources) Pair {
		return Pair{compute(g, s[0].Lo, s[1].Lo), compute(g, s[0].Hi, s[1].Hi)}
	}
}

var bitwise = map[string]builder{
	"mov": func(_ *Graph, s Sources) Pair { return s[0] },
	"and": onBothHalves((*Graph).And), "or": onBothHalves((*Graph).or), "xor": onBothHalves((*Graph).xor),
	"selp": func(g *Graph, s Sources) Pair { return g.selectPair(s[2].Lo, s[0], s[1]) },
}

func (g *Graph) selectPair(mask Value, chosen, other Pair) Pair {
	return Pair{g.Select(mask, chosen.Lo, other.Lo), g.Select(mask, chosen.Hi, other.Hi)}
}

func (g *Graph) lowHalf(a Value) Value       { return g.keep(a, 0xffff) }
func (g *Graph) signedLowHalf(a Value) Value { return g.signExtend(a, 16) }

func (f *form) integer() builder {
	switch {
	case bitwise[f.opcode] != nil:
		return bitwise[f.opcode]
	case f.to.Bits() == 64:
		return f.wideInteger()
	case f.to.Bits() != 16:
		return f.word()
	}
	widens, sources := f.has("wide"), 2
	switch {
	case widens:
		f.modifiers = append(f.modifiers, "lo")
	case f.has("hi"):
		return nil
	case f.opcode == "shr":
		sources = 1
	}
	b := f.word()
	if f.to.Signed() {
		b = b.after(sources, (*Graph).signedLowHalf)
	}
	if widens {
		return b
	}
	return b.then((*Graph).lowHalf)
}

func (f *form) word() builder {
	switch f.opcode {
	case "not":
		return onWords(func(g *Graph, a, _, _ Value) Value { return g.Not(a) })
	case "add":
		return onWords(func(g *Graph, a, b, _ Value) Value { return g.plus(a, b) })
	case "sub":
		return direct(x86.VPSUBD)
	case "neg":
		return onWords(func(g *Graph, a, _, _ Value) Value { return g.minus(g.Constant(0), a) })
	case "abs":
		return onWords(func(g *Graph, a, _, _ Value) Value { return g.unary(x86.VPABSD, a) })
	case "min":
		return direct(f.either(x86.VPMINSD, x86.VPMINUD))
	case "max":
		return direct(f.either(x86.VPMAXSD, x86.VPMAXUD))
	case "shl":
		return direct(x86.VPSLLVD)
	case "shr":
		return direct(f.either(x86.VPSRAVD, x86.VPSRLVD))
	case "mul", "mad":
		return f.product()
	case "div", "rem":
		return f.quotient()
	}
	return f.field()
}

// highProduct multiplies the even lanes and the odd ones in turn.
func (g *Graph) highProduct(op x86.Vector, a, b Value) Value {
	even, odd := g.binary(op, a, b), g.binary(op, g.unary(x86.VMOVSHDUP, a), g.unary(x86.VMOVSHDUP, b))
	return g.binary(x86.VPBLENDD.With(0xaa), g.unary(x86.VMOVSHDUP, even), odd)
}

func (f *form) product() builder {
	part, op, adds := f.take("lo", "hi", "wide"), f.either(x86.VPMULDQ, x86.VPMULUDQ), f.opcode == "mad"
	return func(g *Graph, s Sources) Pair {
		product := Pair{g.times(s[0].Lo, s[1].Lo), g.highProduct(op, s[0].Lo, s[1].Lo)}
		if part == "hi" {
			product.Lo = product.Hi
		}
		if adds {
			return g.widePlus(product, s[2])
		}
		return product
	}
}

// quotient divides in float64, which is exact enough for 32 bits.
func (f *form) quotient() builder {
	signed, remainder := f.to.Signed(), f.opcode == "rem"
	return onWords(func(g *Graph, a, b, _ Value) Value {
		x, y := g.integerToDoubles(a, signed), g.integerToDoubles(b, signed)
		result := g.doublesToInteger(doubles{g.binary(x86.VDIVPD, x[0], y[0]), g.binary(x86.VDIVPD, x[1], y[1])}, signed)
		if remainder {
			result = g.minus(a, g.times(result, b))
		}
		return g.or(result, g.binary(x86.VPCMPEQD, b, g.Constant(0)))
	})
}

// notBelow compares without sign.
func (g *Graph) notBelow(a, b Value) Value {
	return g.binary(x86.VPCMPEQD, g.binary(x86.VPMAXUD, a, b), a)
}

func (g *Graph) above(a, b Value) Value {
	return g.binary(x86.VPCMPGTD, g.xor(a, g.Constant(signBit)), g.xor(b, g.Constant(signBit)))
}

func (g *Graph) widePlus(a, b Pair) Pair {
	lo := g.plus(a.Lo, b.Lo)
	return Pair{lo, g.minus(g.plus(a.Hi, b.Hi), g.above(b.Lo, lo))}
}

func (g *Graph) wideMinus(a, b Pair) Pair {
	return Pair{g.minus(a.Lo, b.Lo), g.plus(g.minus(a.Hi, b.Hi), g.above(b.Lo, a.Lo))}
}

func (g *Graph) wideTimes(a, b Pair) Pair {
	crossed := g.plus(g.times(a.Lo, b.Hi), g.times(a.Hi, b.Lo))
	return Pair{g.times(a.Lo, b.Lo), g.plus(g.highProduct(x86.VPMULUDQ, a.Lo, b.Lo), crossed)}
}

func (g *Graph) wideHighProduct(a, b Pair, signed bool) Pair {
	zero := g.Constant(0)
	withCarry := func(x, y, carry Value) Pair {
		return g.widePlus(Pair{g.times(x, y), g.highProduct(x86.VPMULUDQ, x, y)}, Pair{carry, zero})
	}
	middle := withCarry(a.Hi, b.Lo, g.highProduct(x86.VPMULUDQ, a.Lo, b.Lo))
	high := g.widePlus(withCarry(a.Hi, b.Hi, middle.Hi), Pair{withCarry(a.Lo, b.Hi, middle.Lo).Hi, zero})
	if !signed {
		return high
	}
	ifNegative := func(x, y Pair) Pair { return Pair{g.And(g.signOf(x.Hi), y.Lo), g.And(g.signOf(x.Hi), y.Hi)} }
	return g.wideMinus(g.wideMinus(high, ifNegative(a, b)), ifNegative(b, a))
}

// A count that wraps below zero shifts everything out.
func (g *Graph) wideLeft(a Pair, count Value) Pair {
	width := g.Constant(32)
	crossing := g.or(g.right(a.Lo, g.minus(width, count)), g.left(a.Lo, g.minus(count, width)))
	return Pair{g.left(a.Lo, count), g.or(g.left(a.Hi, count), crossing)}
}

func (g *Graph) wideRight(a Pair, count Value) Pair {
	width := g.Constant(32)
	crossing := g.or(g.left(a.Hi, g.minus(width, count)), g.right(a.Hi, g.minus(count, width)))
	return Pair{g.or(g.right(a.Lo, count), crossing), g.right(a.Hi, count)}
}

func (g *Graph) flip(a Pair, bits Value) Pair { return Pair{g.xor(a.Lo, bits), g.xor(a.Hi, bits)} }

func (f *form) wideInteger() builder {
	signed := f.to.Signed()
	switch opcode := f.opcode; {
	case opcode == "not":
		return func(g *Graph, s Sources) Pair { return g.flip(s[0], g.Constant(allOnes)) }
	case opcode == "add":
		return func(g *Graph, s Sources) Pair { return g.widePlus(s[0], s[1]) }
	case opcode == "sub":
		return func(g *Graph, s Sources) Pair { return g.wideMinus(s[0], s[1]) }
	case opcode == "neg":
		return func(g *Graph, s Sources) Pair { return g.wideMinus(Pair{g.Constant(0), g.Constant(0)}, s[0]) }
	case opcode == "mul" && f.has("lo"):
		return func(g *Graph, s Sources) Pair { return g.wideTimes(s[0], s[1]) }
	case opcode == "mul" && f.has("hi"):
		return func(g *Graph, s Sources) Pair { return g.wideHighProduct(s[0], s[1], signed) }
	case opcode == "mad" && f.has("lo"):
		return func(g *Graph, s Sources) Pair { return g.widePlus(g.wideTimes(s[0], s[1]), s[2]) }
	case opcode == "min":
		return func(g *Graph, s Sources) Pair { return g.selectPair(g.wideGreater(s[0], s[1], signed), s[1], s[0]) }
	case opcode == "max":
		return func(g *Graph, s Sources) Pair { return g.selectPair(g.wideGreater(s[0], s[1], signed), s[0], s[1]) }
	case opcode == "shl":
		return func(g *Graph, s Sources) Pair { return g.wideLeft(s[0], s[1].Lo) }
	case opcode == "shr" && signed:
		return func(g *Graph, s Sources) Pair {
			sign := g.signOf(s[0].Hi)
			return g.flip(g.wideRight(g.flip(s[0], sign), s[1].Lo), sign)
		}
	case opcode == "shr":
		return func(g *Graph, s Sources) Pair { return g.wideRight(s[0], s[1].Lo) }
	}
	return nil
}
