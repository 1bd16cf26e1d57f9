package framework

import (
	"context"
	"errors"
	"fmt"

	"github.com/onsi/ginkgo/v2"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/run"
)

// Provider is one way to compute an operation, in one launch. The shipped kernels are providers. String is its name.
type Provider interface {
	fmt.Stringer
	Forward(ctx context.Context, device *gpu.Device, inputs ...*fixtures.Tensor) (*fixtures.Tensor, error)
}

// Provider makes a provider of a function that launches a kernel with the Case that it is given, and returns the output.
// The function is called more than once.
func (c *Case) Provider(name string, forward func(c *Case, inputs ...*fixtures.Tensor) (*fixtures.Tensor, error)) Provider {
	return caseProvider{c, name, forward}
}

type caseProvider struct {
	c       *Case
	name    string
	forward func(*Case, ...*fixtures.Tensor) (*fixtures.Tensor, error)
}

func (p caseProvider) String() string { return p.name }

func (p caseProvider) Forward(ctx context.Context, device *gpu.Device, inputs ...*fixtures.Tensor) (*fixtures.Tensor, error) {
	lent := *p.c
	lent.Device, lent.ctx = device, ctx
	return p.forward(&lent, inputs...)
}

// Benchmark measures the providers side by side on the reference's inputs, as `kspec bench` does: on a GPU their times
// with a cold L2 cache, and on the emulator their counts. One that does not match the reference fails the case.
//
// A case has one benchmark. Benchmarks take turns on a GPU, but other specs do not wait for them, so mark the spec Serial.
func (c *Case) Benchmark(want *fixtures.Reference, providers ...Provider) *result.Benchmark {
	ginkgo.GinkgoHelper()
	return c.benchmark(bench.Policy{}, want, providers)
}

// BenchmarkHot is Benchmark with the L2 cache as each kernel itself leaves it.
func (c *Case) BenchmarkHot(want *fixtures.Reference, providers ...Provider) *result.Benchmark {
	ginkgo.GinkgoHelper()
	return c.benchmark(bench.Policy{Hot: true}, want, providers)
}

func (c *Case) benchmark(policy bench.Policy, want *fixtures.Reference, providers []Provider) *result.Benchmark {
	ginkgo.GinkgoHelper()
	err := want.Err()
	update(func(l *ledger) {
		if l.entry.Benchmark != nil {
			err = errors.New("a case has one benchmark; give it all the providers, or add an axis to the matrix")
		}
	})
	if err != nil {
		fail(unjudged(err).Error())
	}
	measured := c.measure(policy, want, providers)
	if measured.Status == result.Fail {
		err = &gpu.Fault{Findings: measured.Findings}
	} else if err = measured.Cause; err != nil {
		suite.skipIfExcused(err)
	}
	update(func(l *ledger) {
		l.ran, l.entry.Benchmark, l.entry.Compiler = true, measured.Benchmark, measured.Compiler
		l.warn(measured.Findings)
		l.note(err)
	})
	if err != nil {
		fail(err.Error())
	}
	return measured.Benchmark
}

func (c *Case) measure(policy bench.Policy, want *fixtures.Reference, providers []Provider) result.Case {
	one := &bench.Case{Op: want.Op, DType: want.DType, Shape: want.Shape}
	one.Providers = func() (judged []bench.Provider) {
		examiner := run.NewExaminer(want.Inputs, want)
		for _, p := range providers {
			judged = append(judged, examiner.Provider(p.String(), p.Forward))
		}
		return judged
	}
	return run.Benchmarks{Policy: policy}.Measure(c.ctx, one, (*launch.Handle)(c.Device).Device())
}
