package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
)

// oldTrial is v's trial for the old kernel, if that claims it.
func (r *Runner) oldTrial(v *Verdict) (Trial, bool) {
	t := v.Trial
	t.Scalars, t.Repeated = r.Space.ScalarsOf(t), false
	return t, r.Old != nil && r.Old.Space.Claims(t) && !r.Old.IsRefused(t) &&
		(slices.Contains(r.Old.Space.Families, t.Family) || !slices.Contains(r.Space.Families, t.Family))
}

// oldOutputs runs the old kernel on the same inputs. It returns nil where that has no answer: the reference then judges.
func (r *Runner) oldOutputs(ctx context.Context, v *Verdict, inputs []*fixtures.Tensor) (map[string]*fixtures.Tensor, error) {
	t, claimed := r.oldTrial(v)
	if !claimed {
		return nil, nil
	}
	kernel, err := r.Old.Kernel(ctx, t)
	if err != nil {
		return nil, err
	}
	old := &Verdict{Trial: t, Kernel: kernel}
	tensors, finished, err := r.Old.runOn(ctx, old, inputs)
	v.Cost += old.Cost
	switch {
	case finished:
		return tensors, nil
	case errors.Is(err, device.ErrWorkLimit):
		v.oldFault = fmt.Sprintf("at %v it does not finish", v.Trial)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", r.Old.Space.File, err)
	default:
		v.oldFault = fmt.Sprintf("at %v it has %s", v.Trial, old.Findings[len(old.Findings)-1].Headline())
	}
	return nil, nil
}

func (r *Runner) compareWithOld(v *Verdict, name string, old *fixtures.Tensor) error {
	rule := judge.BitForBit()
	if tolerance, ok := r.Space.Tolerances.Lookup(r.Space.Op.Name, old.DType); ok {
		rule = judge.Within(tolerance)
	}
	c, err := judge.CompareTensors(v.Tensors[name], old, rule)
	if err != nil {
		return err
	}
	before := len(v.Findings)
	v.againstOld = true
	r.record(v, name, c)
	if !c.OK() {
		f := &v.Findings[before]
		f.Message = fmt.Sprintf("against %s, %s", r.Old.Space.File, strings.Replace(f.Message, "outside bit-for-bit equality", "different", 1))
		f.Details = append(f.Details, "if the rewrite may round differently, give a tolerance with tol=")
	}
	return nil
}

// excuseInherited drops the mismatch of a trial that only the reference could judge, if the old kernel has one too.
// The blocks of two kernels write different elements, so samples of them cannot be compared with each other.
func (r *Runner) excuseInherited(ctx context.Context, v *Verdict) {
	if r.Old == nil || v.Sample == 0 && !v.Place.Far || !v.Has(result.Mismatch) {
		return
	}
	t, claimed := r.oldTrial(v)
	if !claimed {
		return
	}
	// An old kernel that is inexact shows it on a small tensor too. One whose index overflows excuses nothing.
	if r.Space.Extent(t) >= OverflowElements {
		t.Place, t.Sizes = Contiguous, r.Space.smaller(t.Sizes, OverflowElements>>8)
		if t.Sizes == nil {
			return
		}
	}
	old := r.Old.Try(ctx, t)
	v.Cost += old.Cost
	if old.Has(result.Mismatch) {
		v.Findings = slices.DeleteFunc(v.Findings, func(f result.Finding) bool { return f.Kind == result.Mismatch })
		v.Accuracy = nil
	}
}
