package arith

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/ptx"
)

type eval = func(a, b, c, d uint64) (uint64, uint64)

// rule describes a set of forms. Its syntax is a list of slots, the opcode first. A slot lists
// its choices between bars, and is optional if it stands in brackets.
type rule struct {
	syntax string
	// build returns nil for a combination that the syntax allows and PTX does not.
	build func(form) *Op
}

var families = [][]rule{
	floatRules, integerRules, bitRules, compareRules, convertRules, approximateRules, carryRules,
}

// Lookup returns the form that a mnemonic such as "fma.rn.f32" names, if it takes that many source
// operands, the carry not counted. Modifiers may come in any order, but types keep theirs.
func Lookup(mnemonic string, sources int) (*Op, bool) {
	words := strings.Split(mnemonic, ".")
	for _, family := range families {
		for _, r := range family {
			if op := r.match(words); op != nil && op.writtenSources() == sources {
				return op, true
			}
		}
	}
	return nil, false
}

// Forms returns every supported form, sorted by name.
func Forms() []*Op {
	var ops []*Op
	for _, r := range slices.Concat(families...) {
		for _, words := range expand(strings.Fields(r.syntax)) {
			if op := r.instance(words); op != nil {
				ops = append(ops, op)
			}
		}
	}
	slices.SortFunc(ops, func(a, b *Op) int { return strings.Compare(a.Form, b.Form) })
	return ops
}

func (op *Op) writtenSources() int {
	if op.CarryIn {
		return len(op.Sources) - 1
	}
	return len(op.Sources)
}

func (r rule) match(words []string) *Op {
	opcodes, rest, _ := strings.Cut(r.syntax, " ")
	if !strings.Contains(opcodes, words[0]) || !offers(opcodes, words[0]) {
		return nil
	}
	canonical, left := []string{words[0]}, slices.Clone(words[1:])
	for slot := range strings.FieldsSeq(rest) {
		i := slices.IndexFunc(left, func(word string) bool { return offers(slot, word) })
		if i < 0 && optional(slot) {
			continue
		}
		if i < 0 || isType(left[i]) && i != slices.IndexFunc(left, isType) {
			return nil
		}
		canonical = append(canonical, left[i])
		left = slices.Delete(left, i, i+1)
	}
	if len(left) > 0 {
		return nil
	}
	return r.instance(canonical)
}

func (r rule) instance(words []string) *Op {
	f := form{opcode: words[0]}
	for _, word := range words[1:] {
		if isType(word) {
			f.types = append(f.types, ptx.Type(word))
		} else {
			f.modifiers = append(f.modifiers, word)
		}
	}
	op := r.build(f)
	if op != nil {
		op.Form = strings.Join(words, ".")
	}
	return op
}

func expand(slots []string) [][]string {
	if len(slots) == 0 {
		return [][]string{nil}
	}
	var all [][]string
	for _, tail := range expand(slots[1:]) {
		if optional(slots[0]) {
			all = append(all, tail)
		}
		for choice := range strings.SplitSeq(strings.Trim(slots[0], "[]"), "|") {
			all = append(all, append([]string{choice}, tail...))
		}
	}
	return all
}

func optional(slot string) bool { return slot[0] == '[' }

func offers(slot, word string) bool {
	for choice := range strings.SplitSeq(strings.Trim(slot, "[]"), "|") {
		if choice == word {
			return true
		}
	}
	return false
}

func isType(word string) bool { return ptx.Type(word).Bits() != 0 }

// form is a mnemonic taken apart, with its modifiers in the order of the rule's slots.
type form struct {
	opcode    string
	modifiers []string
	types     []ptx.Type
}

func (f form) has(modifier string) bool { return slices.Contains(f.modifiers, modifier) }

// uniform makes an Op whose result and sources all have the form's first type.
func (f form) uniform(sources int, e eval) *Op {
	return newOp(f.types[0], e, slices.Repeat(f.types[:1], sources)...)
}

func newOp(dest ptx.Type, e eval, sources ...ptx.Type) *Op {
	return &Op{Dests: []ptx.Type{dest}, Sources: sources, Eval: e}
}

// paired applies a 16-bit operation to both halves if t is a pair type, and is e itself otherwise.
func paired(t ptx.Type, e eval) eval {
	if !isPair(t) {
		return e
	}
	return func(a, b, c, _ uint64) (uint64, uint64) {
		low, _ := e(a&0xffff, b&0xffff, c&0xffff, 0)
		high, _ := e(a>>16, b>>16, c>>16, 0)
		return high<<16 | low, 0
	}
}

func isPair(t ptx.Type) bool { return strings.HasSuffix(string(t), "x2") }

// element is the type of one half of a pair, or else t.
func element(t ptx.Type) ptx.Type { return ptx.Type(strings.TrimSuffix(string(t), "x2")) }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
