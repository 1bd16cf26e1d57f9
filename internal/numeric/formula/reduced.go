package formula

import (
	"cmp"
	"slices"
)

// How a size is reduced. The greater matters more to a kernel.
const (
	reducedAcrossRows = 1 + iota
	reducedAlongMemory
	normalised
)

// Reduced names the sizes that the outputs' reductions run over, never as nil. Last come those that lie along memory,
// and after them those of a softmax.
func (f *Formula) Reduced() []string {
	how, seen := make([]int, len(f.Sizes)), map[*Step]bool{}
	var visit func(e *expr) bool
	visit = func(e *expr) bool {
		switch {
		case e.kind == stepExpr && !seen[e.tensor.Result]:
			seen[e.tensor.Result] = true
			e.tensor.Result.body.contains(visit)
		case e.kind == reductionExpr:
			for _, i := range e.indices {
				f.noteReduction(how, e, i)
			}
		}
		return false
	}
	for _, t := range f.Outputs {
		t.Result.body.contains(visit)
	}
	howOf := func(name string) int { return how[slices.Index(f.Sizes, name)] }
	names := slices.DeleteFunc(append([]string{}, f.Sizes...), func(name string) bool { return howOf(name) == 0 })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(howOf(a), howOf(b)) })
	return names
}

func (f *Formula) noteReduction(how []int, reduction *expr, i *index) {
	for size := range f.Sizes {
		has := func(length *expr) bool {
			return length.contains(func(e *expr) bool { return e.kind == sizeExpr && e.number == size })
		}
		endsIn := func(t *Tensor) bool { return len(t.lengths) > 1 && has(t.lengths[len(t.lengths)-1]) }
		switch {
		case !slices.ContainsFunc(lengthsOf(reduction, i), has):
		case reduction.text == "softmax" || reduction.text == "logsumexp":
			how[size] = normalised
		case slices.ContainsFunc(f.Inputs, endsIn):
			how[size] = max(how[size], reducedAlongMemory)
		default:
			how[size] = max(how[size], reducedAcrossRows)
		}
	}
}

// lengthsOf has the length of a reduction's index or, if that varies, those of the axes that it subscripts.
func lengthsOf(reduction *expr, i *index) (lengths []*expr) {
	if i.length.isFixed() {
		return []*expr{i.length}
	}
	reduction.contains(func(e *expr) bool {
		for axis, subscript := range e.operands {
			if e.tensor != nil && subscript.free&(1<<i.slot) != 0 {
				lengths = append(lengths, e.tensor.lengths[axis])
			}
		}
		return false
	})
	return lengths
}
