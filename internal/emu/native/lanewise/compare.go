package lanewise

import (
	"slices"

	"github.com/kspec-go/kspec/internal/emu/native/x86"
)

// floatTests has the constant of VCMPPS for each test.
var floatTests = map[string]int{
	"eq": 0, "ne": 12, "lt": 17, "le": 18, "gt": 30, "ge": 29,
	"equ": 8, "neu": 4, "ltu": 25, "leu": 26, "gtu": 22, "geu": 21, "num": 7, "nan": 3,
}

// comparison gives only the first result.
func (f *form) comparison() Recipe {
	test := f.modifiers[0]
	f.take(test)
	r := Recipe{Mode: nearest, build: direct(x86.VCMPPS.With(floatTests[test]))}
	switch {
	case isInteger(f.to):
		r = Recipe{build: f.compareIntegers(test)}
	case f.to == "f32" && f.has("ftz"):
		r = Recipe{build: r.build.after(2, (*Graph).flush)}
	case f.to == "f64":
		r.build = onDoubles(func(g *Graph, a, b, _ Value) Value { return g.binary(x86.VCMPPD.With(floatTests[test]), a, b) })
	case f.to != "f32":
		if narrowFormats[f.to] == nil {
			return Recipe{}
		}
		r.build = r.build.after(2, narrowFormats[f.to].widen)
	}
	if combine, compare := bitwise[f.take("and", "or", "xor")], r.build; combine != nil {
		r.build = func(g *Graph, s Sources) Pair {
			zero := g.Constant(0)
			return combine(g, Sources{{compare(g, s).Lo, zero}, s[2]})
		}
	}
	return r
}

func (g *Graph) wideGreater(a, b Pair, signed bool) Value {
	higher := g.above(a.Hi, b.Hi)
	if signed {
		higher = g.binary(x86.VPCMPGTD, a.Hi, b.Hi)
	}
	return g.or(higher, g.And(g.binary(x86.VPCMPEQD, a.Hi, b.Hi), g.above(a.Lo, b.Lo)))
}

func (f *form) compareIntegers(test string) builder {
	wide, signed := f.to.Bits() == 64, f.to.Signed()
	// Every test is "equal" or "greater", with its sources swapped or its result negated.
	equality := test == "eq" || test == "ne"
	swaps := slices.Contains([]string{"lt", "lo", "ge", "hs"}, test)
	negates := slices.Contains([]string{"ne", "le", "ls", "ge", "hs"}, test)
	var compare builder = func(g *Graph, s Sources) Pair {
		a, b := s[0], s[1]
		if swaps {
			a, b = b, a
		}
		var holds Value
		switch {
		case equality && wide:
			holds = g.And(g.binary(x86.VPCMPEQD, a.Lo, b.Lo), g.binary(x86.VPCMPEQD, a.Hi, b.Hi))
		case equality:
			holds = g.binary(x86.VPCMPEQD, a.Lo, b.Lo)
		case wide:
			holds = g.wideGreater(a, b, signed)
		case signed:
			holds = g.binary(x86.VPCMPGTD, a.Lo, b.Lo)
		case negates:
			return Pair{Lo: g.notBelow(b.Lo, a.Lo)}
		default:
			holds = g.above(a.Lo, b.Lo)
		}
		if negates {
			holds = g.Not(holds)
		}
		return Pair{Lo: holds}
	}
	if f.to == "s16" {
		return compare.after(2, (*Graph).signedLowHalf)
	}
	return compare
}
