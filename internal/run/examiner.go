package run

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch"
)

// Forward launches a kernel once on some inputs, and returns its output.
type Forward func(ctx context.Context, device *gpu.Device, inputs ...*fixtures.Tensor) (*fixtures.Tensor, error)

// Examiner makes providers that get the same inputs, and are judged by a reference's default bound.
// It remembers the outputs that were right, since judging a large one takes far longer than timing it.
type Examiner struct {
	inputs []*fixtures.Tensor
	want   *fixtures.Reference
	seed   maphash.Seed
	right  map[uint64]bool
}

// NewExaminer starts with nothing remembered.
func NewExaminer(inputs []*fixtures.Tensor, want *fixtures.Reference) *Examiner {
	return &Examiner{inputs: inputs, want: want, seed: maphash.MakeSeed(), right: map[uint64]bool{}}
}

// Provider makes a provider of a function.
func (e *Examiner) Provider(name string, forward Forward) bench.Provider {
	try := func(ctx context.Context, dev device.Device) (*launch.Kernel, []result.Finding, error) {
		return e.try(ctx, dev, forward)
	}
	return bench.Provider{Name: name, Try: try}
}

func (e *Examiner) try(ctx context.Context, dev device.Device, forward Forward) (*launch.Kernel, []result.Finding, error) {
	if err := e.want.Err(); err != nil {
		return nil, nil, err
	}
	var last launch.Record
	watched := launch.NewHandle(dev).Watch(func(record launch.Record) { last = record })
	got, err := forward(ctx, (*gpu.Device)(watched), e.inputs...)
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

func (e *Examiner) judge(got *fixtures.Tensor) ([]result.Finding, error) {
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
