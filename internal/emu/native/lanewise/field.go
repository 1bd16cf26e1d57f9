package lanewise

import "github.com/kspec-go/kspec/internal/emu/native/x86"

// field is for the instructions that move bits within a word.
func (f *form) field() builder {
	switch {
	case f.to.Bits() != 32:
	case f.opcode == "shf" && f.has("wrap"):
		return funnel(f.take("l", "r") == "l")
	case f.opcode == "bfe":
		return extract(f.to.Signed())
	case f.opcode == "bfi":
		return insert
	case f.opcode == "prmt":
		return onWords((*Graph).pickBytes)
	case f.opcode == "lop3":
		return lookUp
	case f.opcode == "popc":
		return onWords(func(g *Graph, a, _, _ Value) Value { return g.countOnes(a) })
	}
	return nil
}

func funnel(left bool) builder {
	return onWords(func(g *Graph, low, high, count Value) Value {
		if left {
			return g.wideLeft(Pair{low, high}, g.keep(count, 31)).Hi
		}
		return g.wideRight(Pair{low, high}, g.keep(count, 31)).Lo
	})
}

// ones has as many low bits set as the low byte of length says.
func (g *Graph) ones(length Value) Value {
	return g.Not(g.left(g.Constant(allOnes), g.keep(length, 0xff)))
}

func extract(signed bool) builder {
	return onWords(func(g *Graph, a, at, length Value) Value {
		at, kept := g.keep(at, 0xff), g.ones(length)
		if !signed {
			return g.And(g.right(a, at), kept)
		}
		sign := g.xor(kept, g.right(kept, g.Constant(1)))
		return g.minus(g.xor(g.And(g.binary(x86.VPSRAVD, a, at), kept), sign), sign)
	})
}

func insert(g *Graph, s Sources) Pair {
	at := g.keep(s[2].Lo, 0xff)
	place := g.left(g.ones(s[3].Lo), at)
	return Pair{Lo: g.or(g.And(s[1].Lo, g.Not(place)), g.And(g.left(s[0].Lo, at), place))}
}

func (g *Graph) pickBytes(low, high, selector Value) Value {
	picked := g.Constant(0)
	for i := range uint32(4) {
		nibble := g.right(selector, g.Constant(4*i))
		b := g.wideRight(Pair{low, high}, g.left(g.keep(nibble, 7), g.Constant(3))).Lo
		if wantsSign := g.keep(nibble, 8); !g.isZero(wantsSign) {
			b = g.Select(g.leftBy(wantsSign, 28), g.signOf(g.leftBy(b, 24)), b)
		}
		picked = g.or(picked, g.left(g.keep(b, 0xff), g.Constant(8*i)))
	}
	return picked
}

// lookUp sums the rows of the truth table.
func lookUp(g *Graph, s Sources) Pair {
	sum := g.Constant(0)
	for row := range uint32(8) {
		term := g.minus(g.Constant(0), g.keep(g.right(s[3].Lo, g.Constant(row)), 1))
		for i, source := range s[:3] {
			if row>>(2-i)&1 == 0 {
				source.Lo = g.Not(source.Lo)
			}
			term = g.And(term, source.Lo)
		}
		sum = g.or(sum, term)
	}
	return Pair{Lo: sum}
}

func (g *Graph) countOnes(a Value) Value {
	pairs := g.minus(a, g.keep(g.rightBy(a, 1), 0x55555555))
	nibbles := g.plus(g.keep(pairs, 0x33333333), g.keep(g.rightBy(pairs, 2), 0x33333333))
	bytes := g.keep(g.plus(nibbles, g.rightBy(nibbles, 4)), 0x0f0f0f0f)
	return g.rightBy(g.times(bytes, g.Constant(0x01010101)), 24)
}
