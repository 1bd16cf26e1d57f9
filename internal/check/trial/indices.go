package trial

import "github.com/kspec-go/kspec/fixtures"

// indexRange describes the values of an index tensor. It reports false for any other tensor.
func (s *Space) indexRange(tensor string, sizes fixtures.Shape) (fixtures.IndexRange, bool) {
	operand := s.Op.Operands[tensor]
	if operand.Limit == nil && operand.Indexes == "" || operand.Compute != nil {
		return fixtures.IndexRange{}, false
	}
	return fixtures.IndexRange{
		Low: operand.Least, High: s.Op.LimitOf(tensor, sizes), Sorted: operand.Sorted, Distinct: operand.Distinct,
	}, true
}

// hasTensors reports whether, at those sizes, every tensor has elements and every index tensor can hold its range.
func (s *Space) hasTensors(sizes fixtures.Shape) bool {
	for _, o := range s.operands {
		shape := s.Op.ShapeOf(o.name, sizes)
		for _, length := range shape {
			if length < 1 {
				return false
			}
		}
		if indices, ok := s.indexRange(o.name, sizes); ok && o.input && !indices.Fits(o.dtype, shape) {
			return false
		}
	}
	return true
}
