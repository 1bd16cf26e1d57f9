package trial

import (
	"fmt"
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/precision"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch"
)

func intermediatesOf(kernel *launch.Kernel, op fixtures.Operation) []fixtures.DType {
	inPlace := slices.ContainsFunc(op.Outputs, func(name string) bool { return slices.Contains(op.Inputs, name) })
	return precision.Intermediates(kernel.Module, kernel.Entry, inPlace)
}

// isSaved reports whether a reference is only values, as of a saved case, and so comes from no known arithmetic.
func isSaved(want *fixtures.Reference) bool { return want.Op == "" }

// withArithmetic gives a reference the bounds of a kernel that computes so.
func withArithmetic(want *fixtures.Reference, arithmetic fixtures.Arithmetic) *fixtures.Reference {
	if want.Err() != nil || isSaved(want) {
		return want
	}
	return want.For(arithmetic)
}

// explainByAccumulator names the key that would make a mismatch pass, if the kernel has such arithmetic.
func (r *Runner) explainByAccumulator(kernel *Kernel, got output, want *fixtures.Reference) []string {
	if r.Space.Accumulator != 0 {
		return nil
	}
	for _, dtype := range kernel.intermediates {
		if kernel.Module.IsMachineCode && dtype != r.Space.DType {
			continue
		}
		if got.passes(want.For(fixtures.Arithmetic{Accumulator: dtype}), judge.Rule{}) {
			return []string{fmt.Sprintf(
				"sums kept in %v would explain this; keep them in float32 or, if that is meant, add acc=%[1]v", dtype)}
		}
	}
	return nil
}

// explainByRounding offers a tolerance if a saved output differs only by a few roundings of its largest value.
func explainByRounding(got output, want *fixtures.Reference) []string {
	largest := 0.0
	for _, value := range want.Tensor().Float64s() {
		if size := math.Abs(value); size > largest && !math.IsInf(size, 0) {
			largest = size
		}
	}
	steps := map[int]float64{2: 2, 4: 64, 8: 64}[want.DType.Size()]
	tolerance, _ := fixtures.TorchTolerances().Lookup("", want.DType)
	tolerance.Abs = steps * want.DType.ULP(largest)
	if !want.DType.IsFloat() || !got.passes(want, judge.Within(tolerance)) {
		return nil
	}
	return []string{fmt.Sprintf("the errors are small beside the largest value, as from a rounded "+
		"intermediate or another order of summation; if that is meant, add tol=%.2g,%g", 1.05*tolerance.Abs, tolerance.Rel)}
}
