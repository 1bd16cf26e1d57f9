// Package bench is the engine of `kspec bench` and `kspec tune`: it times kernels side by side on a GPU, or counts their
// traffic on the emulator.
//
// A provider only knows how to launch itself once and judge the output. The engine lends it a device that records
// the launch (record.go), times that (time.go, sampling.go), and has it judged again on the memory that was timed.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch"
)

// Case is one operation at one dtype and shape.
type Case struct {
	Op    string
	DType fixtures.DType
	Shape fixtures.Shape
	// Providers is called once for each run, so that no case holds data before or after its own.
	Providers func() []Provider
}

// Provider is one way to compute a case.
type Provider struct {
	Name string
	// Try makes one launch on the device, the same each time, and judges its output. An error means that it was not judged.
	Try func(context.Context, device.Device) (*launch.Kernel, []result.Finding, error)
}

// Name is unique among the cases of a matrix, and does not depend on their providers.
func (c *Case) Name() string { return fmt.Sprintf("%s [dtype=%s shape=%s]", c.Op, c.DType, c.Shape) }

// entrant is a provider in the course of one run.
type entrant struct {
	Provider
	result.Measurement
	findings []result.Finding
	err      error
	kernel   *launch.Kernel
	recorded recording
}

// try has the provider judged on a device, and reports whether it passed.
func (e *entrant) try(ctx context.Context, dev device.Device) bool {
	kernel, findings, err := e.Try(ctx, dev)
	e.kernel, e.findings = cmp.Or(kernel, e.kernel), findings
	e.conclude(err)
	return e.Status == result.Pass
}

// conclude gives the provider its status, and as the reason its first fault, or else the error.
func (e *entrant) conclude(err error) {
	e.Status, e.Reason, e.err = judge.Status(e.findings, err), "", err
	if fault := judge.FirstFault(e.findings); fault != nil {
		e.Reason = fault.Headline()
	} else if err != nil {
		e.Reason = err.Error()
	}
}

// run is one case on one device.
type run struct {
	of        *Case
	dev       device.Device
	started   time.Time
	entrants  []*entrant
	benchmark result.Benchmark
}

func (c *Case) start(dev device.Device) *run {
	return &run{of: c, dev: dev, started: time.Now(), benchmark: result.Benchmark{Op: c.Op, DType: c.DType.String(), Shape: c.Shape.String()}}
}

// admit checks each provider, and records the launches of those that pass.
func (r *run) admit(ctx context.Context, count bool) error {
	var memory sharedMemory
	for _, provider := range r.of.Providers() {
		if err := judge.Interruption(ctx); err != nil {
			return err
		}
		if slices.ContainsFunc(r.entrants, func(e *entrant) bool { return e.Name == provider.Name }) {
			return fmt.Errorf("two providers are named %q", provider.Name)
		}
		e := &entrant{Provider: provider, Measurement: result.Measurement{Provider: provider.Name}}
		r.entrants = append(r.entrants, e)
		recorder := &recorder{Device: r.dev, count: count}
		if !e.try(ctx, recorder) {
			continue
		}
		if e.recorded = recorder.recording; e.recorded.launch == nil {
			e.conclude(errors.New("it launched no kernel"))
			continue
		}
		e.Detail, e.SourceHash = e.recorded.detail(), e.recorded.hash()
		if bytes := e.recorded.leastBytes(); r.benchmark.Bytes == 0 || bytes < r.benchmark.Bytes {
			r.benchmark.Bytes = bytes
		}
		memory.adopt(e.recorded.launch)
	}
	return nil
}

func (r *run) passed() []*entrant {
	return slices.DeleteFunc(slices.Clone(r.entrants), func(e *entrant) bool { return e.Status != result.Pass })
}

// finish gives the run's result. After an error, no provider counts as measured.
func (r *run) finish(err error) result.Case {
	b := &r.benchmark
	c := result.Case{
		Name: r.of.Name(), Device: r.dev.Info().ID, Kernel: b.Op, Axes: map[string]string{"dtype": b.DType, "shape": b.Shape},
		Seconds: result.Number(time.Since(r.started).Seconds()), Benchmark: b,
	}
	b.Providers = []result.Measurement{}
	for _, e := range r.entrants {
		if err != nil && e.Status == result.Pass {
			e.conclude(err)
		}
		if e.Status != result.Pass {
			e.Samples, e.Lines, e.Unsettled = nil, nil, false
		}
		for _, f := range e.findings {
			f.Message = e.Name + ": " + f.Message
			c.Findings = append(c.Findings, f)
		}
		if e.kernel != nil {
			c.Compiler = cmp.Or(c.Compiler, e.kernel.Compiler)
		}
		b.Providers = append(b.Providers, e.Measurement)
	}
	judge.Conclude(&c, cmp.Or(err, r.obstacle()))
	return c
}

// obstacle is why providers were not judged, or why all were skipped. It is nil if there is neither.
func (r *run) obstacle() error {
	errs := map[result.Status][]error{}
	for _, e := range r.entrants {
		errs[e.Status] = append(errs[e.Status], fmt.Errorf("%s: %w", e.Name, e.err))
	}
	switch {
	case len(r.entrants) == 0:
		return errors.New("there is no provider")
	case len(errs[result.Skip]) == len(r.entrants):
		return errors.Join(errs[result.Skip]...)
	}
	return errors.Join(errs[result.Error]...)
}
