package trial

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/plain"
)

// mostToProbe is the largest output that is looked at again for a warning. What warns shows at small sizes.
const mostToProbe = 1 << 17

// excuseUnclaimed turns the faults of a trial with NaN into warnings, unless the kernel claims NaN.
func (r *Runner) excuseUnclaimed(v *Verdict) {
	if v.Family != directive.NaNs || slices.Contains(r.Space.Families, v.Family) || v.Fault() == nil {
		return
	}
	for i := range v.Findings {
		f := &v.Findings[i]
		if f.Warning {
			continue
		}
		if f.Kind == result.Mismatch {
			f.Kind, f.Errors = result.NaNInput, nil
		}
		f.Warning, f.Message = true, "on inputs that hold NaN, "+f.Message
		f.Details = append(f.Details,
			"the kernel does not claim NaN; inputs=+nan makes this a fault, and inputs=-nan leaves it untried")
	}
	for i, a := range v.Accuracy {
		// These errors say nothing of what the kernel claims.
		v.Accuracy[i] = result.Accuracy{DType: a.DType, Elements: a.Elements, NotCompared: a.NotCompared}
	}
}

// warnOfInstability is for an output within its default bound. It warns if that needed the room for an unstable form.
func (r *Runner) warnOfInstability(v *Verdict, got output, want *fixtures.Reference) error {
	if !directive.IsExtreme(v.Family) || got.Len() > mostToProbe {
		return nil
	}
	stable, advice := want.Stable()
	if stable == nil {
		return nil
	}
	c, err := got.compare(stable, judge.Rule{})
	if err != nil {
		return err
	}
	v.Cost += int64(c.Compared) / elementsPerCost
	if c.Mismatches == 0 {
		return nil
	}
	message := "on extreme inputs, " + c.Example(got.name)
	details := []string{plain.Hint("%s", advice)}
	if key := r.Space.Exclusion(v.Family); key != "" {
		details = append(details, "if the kernel never meets such values, leave them out with "+key)
	}
	v.Findings = append(v.Findings, result.Finding{Kind: result.Unstable, Warning: true, Message: message, Details: details})
	return nil
}

// warnOfNeedlessReads launches again with NaN in each input that is scaled by 0, and warns if that reaches an output.
func (r *Runner) warnOfNeedlessReads(ctx context.Context, v *Verdict, inputs []*fixtures.Tensor) error {
	s := r.Space
	for i, name := range s.Op.Inputs {
		scalar, input := s.Op.Operands[name].ScaledBy, inputs[i]
		if scalar == "" || s.ScalarsOf(v.Trial)[scalar] != 0 {
			continue
		}
		if v.Family != s.Families[0] || !input.DType.IsFloat() || input.Len() > mostToProbe {
			continue
		}
		poisoned := slices.Clone(inputs)
		poisoned[i] = fixtures.FromFloat64s(input.DType, slices.Repeat([]float64{math.NaN()}, input.Len()), input.Shape...)
		again := &Verdict{Trial: v.Trial, Kernel: v.Kernel}
		tensors, finished, err := r.runOn(ctx, again, poisoned)
		v.Cost += again.Cost
		if !finished {
			return err
		}
		gainsNaN := func(output string) bool { return hasNaN(tensors[output]) && !hasNaN(v.Tensors[output]) }
		if slices.ContainsFunc(s.Op.Outputs, gainsNaN) {
			v.Findings = append(v.Findings, result.Finding{Kind: result.Uninitialised, Warning: true, Message: fmt.Sprintf(
				"%s is read though %s is 0, when callers may leave it uninitialised, and 0 times NaN is NaN; "+
					"read it only if %[2]s != 0",
				name, scalar)})
		}
	}
	return nil
}

func hasNaN(t *fixtures.Tensor) bool { return slices.ContainsFunc(t.Float64s(), math.IsNaN) }
