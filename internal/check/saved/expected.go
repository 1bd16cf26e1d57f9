package saved

import (
	"maps"
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/numeric/parallel"
)

// Expected returns the reference that a saved output is. It has torch's tolerance, unless the values are so small
// that its atol would pass anything: atol is then a hundredth of the largest.
func Expected(saved *fixtures.Tensor) *fixtures.Reference {
	values := fixtures.Values(saved)
	if values.Err() != nil {
		return values
	}
	tolerance, _ := fixtures.TorchTolerances().Lookup("", saved.DType)
	if largest := largestOf(values); largest > 0 {
		tolerance.Abs = min(tolerance.Abs, max(largest/100, saved.DType.ULP(0)))
	}
	return &fixtures.Reference{DType: saved.DType, Shape: saved.Shape, Eval: func(start int, out fixtures.Expected) {
		values.Eval(start, out)
		for i := range out.Bound {
			out.Bound[i] = tolerance.Bound(out.Value[i])
		}
	}}
}

// largestOf is the size of the greatest finite value of a saved output.
func largestOf(saved *fixtures.Reference) (largest float64) {
	piece := make([]float64, parallel.Piece)
	for start := 0; start < saved.Shape.Len(); start += len(piece) {
		piece = piece[:min(len(piece), saved.Shape.Len()-start)]
		saved.Eval(start, fixtures.Expected{Value: piece})
		for _, value := range piece {
			if size := math.Abs(value); size > largest && !math.IsInf(size, 0) {
				largest = size
			}
		}
	}
	return largest
}

// CheckScalars is for a file whose outputs disagree with the operation. It refuses one that lacks a scalar which the
// kernel takes and the directive does not state, since kspec's own value for that is the likely cause.
func (f *Fit) CheckScalars() error {
	for _, name := range slices.Sorted(maps.Keys(f.op.OtherValues)) {
		if f.Entries[name] == nil {
			return f.errorf("its outputs are not those of %s with %s=%g; save the %[2]s that they were computed with, or give it with --set %[2]s=VALUE",
				f.op.Name, name, f.op.Scalars[name])
		}
	}
	return nil
}
