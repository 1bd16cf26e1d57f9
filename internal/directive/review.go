package directive

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// review looks for statements that are well formed and yet cannot be meant. A misspelt name is a new size or a new
// tensor, which would make a right kernel fail, or leave an output unjudged.
type review struct {
	*fitting
	own         comment
	statements  []field
	hasFunction bool
}

func (r *review) run() error {
	if len(r.op.Sizes) == 0 {
		return errors.New("no size is left to search; name a length and fix it, as in x[n] where=n==256")
	}
	for _, size := range r.op.Sizes {
		if value := r.value(size); value != "" && !isKey(size) {
			return fmt.Errorf("%s is a size, which the search varies; to fix it, write where=%[1]s==%s", size, value)
		}
	}
	for _, s := range r.statements {
		for _, find := range []func(field) error{r.loneSize, r.unusedTensor, r.emptyTensor} {
			if err := find(s); err != nil {
				return r.own.locate(s, err)
			}
		}
	}
	return nil
}

func mentions(fields []field, name string) (count int) {
	for _, f := range fields {
		for _, word := range wordPattern.FindAllString(f.value, -1) {
			if word == name {
				count++
			}
		}
	}
	return count
}

func (r *review) loneSize(s field) error {
	for _, size := range r.op.Sizes {
		if mentions([]field{s}, size) == 0 || mentions(slices.Concat(r.fields, r.statements), size) > 1 {
			continue
		}
		remedy := "pass it in args, or use it in grid"
		others := slices.DeleteFunc(slices.Clone(r.op.Sizes), func(other string) bool { return other == size })
		if nearest := Nearest(size, others); nearest != "" {
			remedy = "did you mean " + nearest + "?"
		} else if constantPattern.MatchString(size) {
			remedy = fmt.Sprintf("a constant needs a value, as in %s=128", size)
		}
		return fmt.Errorf("%s appears nowhere else, so the kernel cannot know it; %s", size, remedy)
	}
	return nil
}

func (r *review) unusedTensor(s field) error {
	name := s.tensor()
	others := slices.DeleteFunc(slices.Clone(r.statements), func(other field) bool { return other.tensor() == name })
	// What --set replaces may have been the only use, and a function is given every input.
	isExcused := !s.set && slices.ContainsFunc(others, func(other field) bool { return other.set }) || r.hasFunction
	if isExcused || slices.Contains(r.passed(), name) || mentions(others, name) > 0 {
		return nil
	}
	return fmt.Errorf("nothing uses %s; name it in args or in a step, or take it out", name)
}

// emptyTensor tries sizes that are all alike, and sizes of which one stands out.
func (r *review) emptyTensor(s field) error {
	const large = 1 << 16
	if !slices.Contains(r.op.Tensors(), s.tensor()) {
		return nil
	}
	for _, pair := range [][2]int{{1, 1}, {large, large}, {1, large}, {large, 1}} {
		for axis := range r.op.Sizes {
			sizes := slices.Repeat(fixtures.Shape{pair[0]}, len(r.op.Sizes))
			sizes[axis] = pair[1]
			if !slices.ContainsFunc(r.op.ShapeOf(s.tensor(), sizes), func(length int) bool { return length < 1 }) {
				return nil
			}
		}
	}
	return errors.New("it has no elements, whatever the sizes; each length must come to 1 or more")
}
