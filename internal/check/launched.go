package check

import (
	"context"
	"errors"
	"fmt"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// Launched is one trial, with all that it read and wrote.
type Launched struct {
	Result result.Case
	// Trial gives the shape, the input and the launch in words.
	Trial string
	// Tensors has the inputs, the outputs if the kernel finished, and each output's reference as "y.want". Names has their order.
	Tensors map[string]*fixtures.Tensor
	Names   []string
}

// Launch runs one trial and keeps its tensors: at the first of the options' shapes, inputs and layouts, or else a small one.
func (c *Case) Launch(ctx context.Context, dev device.Device) (*Launched, error) {
	s, t, err := c.single(ctx, dev)
	if err != nil {
		return nil, err
	}
	if s.weight(t) > thoroughEffort.whole {
		return nil, fmt.Errorf("shape %v is too large to keep", t.sizes)
	}
	inputs, err := s.inputs(t)
	if err != nil {
		return nil, err
	}
	launched := &Launched{Trial: s.describe(t), Tensors: map[string]*fixtures.Tensor{}}
	keep := func(name string, tensor *fixtures.Tensor) {
		if launched.Tensors[name] != nil {
			name += ".got" // It is changed in place.
		}
		if tensor != nil && !tensor.Blank() {
			launched.Tensors[name], launched.Names = tensor, append(launched.Names, name)
		}
	}
	for i, name := range s.Op.Inputs {
		keep(name, inputs[i])
	}
	launched.Result = c.timed(dev, func(r *result.Case) {
		v := s.try(t)
		s.commit(v)
		s.conclude(r)
		for i, name := range s.Op.Outputs {
			if keep(name, v.tensors[name]); i < len(v.references) {
				keep(name+".want", v.references[i].Tensor())
			}
		}
	})
	return launched, nil
}

// PTX is what the case compiles to, for the trial that Launch would run.
func (c *Case) PTX(ctx context.Context, dev device.Device) (string, error) {
	s, t, err := c.single(ctx, dev)
	if err != nil {
		return "", err
	}
	kernel, err := s.variant(t)
	if err != nil {
		return "", err
	}
	if kernel.Module.IsMachineCode {
		return "", errors.New("a cubin has no PTX")
	}
	return kernel.Module.Text, nil
}

func (c *Case) single(ctx context.Context, dev device.Device) (*search, trial, error) {
	const rows, width = 8, 100
	s := c.newSearch(ctx, dev)
	if err := s.start(); err != nil {
		return nil, trial{}, err
	}
	t, err := s.smallest()
	if sizes := s.sizer.fit(s.shape(rows, width), s.last()); sizes != nil && len(c.options.Shapes) == 0 {
		t.sizes, t.place = sizes, s.sizer.placed(sizes, nil)
	}
	s.only = &t
	return s, t, err
}
