package trial

import (
	"cmp"
	"context"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

// Inputs makes a trial's inputs, contiguous, in the operation's order.
func (r *Runner) Inputs(t Trial, more ...fixtures.Option) ([]*fixtures.Tensor, error) {
	if r.Given != nil {
		return r.Given, nil
	}
	s := r.Space
	var inputs []*fixtures.Tensor
	for _, o := range s.operands[:len(s.Op.Inputs)] {
		input := r.input(t, o, inputs, more)
		if err := input.Err(); err != nil {
			return nil, s.failed(t, err)
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

// input makes one input, which may be computed from the earlier ones.
func (r *Runner) input(t Trial, o *operand, earlier []*fixtures.Tensor, more []fixtures.Option) *fixtures.Tensor {
	s := r.Space
	operand, shape := s.Op.Operands[o.name], s.Op.ShapeOf(o.name, t.Sizes)
	if operand.Compute != nil {
		return operand.Compute(o.dtype, earlier, s.parameters(t))
	}
	family := cmp.Or(operand.Family, t.Family)
	options := append([]fixtures.Option{fixtures.Seed(r.Seed), fixtures.Position(o.position), fixtures.From(family)}, more...)
	if indices, ok := s.indexRange(o.name, t.Sizes); ok {
		return fixtures.MakeIndices(o.dtype, shape, indices, options...)
	}
	if s.Range != nil {
		options = append(options, fixtures.Within(s.Range[0], s.Range[1]))
	}
	return fixtures.MakeTensor(o.dtype, shape, options...)
}

// runOn launches on placed copies of the inputs. It returns the tensors by name, and whether the outputs can be judged.
func (r *Runner) runOn(ctx context.Context, v *Verdict, inputs []*fixtures.Tensor) (map[string]*fixtures.Tensor, bool, error) {
	tensors, args := map[string]*fixtures.Tensor{}, map[string]any{}
	for _, o := range r.Space.operands {
		view := r.Space.view(v.Trial, o)
		var t *fixtures.Tensor
		if o.input {
			t = inputs[o.position]
		} else {
			t = fixtures.Empty(o.dtype, view.shape...)
		}
		if v.Place != Contiguous || t.Storage == nil || o.input && o.output {
			t = t.WithStrides(view.strides, view.offset)
		}
		tensors[o.name], args[o.name] = t, launch.Tensor{Tensor: t, Role: o.role(), Name: o.name}
		v.Cost += int64(view.extent()) / elementsPerCost
	}
	finished, err := r.launch(ctx, v, args, device.Emulation{})
	return tensors, finished, err
}

func (r *Runner) runWhole(ctx context.Context, v *Verdict) error {
	var options []fixtures.Option
	if r.Space.Elements(v.Sizes) >= OverflowElements {
		// The reference then needs no copy of its own.
		options = append(options, fixtures.OnDemand())
	}
	inputs, err := r.Inputs(v.Trial, options...)
	if err != nil {
		return err
	}
	var finished bool
	v.Tensors, finished, err = r.runOn(ctx, v, inputs)
	switch {
	case err != nil:
		return err
	case r.Space.JudgesValues(v.Sizes):
		v.References, err = r.References(v, inputs)
	case r.Space.HasReference():
		return nil
	}
	if err != nil || !finished {
		return err
	}
	v.Cost += int64(r.Space.terms(v.Sizes) / termsPerCost)
	if err := r.compareWhole(ctx, v, inputs); err != nil || !v.Repeated || v.Fault() != nil {
		return err
	}
	return r.repeat(ctx, v, inputs)
}
