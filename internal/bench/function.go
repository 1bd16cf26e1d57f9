package bench

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch"
)

// Function is a kernel that is called like a function, as the shipped ones are. String is its name.
type Function interface {
	fmt.Stringer
	Forward(ctx context.Context, device *gpu.Device, inputs ...*fixtures.Tensor) (*fixtures.Tensor, error)
}

// Functions makes providers that get the reference's inputs, and are judged by its default bound.
func Functions(want *fixtures.Reference, functions ...Function) []Provider {
	examiner := &examiner{want: want, seed: maphash.MakeSeed(), right: map[uint64]bool{}}
	var providers []Provider
	for _, f := range functions {
		providers = append(providers, Provider{Name: f.String(), Try: func(ctx context.Context, dev device.Device) (*launch.Kernel, []result.Finding, error) {
			return examiner.try(ctx, dev, f)
		}})
	}
	return providers
}

// examiner remembers the outputs that were right, since judging a large one takes far longer than timing it.
type examiner struct {
	want  *fixtures.Reference
	seed  maphash.Seed
	right map[uint64]bool
}

func (e *examiner) try(ctx context.Context, dev device.Device, f Function) (*launch.Kernel, []result.Finding, error) {
	if err := e.want.Err(); err != nil {
		return nil, nil, err
	}
	var last launch.Record
	watched := launch.NewHandle(dev).Watch(func(record launch.Record) { last = record })
	got, err := f.Forward(ctx, (*gpu.Device)(watched), e.want.Inputs...)
	if _, faulted := errors.AsType[*gpu.Fault](last.Err); faulted {
		return last.Kernel, last.Findings, nil
	}
	if err != nil {
		return last.Kernel, nil, err
	}
	findings, err := e.judge(got)
	if last.Kernel != nil {
		last.Kernel.Annotate(findings)
	}
	return last.Kernel, append(last.Findings, findings...), err
}

func (e *examiner) judge(got *fixtures.Tensor) ([]result.Finding, error) {
	if err := got.Err(); err != nil {
		return nil, err
	}
	hash := maphash.Bytes(e.seed, got.Storage) ^ maphash.String(e.seed, fmt.Sprint(got.DType, got.Shape, got.Strides, got.Offset))
	if e.right[hash] && got.Storage != nil {
		return nil, nil
	}
	comparison, err := judge.Compare(got, e.want, judge.Rule{})
	if err != nil {
		return nil, err
	}
	e.right[hash] = comparison.OK()
	return comparison.Findings("the output"), nil
}
