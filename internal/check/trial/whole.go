package trial

import (
	"cmp"
	"context"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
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
		family := cmp.Or(s.Op.Operands[o.name].Family, t.Family)
		options := append([]fixtures.Option{fixtures.Seed(r.Seed), fixtures.Position(o.position), fixtures.From(family)}, more...)
		if s.Range != nil {
			options = append(options, fixtures.Within(s.Range[0], s.Range[1]))
		}
		if axis := slices.Index(s.Op.Sizes, s.Op.Operands[o.name].Indexes); axis >= 0 {
			options = append(options, fixtures.Indices(t.Sizes[axis]))
		}
		input := fixtures.MakeTensor(o.dtype, s.Op.ShapeOf(o.name, t.Sizes), options...)
		if err := input.Err(); err != nil {
			return nil, s.failed(t, err)
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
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
	finished, err := r.launch(ctx, v, args, nil)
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
	if err != nil || !r.Space.JudgesValues(v.Sizes) {
		return err
	}
	v.References, err = r.References(v, inputs)
	if err != nil || !finished {
		return err
	}
	v.Cost += int64(r.Space.terms(v.Sizes) / termsPerCost)
	if err := r.compareWhole(ctx, v, inputs); err != nil || !v.Repeated || v.Fault() != nil {
		return err
	}
	return r.repeat(ctx, v, inputs)
}
