package trial

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/precision"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/plain"
)

// precisionOf is what the PTX says of a kernel's arithmetic, but for what the directive states.
func precisionOf(kernel *launch.Kernel, d *directive.Directive) precision.Precision {
	op := d.Op
	inPlace := slices.ContainsFunc(op.Outputs, func(name string) bool { return slices.Contains(op.Inputs, name) })
	p := precision.Of(kernel.Module, kernel.Entry, inPlace)
	p.Arithmetic.Accumulator = d.Accumulator
	if d.NoShortSums {
		p.Arithmetic.HalfSums, p.Arithmetic.FP8Sums = false, false
	}
	if d.NoTF32 && p.Arithmetic.Operands == fixtures.Float32 {
		p.Arithmetic.Operands = 0
	}
	if operands := p.Arithmetic.Operands; p.Arithmetic.Wide && operands != fixtures.Float32 && strings.HasPrefix(op.Name, "matmul") {
		// There is only one product. Its rounded result merely passes through the memory that held its operands.
		p.Arithmetic.Operands = 0
	}
	return p
}

// Allowance says what a pass leaves out because the kernel's tensor cores lose it, or nothing.
func (k *Kernel) Allowance() string {
	var losses []string
	switch operands := k.Arithmetic.Operands; operands {
	case 0:
	case fixtures.Float32:
		losses = append(losses, "cut their operands to TF32")
	default:
		losses = append(losses, fmt.Sprintf("may take operands that were rounded to %v", operands))
	}
	if k.Arithmetic.HalfSums {
		losses = append(losses, "sum in float16")
	}
	if k.Arithmetic.FP8Sums {
		losses = append(losses, "keep 13 bits of a sum of FP8 products")
	}
	if losses == nil {
		return ""
	}
	return "float32 accuracy, since the kernel's tensor cores " + strings.Join(losses, " and ")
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
	// Where the bound allows for float16 sums already, that of acc is only so wide that it would explain anything.
	if r.Space.Accumulator != 0 || kernel.Arithmetic.HalfSums {
		return nil
	}
	for _, dtype := range kernel.intermediates {
		if kernel.Module.IsMachineCode && dtype != r.Space.DType {
			continue
		}
		arithmetic := kernel.Arithmetic
		arithmetic.Accumulator = dtype
		if got.passes(want.For(arithmetic), judge.Rule{}) {
			return []string{plain.Hint(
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
	return []string{plain.Hint("the errors are small beside the largest value, as from a rounded "+
		"intermediate or another order of summation; if that is meant, add tol=%.2g,%g", 1.05*tolerance.Abs, tolerance.Rel)}
}
