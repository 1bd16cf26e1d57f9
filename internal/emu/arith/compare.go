package arith

import "github.com/kspec-go/kspec/internal/ptx"

const (
	comparisons = "eq|ne|lt|le|gt|ge|lo|ls|hi|hs|equ|neu|ltu|leu|gtu|geu|num|nan [and|or|xor]"
	wordTypes   = bitTypes + "|" + integerTypes + "|f32|f64"
)

var compareRules = []rule{
	{"setp " + comparisons + " [ftz] " + wordTypes + "|" + f16Types + "|" + bf16Types, setPredicate},
	{"selp " + wordTypes, selectByPredicate},
	{"slct " + wordTypes + " s32", selectBySign},
	{"slct [ftz] " + wordTypes + " f32", selectBySign},
	{"set " + comparisons + " [ftz] u32|s32|f32|f16|bf16 " + wordTypes, setValue},
	{"set " + comparisons + " [ftz] u16|s16|u32|s32|f16|bf16 f16", setValue},
	{"set " + comparisons + " u16|s16|u32|s32|bf16 bf16", setValue},
	{"set " + comparisons + " [ftz] u32|s32|f16x2 f16x2", setValue},
	{"set " + comparisons + " u32|s32|bf16x2 bf16x2", setValue},
}

// A comparison is the set of these outcomes for which it holds.
const (
	less = 1 << iota
	equal
	greater
	unordered
)

// outcomes returns the set for a comparison, or 0 if it does not apply to the type.
func outcomes(name string, t ptx.Type) uint64 {
	float, unsigned := formatOf(t) != nil, t[0] == 'u'
	ordered := float || unsigned || t.Signed()
	switch {
	case name == "eq":
		return equal
	case name == "ne":
		return less | greater
	case name == "lt" && ordered, name == "lo" && unsigned:
		return less
	case name == "le" && ordered, name == "ls" && unsigned:
		return less | equal
	case name == "gt" && ordered, name == "hi" && unsigned:
		return greater
	case name == "ge" && ordered, name == "hs" && unsigned:
		return greater | equal
	case !float || len(name) < 3:
		return 0
	case name == "num":
		return less | equal | greater
	case name == "nan":
		return unordered
	}
	return outcomes(name[:2], t) | unordered
}

func holdsFor(set uint64, x, y float64) (holds, opposite uint64) {
	holds = set >> (bit(x > y) + bit(x >= y) + 3*bit(x != x || y != y)) & 1
	return holds, holds ^ 1
}

// comparison returns a function that gives the form's test of two values of type t, or of its
// halves, and the opposite. It is nil if PTX has no such test.
func comparison(f form, t ptx.Type) eval {
	set, float := outcomes(f.modifiers[0], t), formatOf(t)
	switch {
	case set == 0 || f.has("ftz") && float != f32 && float != f16:
		return nil
	case float == nil:
		sign := integerOf(t).sign
		return func(a, b, _, _ uint64) (uint64, uint64) {
			holds := set >> (bit(a^sign > b^sign) + bit(a^sign >= b^sign)) & 1
			return holds, holds ^ 1
		}
	case float == f32 && !f.has("ftz"):
		return func(a, b, _, _ uint64) (uint64, uint64) { return holdsFor(set, float64(single(a)), float64(single(b))) }
	}
	read := float.reader(f.has("ftz"))
	return func(a, b, _, _ uint64) (uint64, uint64) { return holdsFor(set, read(a), read(b)) }
}

// setPredicate gives the test and its opposite or, for a pair type, the tests of the low and high halves.
func setPredicate(f form) *Op {
	t := f.types[len(f.types)-1]
	test := comparison(f, t)
	if test == nil {
		return nil
	}
	op := &Op{Dests: []ptx.Type{"pred", "pred"}, Sources: []ptx.Type{t, t}, Eval: test}
	if isPair(t) {
		op.Eval = func(a, b, _, _ uint64) (uint64, uint64) {
			low, _ := test(a&0xffff, b&0xffff, 0, 0)
			high, _ := test(a>>16, b>>16, 0, 0)
			return low, high
		}
	} else if t == "f16" || t == "bf16" {
		op.Dests = op.Dests[:1]
	}
	return combine(f, op)
}

// combine applies the form's Boolean operation, if it has one, to both results and a third source.
func combine(f form, op *Op) *Op {
	var table uint64
	switch {
	case f.has("and"):
		table = 0b1000
	case f.has("or"):
		table = 0b1110
	case f.has("xor"):
		table = 0b0110
	default:
		return op
	}
	test := op.Eval
	op.Sources = append(op.Sources, "pred")
	op.Eval = func(a, b, c, _ uint64) (uint64, uint64) {
		p, q := test(a, b, 0, 0)
		return table >> (2*p + c) & 1, table >> (2*q + c) & 1
	}
	return op
}

func setValue(f form) *Op {
	op, dest, pair := setPredicate(f), f.types[0], bit(isPair(f.types[1]))
	if op == nil || dest == "bf16" && f.has("ftz") {
		return nil
	}
	truth := ones(uint64(dest.Bits()) >> pair)
	if float := formatOf(dest); float != nil {
		truth = float.one()
	}
	test := op.Eval
	return newOp(dest, func(a, b, c, _ uint64) (uint64, uint64) {
		low, high := test(a, b, c, 0)
		return truth * (low | high&pair<<16), 0
	}, op.Sources...)
}

func selectByPredicate(f form) *Op {
	t := f.types[0]
	return newOp(t, func(a, b, c, _ uint64) (uint64, uint64) {
		if c != 0 {
			return a, 0
		}
		return b, 0
	}, t, t, "pred")
}

func selectBySign(f form) *Op {
	t, read := f.types[0], f32.reader(f.has("ftz"))
	if f.types[1] == "s32" {
		read = func(c uint64) float64 { return float64(int32(c)) }
	}
	return newOp(t, func(a, b, c, _ uint64) (uint64, uint64) {
		if read(c) >= 0 {
			return a, 0
		}
		return b, 0
	}, t, t, f.types[1])
}
