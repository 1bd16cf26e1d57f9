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
