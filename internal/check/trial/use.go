package trial

import (
	"slices"

	"github.com/kspec-go/kspec/internal/directive"
)

// These tell how the tensors use each size.

// InOutput reports whether the length of an output depends on a size.
func (s *Space) InOutput(axis int) bool {
	return slices.ContainsFunc(s.Op.Outputs, func(name string) bool { return slices.Contains(s.AxesOf(name), axis) })
}

// AlongMemory reports whether a size gives the length of a matrix's rows, or of a vector that has nothing to do with rows.
func (s *Space) AlongMemory(axis int) bool {
	var inVector, countsRows bool
	for _, name := range s.Op.Tensors() {
		small, large := s.Op.ShapeOf(name, s.Uniform(256)), s.Op.ShapeOf(name, With(s.Uniform(256), axis, 512))
		switch {
		case slices.Equal(small, large):
		case len(small) == 1:
			inVector = true
		case small.Cols() != large.Cols():
			return true
		default:
			countsRows = true
		}
	}
	return inVector && !countsRows
}

// ReducedAxes lists the sizes along which elements are combined. The last matters most.
func (s *Space) ReducedAxes() (axes []int) {
	for _, name := range s.Op.Reduced {
		if axis := slices.Index(s.Op.Sizes, name); axis >= 0 {
			axes = append(axes, axis)
		}
	}
	if s.Op.Reduced != nil {
		return axes
	}
	for axis := range s.Rank() {
		isRow := axis == s.Rank()-1 && s.Op.Longest > 0
		if isRow || !s.InOutput(axis) && !s.onlyCounts(axis) {
			axes = append(axes, axis)
		}
	}
	return axes
}

// onlyCounts reports whether a size counts groups of another, as kv_heads does, or the entries that indices choose from.
func (s *Space) onlyCounts(axis int) bool {
	isSize := func(e *directive.Expr) bool { return e.String() == s.Op.Sizes[axis] }
	isRangeOf := func(name string) bool {
		return s.Op.LimitOf(name, s.Uniform(256)) != s.Op.LimitOf(name, With(s.Uniform(256), axis, 512))
	}
	return slices.ContainsFunc(s.Where.Divisors(), isSize) || slices.ContainsFunc(s.Op.Inputs, isRangeOf)
}

// LongestAxis is the size that the operation's Longest limits.
func (s *Space) LongestAxis() int {
	if len(s.Op.Reduced) == 0 {
		return s.Rank() - 1
	}
	return max(slices.Index(s.Op.Sizes, s.Op.Reduced[len(s.Op.Reduced)-1]), 0)
}
