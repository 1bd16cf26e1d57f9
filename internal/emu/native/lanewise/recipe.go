package lanewise

import (
	"slices"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/internal/ptx"
)

// Mode is how the processor must round, as its register MXCSR says it.
type Mode uint32

const (
	anyMode Mode = 0
	// Every exception is masked.
	nearest  Mode = 0x1f80
	flushing Mode = 0x8040
)

var roundings = map[string]Mode{"rn": nearest, "rm": nearest | 0x2000, "rp": nearest | 0x4000, "rz": nearest | 0x6000}

// With returns a mode that serves both, if there is one. The zero Mode serves with any.
func (m Mode) With(other Mode) (both Mode, ok bool) {
	return m | other, m == other || m == anyMode || other == anyMode
}

// Pair is an operand. Narrow values are zero-extended in Lo, and true is all ones.
type Pair struct{ Lo, Hi Value }

// Sources are those of an instruction.
type Sources = [4]Pair

type builder func(g *Graph, s Sources) Pair

// Recipe is how to compute one form of instruction.
type Recipe struct {
	Mode  Mode
	build builder
	// leavesNaN is true if build gives a float32 that may be any NaN.
	leavesNaN bool
}

// Apply adds the instruction to a graph. If anyNaN is true, its result need not be the one NaN that a GPU gives.
func (r *Recipe) Apply(g *Graph, s Sources, anyNaN bool) Pair {
	result := r.build(g, s)
	if r.leavesNaN && !anyNaN {
		result.Lo = g.canonical(result.Lo)
	}
	if result.Hi == 0 {
		result.Hi = g.Constant(0)
	}
	return result
}

var recipes sync.Map

// RecipeFor returns that of a form as package arith names it, or nil.
func RecipeFor(name string) *Recipe {
	known, ok := recipes.Load(name)
	if !ok {
		known = parse(name).recipe()
		recipes.Store(name, known)
	}
	return known.(*Recipe)
}

// form is a mnemonic taken apart. A recipe must take every modifier.
type form struct {
	opcode    string
	modifiers []string
	// A conversion has two types. Other instructions have the same in both.
	to, from ptx.Type
}

func parse(name string) *form {
	words := strings.Split(name, ".")
	f := &form{opcode: words[0]}
	for _, word := range words[1:] {
		switch t := ptx.Type(word); {
		case t.Bits() == 0:
			f.modifiers = append(f.modifiers, word)
		case f.to == "":
			f.to, f.from = t, t
		default:
			f.from = t
		}
	}
	return f
}

// take removes the first modifier that is one of the names, and returns it.
func (f *form) take(names ...string) string {
	i := slices.IndexFunc(f.modifiers, func(m string) bool { return slices.Contains(names, m) })
	if i < 0 {
		return ""
	}
	taken := f.modifiers[i]
	f.modifiers = slices.Delete(f.modifiers, i, i+1)
	return taken
}

func (f *form) has(name string) bool { return f.take(name) != "" }

func (f *form) takeRounding() Mode { return roundings[f.take("rn", "rm", "rp", "rz")] | nearest }

func isInteger(t ptx.Type) bool {
	return t == "pred" || t != "" && !strings.ContainsAny(string(t), "fex")
}

func (f *form) recipe() *Recipe {
	var r Recipe
	switch {
	case f.opcode == "cvt":
		r = f.conversion()
	case f.opcode == "setp":
		r = f.comparison()
	case f.opcode == "selp" || f.opcode == "mov" || isInteger(f.to):
		r.build = f.integer()
	case f.to == "f32":
		r = f.single()
	case f.to == "f64":
		r = f.double()
	default:
		r = f.half()
	}
	if r.build == nil || len(f.modifiers) > 0 {
		return nil
	}
	return &r
}

// onWords makes a builder of a function of up to three sources of 32 bits.
func onWords(compute func(g *Graph, a, b, c Value) Value) builder {
	return func(g *Graph, s Sources) Pair { return Pair{Lo: compute(g, s[0].Lo, s[1].Lo, s[2].Lo)} }
}

// then passes the low half of the result through a function.
func (b builder) then(finish func(*Graph, Value) Value) builder {
	if b == nil {
		return nil
	}
	return func(g *Graph, s Sources) Pair { return Pair{Lo: finish(g, b(g, s).Lo)} }
}

// after passes the low halves of the first sources through a function.
func (b builder) after(sources int, prepare func(*Graph, Value) Value) builder {
	if b == nil {
		return nil
	}
	return func(g *Graph, s Sources) Pair {
		for i := range sources {
			s[i].Lo = prepare(g, s[i].Lo)
		}
		return b(g, s)
	}
}
