package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/plain"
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
	kernel, err := r.Old.Kernel(t)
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

func (r *Runner) ruleAgainstOld(dtype fixtures.DType) judge.Rule {
	if tolerance, ok := r.Space.Tolerances.Lookup(r.Space.Op.Name, dtype); ok {
		return judge.Within(tolerance)
	}
	return judge.BitForBit()
}

func (r *Runner) compareWithOld(v *Verdict, name string, old *fixtures.Tensor) error {
	c, err := judge.CompareTensors(v.Tensors[name], old, r.ruleAgainstOld(old.DType))
	if err != nil {
		return err
	}
	before := len(v.Findings)
	v.againstOld = true
	r.record(v, name, c)
	if !c.OK() {
		f := &v.Findings[before]
		f.Message = fmt.Sprintf("against %s, %s", r.Old.Space.File, f.Message)
		f.Details = append(f.Details, plain.Hint("if the rewrite may round differently, give a tolerance with tol="))
	}
	return nil
}

// excuseInherited drops the mismatch of a trial that only the reference could judge, if the old kernel wrote the same.
// The blocks of two kernels may write different elements, so their samples are compared only where they overlap.
func (r *Runner) excuseInherited(ctx context.Context, v *Verdict) {
	if r.Old == nil || v.written == nil || !v.Has(result.Mismatch) {
		return
	}
	t, claimed := r.oldTrial(v)
	if !claimed {
		return
	}
	old := r.Old.Try(ctx, t)
	v.Cost += old.Cost
	if old.written == nil {
		return
	}
	for i, name := range r.Space.Op.Outputs {
		dtype := r.Space.DTypeOf(name)
		ours, theirs := overlap(v.written[i], old.written[i])
		tensor := func(data []byte) *fixtures.Tensor { return fixtures.FromBytes(dtype, data, len(data)/dtype.Size()) }
		if len(ours) == 0 {
			return
		}
		if c, err := judge.CompareTensors(tensor(ours), tensor(theirs), r.ruleAgainstOld(dtype)); err != nil || !c.OK() {
			return
		}
	}
	v.Findings = slices.DeleteFunc(v.Findings, func(f result.Finding) bool { return f.Kind == result.Mismatch })
	v.Accuracy, v.againstOld = nil, true
}

// overlap returns what each of two ordered lists of runs has in the bytes that both cover.
func overlap(first, second []run) (ofFirst, ofSecond []byte) {
	for len(first) > 0 && len(second) > 0 {
		a, b := first[0], second[0]
		endA, endB := a.offset+int64(len(a.data)), b.offset+int64(len(b.data))
		if start, end := max(a.offset, b.offset), min(endA, endB); start < end {
			ofFirst = append(ofFirst, a.data[start-a.offset:end-a.offset]...)
			ofSecond = append(ofSecond, b.data[start-b.offset:end-b.offset]...)
		}
		if endA < endB {
			first = first[1:]
		} else {
			second = second[1:]
		}
	}
	return ofFirst, ofSecond
}
