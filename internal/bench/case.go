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
	"strings"
	"time"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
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
	kernel   *launch.Kernel
	recorded recording
}

// try has the provider judged on a device, and reports whether it passed.
func (e *entrant) try(ctx context.Context, dev device.Device) bool {
	kernel, findings, err := e.Try(ctx, dev)
	e.kernel, e.findings = cmp.Or(kernel, e.kernel), findings
	e.Status, e.Reason = result.Pass, ""
	switch fault := slices.IndexFunc(findings, func(f result.Finding) bool { return !f.Warning }); {
	case fault >= 0:
		e.Status, e.Reason = result.Fail, findings[fault].Headline()
	case errors.Is(err, check.ErrUnclaimed):
		e.Status, e.Reason = result.Skip, err.Error()
	case err != nil:
		e.Status, e.Reason = result.Error, err.Error()
	}
	return e.Status == result.Pass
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
		if err := context.Cause(ctx); err != nil {
			return fmt.Errorf("not finished: %w", err)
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
			e.Status, e.Reason = result.Error, "it launched no kernel"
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
			e.Status, e.Reason = result.Error, err.Error()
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
	c.Status, c.Reason = verdict(b.Providers, err)
	return c
}

func verdict(providers []result.Measurement, err error) (result.Status, string) {
	reasons := map[result.Status][]string{}
	for _, m := range providers {
		reasons[m.Status] = append(reasons[m.Status], m.Provider+": "+m.Reason)
	}
	switch {
	case len(reasons[result.Fail]) > 0:
		return result.Fail, ""
	case err != nil:
		return result.Error, err.Error()
	case len(reasons[result.Error]) > 0:
		return result.Error, strings.Join(reasons[result.Error], "\n")
	case len(reasons[result.Pass]) > 0:
		return result.Pass, ""
	case len(providers) == 0:
		return result.Error, "there is no provider"
	}
	return result.Skip, strings.Join(reasons[result.Skip], "\n")
}
