package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// referencesFor returns a reference for each output, in that output's dtype. The operation may be a user's, so its answer is checked.
func (r *rig) referencesFor(sizes fixtures.Shape, inputs []*fixtures.Tensor) ([]*fixtures.Reference, error) {
	references := slices.Clone(r.Op.References(inputs, r.Scalars))
	if len(references) != len(r.Op.Outputs) {
		return nil, fmt.Errorf("the operation %s has %d outputs, but gives %d references", r.Op.Name, len(r.Op.Outputs), len(references))
	}
	for i, name := range r.Op.Outputs {
		references[i] = references[i].As(cmp.Or(r.Op.Operands[name].DType, r.c.dtype))
		if err := references[i].Err(); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Place(), err)
		}
		if shape := r.Op.ShapeOf(name, sizes); references[i].Shape.Len() != shape.Len() {
			return nil, fmt.Errorf("the operation %s gives %s the shape %v, but its reference has %v", r.Op.Name, name, shape, references[i].Shape)
		}
	}
	return references, nil
}

// work is what a trial costs, in elements. It exceeds their number where, as in a matrix product, no one tensor has all the sizes.
func (s *space) work(sizes fixtures.Shape) int {
	// A multiplication and an addition cost about half as much as an element of softmax.
	steps := 0.5
	for _, size := range sizes {
		steps *= float64(size)
	}
	return max(s.elements(sizes), int(min(steps, 1<<52)))
}
