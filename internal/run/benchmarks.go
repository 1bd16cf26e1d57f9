package run

import (
	"context"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/device"
)

// Benchmarks measures kernels: their times on a GPU, and their counts on the emulator.
type Benchmarks struct {
	Devices *Devices
	Policy  bench.Policy
	// Tune takes a case's providers for settings of one kernel, of which some may be wrong.
	Tune     bool
	Progress Progress
}

// Run returns the results in the order of the cases.
func (r Benchmarks) Run(ctx context.Context, cases []*bench.Case) (all []result.Case) {
	for i, c := range cases {
		r.Progress.show(float64(i)/float64(len(cases)), c.Name())
		results, err := Await(ctx, func() (results []result.Case, _ error) {
			for _, dev := range r.Devices.Open {
				results = append(results, r.Measure(ctx, c, dev))
			}
			return results, nil
		})
		all = append(all, r.Devices.complete(results, result.Case{Name: c.Name(), Kernel: c.Op}, err)...)
	}
	return all
}

// Measure runs one case on one device, on the caller's goroutine.
func (r Benchmarks) Measure(ctx context.Context, c *bench.Case, dev device.Device) result.Case {
	switch {
	case !bench.CanTime(dev):
		return c.Count(ctx, dev)
	case r.Tune:
		return c.Tune(ctx, dev, r.Policy)
	}
	return c.Time(ctx, dev, r.Policy)
}
