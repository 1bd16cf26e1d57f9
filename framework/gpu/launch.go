package gpu

import (
	"context"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

// Launch runs a kernel and leaves its results in the output tensors. It returns a *Fault if the kernel did wrong.
//
// Beside its Options, args has one value for each of the kernel's parameters:
//   - a *fixtures.Tensor, which is an output if it is blank and else an input, or one wrapped by Out, InOut or Scratch.
//     Tensors that share a storage share memory on the device;
//   - a TensorMap of such a tensor;
//   - nil for a null pointer;
//   - any Go integer, float or bool, which is converted to the parameter's width if it fits;
//   - a struct or array, passed by value in C's layout. Its numbers must be of sized types, and its tensors
//     in exported fields of type *fixtures.Tensor or any.
func (d *Device) Launch(ctx context.Context, k *Kernel, args ...any) error {
	return d.notify(d.run(ctx, k, args))
}

// Call is Launch for a kernel that is used like a function. One argument is Returns: Call makes that output and returns it.
func (d *Device) Call(ctx context.Context, k *Kernel, args ...any) (*fixtures.Tensor, error) {
	var outputs []*fixtures.Tensor
	args = slices.Clone(args)
	for i, arg := range args {
		if r, ok := arg.(returned); ok {
			output := r()
			outputs, args[i] = append(outputs, output), output
		}
	}
	if len(outputs) != 1 {
		return nil, d.notify(launch.Record{
			Err: fmt.Errorf("a call needs one Returns among its arguments, but has %d; use Launch for any other number", len(outputs)),
		})
	}
	if err := d.Launch(ctx, k, args...); err != nil {
		return nil, err
	}
	return outputs[0], nil
}

func (d *Device) notify(record launch.Record) error {
	d.handle().Notify(record)
	return record.Err
}

func (d *Device) run(ctx context.Context, k *Kernel, args []any) launch.Record {
	dev := d.handle().Device()
	for _, arg := range args {
		if defaults, ok := arg.(launch.Defaults); ok && k != nil {
			k = k.withDefaults(defaults)
		}
	}
	kernel, err := k.load(ctx, dev.Info().Arch)
	if err != nil {
		return launch.Record{Err: err}
	}
	plan, err := prepare(kernel, k.constants, args)
	if err == nil && !slices.ContainsFunc(args, readsConstants) {
		err = k.checkDefined(kernel)
	}
	if err != nil {
		return launch.Record{Kernel: kernel, Err: err}
	}
	outcome, err := plan.Run(ctx, dev)
	if err != nil {
		return launch.Record{Kernel: kernel, Err: fmt.Errorf("%s on %s: %w", kernel.Name, dev.Info().ID, err)}
	}
	adviseOnRoles(outcome.Findings)
	record := launch.Record{Kernel: kernel, Findings: outcome.Findings, Printed: outcome.Printed, Written: plan.Written()}
	if outcome.Failed() {
		record.Err = &Fault{outcome.Findings}
	}
	return record
}

func readsConstants(arg any) bool {
	option, _ := arg.(Option)
	return option.readsConstants
}

func prepare(kernel *launch.Kernel, constants Constants, args []any) (*launch.Plan, error) {
	config := launch.Config{FollowsUndefined: true}
	for i, n := range kernel.Entry.RequiredBlock {
		config.Block[i] = int64(n)
	}
	var values []any
	for _, arg := range args {
		switch arg := arg.(type) {
		case Option:
			if arg.apply == nil {
				continue
			}
			if err := arg.apply(&config, constants); err != nil {
				return nil, err
			}
		case launch.Defaults:
		case returned:
			return nil, fmt.Errorf("the launch of %s has a Returns, whose tensor would be lost; use Call", kernel.Name)
		default:
			values = append(values, arg)
		}
	}
	if config.Grid == (device.Dim3{}) || config.Block == (device.Dim3{}) {
		return nil, fmt.Errorf("the launch of %s needs both a Grid and a Block among its arguments", kernel.Name)
	}
	return launch.Prepare(kernel, config, values...)
}
