package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch"
)

// inputs makes a trial's inputs, contiguous, in the operation's order.
func (r *rig) inputs(t trial, more ...fixtures.Option) ([]*fixtures.Tensor, error) {
	if r.c.saved != nil {
		return r.given, nil
	}
	var inputs []*fixtures.Tensor
	for _, o := range r.operands[:len(r.Op.Inputs)] {
		options := append([]fixtures.Option{
			fixtures.Seed(r.c.options.Seed), fixtures.Position(o.position), fixtures.From(cmp.Or(r.Op.Operands[o.name].Family, t.family)),
		}, more...)
		if r.Range != nil {
			options = append(options, fixtures.Within(r.Range[0], r.Range[1]))
		}
		if axis := slices.Index(r.Op.Sizes, r.Op.Operands[o.name].Indexes); axis >= 0 {
			options = append(options, fixtures.Indices(t.sizes[axis]))
		}
		input := fixtures.MakeTensor(o.dtype, r.Op.ShapeOf(o.name, t.sizes), options...)
		if err := input.Err(); err != nil {
			return nil, r.failed(t, err)
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

func (o *operand) role() device.Role {
	switch {
	case o.input && o.output:
		return device.InOut
	case o.output:
		return device.Output
	}
	return device.Input
}

// runOn launches on placed copies of the inputs. It returns the tensors by name, and whether the outputs can be judged.
func (r *rig) runOn(v *verdict, inputs []*fixtures.Tensor) (map[string]*fixtures.Tensor, bool, error) {
	tensors, args := map[string]*fixtures.Tensor{}, map[string]any{}
	for _, o := range r.operands {
		view := r.view(v.trial, o)
		var t *fixtures.Tensor
		if o.input {
			t = inputs[o.position]
		} else {
			t = fixtures.Empty(o.dtype, view.shape...)
		}
		if v.place != contiguous || t.Storage == nil || o.role() == device.InOut {
			t = t.WithStrides(view.strides, view.offset)
		}
		tensors[o.name], args[o.name] = t, launch.Tensor{Tensor: t, Role: o.role(), Name: o.name}
		v.cost += int64(view.extent()) / elementsPerCost
	}
	finished, err := r.launch(v, args, nil)
	return tensors, finished, err
}

func (r *rig) runWhole(v *verdict) error {
	var options []fixtures.Option
	if r.elements(v.sizes) >= overflowElements {
		// The reference then needs no copy of its own.
		options = append(options, fixtures.OnDemand())
	}
	inputs, err := r.inputs(v.trial, options...)
	if err != nil {
		return err
	}
	finished := false
	if v.tensors, finished, err = r.runOn(v, inputs); err != nil || !r.judgesValues(v.sizes) {
		return err
	}
	if v.references, err = r.referencesFor(v.sizes, inputs); err != nil || !finished {
		return err
	}
	v.cost += int64(r.work(v.sizes)-r.elements(v.sizes)) / elementsPerCost
	if err := r.compareWhole(v, inputs); err != nil || !v.repeated || v.failed() != nil {
		return err
	}
	return r.repeat(v, inputs)
}

func (s *space) judgesValues(sizes fixtures.Shape) bool {
	return s.Op.Longest == 0 || sizes.Cols() <= s.Op.Longest
}

func (r *rig) compareWhole(v *verdict, inputs []*fixtures.Tensor) error {
	old, err := r.oldOutputs(v, inputs)
	if err != nil {
		return err
	}
	for i, name := range r.Op.Outputs {
		if old != nil {
			err = r.compareWithOld(v, name, old[name])
		} else {
			err = r.compare(v, name, v.tensors[name], 0, v.references[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// compare judges the elements of an output from start on.
func (r *rig) compare(v *verdict, name string, got *fixtures.Tensor, start int, want *fixtures.Reference) error {
	var c *judge.Comparison
	var err error
	if rule := judge.ByTable(r.Tolerances); slices.Equal(got.Shape, want.Shape) {
		c, err = judge.Compare(got, want, rule)
	} else {
		c, err = judge.ComparePart(got, start, want, rule)
	}
	if err == nil {
		r.record(v, name, c)
	}
	return err
}

func (r *rig) record(v *verdict, name string, c *judge.Comparison) {
	// On tiny values any absolute tolerance is weak.
	if v.family != r.Families[0] {
		c.Weakness = ""
	}
	v.findings, v.accuracy = append(v.findings, c.Findings(name)...), append(v.accuracy, c.Accuracy())
	v.cost += 2 * int64(c.Compared) / elementsPerCost
}

// repeat launches again, and warns if the results are not the same bits.
func (r *rig) repeat(v *verdict, inputs []*fixtures.Tensor) error {
	for range repeats {
		again, finished, err := r.runOn(v, inputs)
		if !finished {
			return err
		}
		for i, name := range r.Op.Outputs {
			c, err := judge.CompareTensors(again[name], v.tensors[name], judge.BitForBit())
			if err != nil {
				return err
			}
			if !c.OK() {
				v.findings = append(v.findings, result.Finding{Kind: result.Nondeterministic, Warning: true, Message: fmt.Sprintf(
					"%d of %d elements of %s differ between two runs on the same input; atomics on floats, or a race, do that", c.Mismatches, c.Compared, name)})
				return r.compare(v, name, again[name], 0, v.references[i])
			}
		}
	}
	return nil
}
