package check

import (
	"context"
	"errors"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/trial"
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
	a, t, err := c.example(ctx, dev)
	if err != nil {
		return nil, err
	}
	s := a.runner.Space
	inputs, err := a.runner.Inputs(t)
	if err != nil {
		return nil, err
	}
	launched := &Launched{Trial: s.Describe(t), Tensors: map[string]*fixtures.Tensor{}}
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
	launched.Result = c.conclude(ctx, dev, func() attempt {
		var v *trial.Verdict
		v, a.err = a.search.RunOne(ctx, t)
		for i, name := range s.Op.Outputs {
			keep(name, v.Tensors[name])
			if i < len(v.References) {
				keep(name+".want", v.References[i].Tensor())
			}
		}
		a.summary = a.search.Summary()
		return a
	})
	return launched, nil
}

// PTX is what the case compiles to, for the trial that Launch would run.
func (c *Case) PTX(ctx context.Context, dev device.Device) (string, error) {
	a, t, err := c.example(ctx, dev)
	if err != nil {
		return "", err
	}
	kernel, err := a.runner.Kernel(t)
	if err != nil {
		return "", err
	}
	if kernel.Module.IsMachineCode {
		return "", errors.New("a cubin has no PTX")
	}
	return kernel.Module.Text, nil
}

func (c *Case) example(ctx context.Context, dev device.Device) (attempt, trial.Trial, error) {
	a, err := c.newSearch(ctx, dev)
	if err != nil {
		return a, trial.Trial{}, err
	}
	t, err := a.search.Example()
	return a, t, err
}
