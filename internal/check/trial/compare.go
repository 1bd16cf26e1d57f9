package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/judge"
)

const repeats = 3

// References returns a reference for each output of v's trial and kernel, in that output's dtype.
// The operation may be a user's, so its answer is checked.
func (r *Runner) References(v *Verdict, inputs []*fixtures.Tensor) ([]*fixtures.Reference, error) {
	s := r.Space
	if s.callsFunction() {
		return r.measure(v, inputs)
	}
	references := slices.Clone(s.Op.References(inputs, s.parameters(v.Trial)))
	if len(references) != len(s.Op.Outputs) {
		return nil, fmt.Errorf("the operation %s has %d outputs, but gives %d references", s.Op.Name, len(s.Op.Outputs), len(references))
	}
	for i, name := range s.Op.Outputs {
		references[i] = withArithmetic(references[i], fixtures.Arithmetic{Accumulator: s.Accumulator}).As(s.DTypeOf(name))
		if err := references[i].Err(); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Place(), err)
		}
		if shape := s.Op.ShapeOf(name, v.Sizes); references[i].Shape.Len() != shape.Len() {
			return nil, fmt.Errorf("the operation %s gives %s the shape %v, but its reference has %v", s.Op.Name, name, shape, references[i].Shape)
		}
	}
	return references, nil
}

func (r *Runner) compareWhole(ctx context.Context, v *Verdict, inputs []*fixtures.Tensor) error {
	old, err := r.oldOutputs(ctx, v, inputs)
	if err != nil {
		return err
	}
	for i, name := range r.Space.Op.Outputs {
		if old != nil {
			err = r.compareWithOld(v, name, old[name])
		} else if v.References != nil {
			err = r.compare(v, name, v.Tensors[name], 0, v.References[i])
		}
		if err != nil {
			return err
		}
	}
	if v.Fault() != nil {
		return nil
	}
	return r.warnOfNeedlessReads(ctx, v, inputs)
}

// output is what a kernel wrote: all of a tensor, or its elements from start on.
type output struct {
	*fixtures.Tensor
	name  string
	start int
}

func (o output) compare(want *fixtures.Reference, rule judge.Rule) (*judge.Comparison, error) {
	if slices.Equal(o.Shape, want.Shape) {
		return judge.Compare(o.Tensor, want, rule)
	}
	return judge.ComparePart(o.Tensor, o.start, want, rule)
}

func (o output) passes(want *fixtures.Reference, rule judge.Rule) bool {
	c, err := o.compare(want, rule)
	return err == nil && c.OK()
}

// compare judges the elements of an output from start on.
func (r *Runner) compare(v *Verdict, name string, written *fixtures.Tensor, start int, want *fixtures.Reference) error {
	s, got := r.Space, output{written, name, start}
	want = withArithmetic(want, v.Kernel.Arithmetic)
	c, err := r.compareWidening(v, got, want)
	if err != nil {
		return err
	}
	if err := want.Err(); err != nil {
		return fmt.Errorf("%s: %w", s.Place(), err)
	}
	first := len(v.Findings)
	r.record(v, name, c)
	_, hasTolerance := s.Tolerances.Lookup(want.Op, want.DType)
	switch {
	case c.OK() && !hasTolerance:
		return r.warnOfInstability(v, got, want)
	case c.OK():
	case isSaved(want):
		v.Findings[first].Details = append(v.Findings[first].Details, explainByRounding(got, want)...)
	default:
		v.Findings[first].Details = append(v.Findings[first].Details, r.explainByAccumulator(v.Kernel, got, want)...)
	}
	return nil
}

func (r *Runner) record(v *Verdict, name string, c *judge.Comparison) {
	// On tiny values any absolute tolerance is weak.
	if v.Family != r.Space.Families[0] || v.Scalars != nil {
		c.Weakness, c.Slack = "", ""
	}
	// That NaN gives NaN says nothing of the other values.
	if v.Family != directive.NaNs {
		v.outputs = append(v.outputs, evidenceOf(name, c))
	}
	v.Findings, v.Accuracy = append(v.Findings, c.Findings(name)...), append(v.Accuracy, c.Accuracy())
	v.Cost += 2 * int64(c.Compared) / elementsPerCost
}

// repeat launches again, and warns if the results are not the same bits.
func (r *Runner) repeat(ctx context.Context, v *Verdict, inputs []*fixtures.Tensor) error {
	for range repeats {
		again, finished, err := r.runOn(ctx, v, inputs)
		if !finished {
			return err
		}
		for i, name := range r.Space.Op.Outputs {
			c, err := judge.CompareTensors(again[name], v.Tensors[name], judge.BitForBit())
			if err != nil {
				return err
			}
			if !c.OK() {
				v.Findings = append(v.Findings, result.Finding{Kind: result.Nondeterministic, Warning: true, Message: fmt.Sprintf(
					"%d of %d elements of %s differ between two runs on the same input; atomics on floats, or a race, do that", c.Mismatches, c.Compared, name)})
				if v.References == nil {
					return nil
				}
				return r.compare(v, name, again[name], 0, v.References[i])
			}
		}
	}
	return nil
}
