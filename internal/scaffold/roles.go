package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
)

type kind uint8

const (
	integer kind = iota
	float
	pointer
	readOnlyPointer
	structure
)

// param is a kernel's parameter. Its name may be empty.
type param struct {
	name string
	kind kind
	// arg is what the directive passes for it.
	arg string
}

func (p *param) isPointer() bool { return p.kind == pointer || p.kind == readOnlyPointer }

// choose returns the parameters of those kinds that have no argument yet.
func choose(params []*param, kinds ...kind) []*param {
	return slices.DeleteFunc(slices.Clone(params), func(p *param) bool { return p.arg != "" || !slices.Contains(kinds, p.kind) })
}

// assign gives an argument to the first free parameter that fits, and reports whether there was one.
func assign(params []*param, arg string, fits func(*param) bool) bool {
	i := slices.IndexFunc(params, func(p *param) bool { return p.arg == "" && fits(p) })
	if i >= 0 {
		params[i].arg = arg
	}
	return i >= 0
}

func anything(*param) bool { return true }

// synonyms has what kernels call the tensors and sizes of operations.
var synonyms = map[string][]string{
	"x": {"in", "inp", "input", "src", "source"}, "y": {"out", "output", "dst", "dest", "res", "result", "o"},
	"weight": {"gamma", "w", "g", "scale"}, "bias": {"beta"}, "eps": {"epsilon"},
	"rows": {"row", "nrows", "height", "batch", "tokens", "m", "b"},
	"cols": {"col", "ncols", "columns", "width", "hidden", "dim", "features", "c", "d", "k"},
}

func called(name string) func(*param) bool {
	return func(p *param) bool {
		own := words(p.name)
		// A single letter counts only as the whole name, or beside ptr.
		return slices.ContainsFunc(own, func(word string) bool {
			return (word == name || slices.Contains(synonyms[name], word)) && (len(word) > 1 || len(own) == 1 || hasWord(p.name, "ptr"))
		})
	}
}

// guessArguments fills in each parameter's arg, by its name where that tells and else by its place.
func (d *Draft) guessArguments(op fixtures.Operation, params []*param) {
	pointers := choose(params, pointer, readOnlyPointer)
	for _, name := range op.Inputs {
		// A tensor that is scaled and added, as matmul's c is, seldom has a pointer of its own.
		if factor := op.Operands[name].ScaledBy; factor != "" && len(pointers) < len(op.Tensors()) {
			op.Inputs = slices.DeleteFunc(slices.Clone(op.Inputs), func(other string) bool { return other == name })
			if slices.ContainsFunc(choose(params, float), called(factor)) {
				op.Outputs = []string{name}
				d.add("inplace", name, "the kernel takes "+factor)
			}
		}
	}
	guessTensors(op, pointers)
	guessStrides(op, params)
	if integers := choose(params, integer); op.Name != "" || len(integers) == 1 {
		guessSizes(op, integers)
	}
	for _, byName := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(op.Scalars)) {
			if !takes(params, name) {
				assign(choose(params, float), name, func(p *param) bool { return !byName || called(name)(p) })
			}
		}
	}
	rest := map[kind]string{
		integer: unknown, float: unknown, readOnlyPointer: unknown, pointer: "scratch(8*" + op.Sizes[0] + ")", structure: "{" + unknown + "}",
	}
	for _, p := range params {
		p.arg = cmp.Or(p.arg, rest[p.kind])
	}
}

func takes(params []*param, arg string) bool {
	return slices.ContainsFunc(params, func(p *param) bool { return p.arg == arg })
}

func guessTensors(op fixtures.Operation, pointers []*param) {
	// Where no pointer is const, outputs usually follow the inputs.
	writable := choose(pointers, pointer)
	if len(writable) == len(pointers) {
		writable = writable[max(0, min(len(op.Inputs), len(writable)-len(op.Outputs))):]
	}
	for _, name := range op.Outputs {
		_ = assign(choose(pointers, pointer), name, called(name)) || assign(writable, name, anything)
	}
	inputs := slices.DeleteFunc(slices.Clone(op.Inputs), func(name string) bool {
		return takes(pointers, name) || assign(pointers, name, called(name))
	})
	for _, name := range inputs {
		_ = assign(choose(pointers, readOnlyPointer), name, anything) || assign(pointers, name, anything)
	}
}

func isStride(name string) bool {
	return strings.Contains(strings.ToLower(name), "stride") || hasWord(name, "ld", "pitch")
}

// guessStrides takes a stride for one of the tensor that its name mentions, and else for the input's and then the output's.
func guessStrides(op fixtures.Operation, params []*param) {
	for _, p := range choose(params, integer) {
		if !isStride(p.name) {
			continue
		}
		tensors := []string{op.Inputs[0], op.Outputs[0]}
		for _, tensor := range params {
			if slices.Contains(op.Tensors(), tensor.arg) && mentions(p, tensor) {
				tensors = []string{tensor.arg}
			}
		}
		axes := []int{0, 1}[:min(2, len(op.Sizes))]
		if hasWord(p.name, "col", "column") {
			axes = axes[len(axes)-1:]
		}
		for _, axis := range axes {
			for _, tensor := range tensors {
				if stride := directive.Stride(tensor, axis); p.arg == "" && !takes(params, stride) {
					p.arg = stride
				}
			}
		}
		p.arg = cmp.Or(p.arg, "0")
	}
}

// mentions reports whether a stride is named after a tensor, as are input_row_stride and stride_xm.
func mentions(stride, tensor *param) bool {
	own := words(tensor.name)
	return own != nil && slices.ContainsFunc(words(stride.name), func(word string) bool {
		return word == own[0] || word[:len(word)-1] == own[0] || len(word) > 1 && slices.Contains(synonyms[tensor.arg], word)
	})
}

func guessSizes(op fixtures.Operation, integers []*param) {
	sizes := slices.DeleteFunc(slices.Clone(op.Sizes), func(size string) bool { return assign(integers, size, called(size)) })
	// A kernel with fewer integers takes the first sizes from its grid.
	for _, size := range sizes[max(0, len(sizes)-len(choose(integers, integer))):] {
		assign(integers, size, anything)
	}
}

// addArguments adds the key args, followed by those that are not in the source.
func (d *Draft) addArguments(params []*param, hidden ...string) {
	var args, pairs []string
	for _, p := range params {
		if args = append(args, p.arg); p.name != "" && p.name != p.arg {
			pairs = append(pairs, fmt.Sprintf("%s=%s", p.name, p.arg))
		}
	}
	guess := "by the parameters' order and types"
	if len(params) > 0 && params[0].name != "" {
		guess = cmp.Or(strings.Join(pairs, ", "), "by the parameters' names")
	}
	d.add("args", cmp.Or(strings.Join(append(args, hidden...), ","), unknown), guess)
}

// cover is the grid in which each block takes so many of the operation's rows, or of its elements.
func cover(op fixtures.Operation, each string) (grid, guess string) {
	if len(op.Sizes) > 2 {
		return unknown, "it depends on the kernel's tiles"
	}
	what := "elements"
	if len(op.Sizes) > 1 {
		what = "rows"
	}
	if each == "1" {
		return op.Sizes[0], "a block for each of the " + what
	}
	return fmt.Sprintf("cdiv(%s,%s)", op.Sizes[0], each), fmt.Sprintf("%s %s for each block", each, what)
}
