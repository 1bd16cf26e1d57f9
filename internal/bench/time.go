package bench

import (
	"context"
	"errors"
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/device"
)

// ErrNeedsGPU is why the emulator gives no times.
var ErrNeedsGPU = errors.New("needs a GPU: the emulator gives exact counts, but no times")

// CanTime reports whether the device is a GPU.
func CanTime(dev device.Device) bool {
	_, ok := dev.(cuda.Timer)
	return ok
}

// Time checks the providers, times those that are right beside a copy of the same bytes, and checks them again.
// It waits for other benchmarks on the GPU. Whatever stops it is a result with the status Error.
func (c *Case) Time(ctx context.Context, dev device.Device, policy Policy) result.Case {
	r := c.start(dev)
	return r.finish(r.time(ctx, policy.withDefaults()))
}

func (r *run) time(ctx context.Context, policy Policy) error {
	timer, ok := r.dev.(cuda.Timer)
	if !ok {
		return ErrNeedsGPU
	}
	r.benchmark.Cache, r.benchmark.Bandwidth = result.Cold, timer.Bandwidth()
	if policy.Hot {
		r.benchmark.Cache = result.Hot
	}
	release, err := timer.Reserve(ctx)
	if err != nil {
		return fmt.Errorf("waiting for the GPU: %w", err)
	}
	defer release()
	if err := r.admit(ctx, false); err != nil {
		return err
	}
	// A fault spoils the timing of all, so the others start again without the one to blame.
	for len(r.passed()) > 0 {
		passed := r.passed()
		err := r.race(ctx, timer, policy, passed)
		fault, ok := errors.AsType[*cuda.FaultError](err)
		if !ok || fault.Subject >= len(passed) {
			return err
		}
		passed[fault.Subject].blame(fault.Finding)
	}
	return nil
}

func (e *entrant) blame(finding result.Finding) {
	e.findings = append(e.findings, finding)
	e.conclude(nil)
	e.afterwards()
}

// afterwards explains a fault that the first check did not show.
func (e *entrant) afterwards() {
	for i := range e.findings {
		e.findings[i].Details = append(e.findings[i].Details, "its first launch was right, so it depends on earlier launches or on luck")
	}
}

func (r *run) race(ctx context.Context, timer cuda.Timer, policy Policy, entrants []*entrant) error {
	var subjects []cuda.Subject
	for _, e := range entrants {
		subjects = append(subjects, cuda.Subject{Launches: []*device.Launch{e.recorded.launch}})
	}
	// A copy reads and writes each of its bytes.
	timing, err := timer.Prepare(ctx, append(subjects, cuda.Subject{CopyBytes: max(r.benchmark.Bytes/2, 1)}))
	if err != nil {
		return err
	}
	defer timing.Close()
	all, err := policy.sample(ctx, timing, len(entrants)+1)
	if err != nil {
		return err
	}
	r.benchmark.Copy = all[len(entrants)].kept
	for i, e := range entrants {
		e.Samples, e.Throttled, e.Unsettled = all[i].kept, all[i].throttled, !policy.settled(all[i])
		again := &replayer{Device: r.dev, timing: timing, subject: i}
		if !e.try(ctx, again) && e.Status == result.Fail {
			e.afterwards()
		}
		if again.err != nil {
			return again.err
		}
	}
	return nil
}

// replayer is a device that runs a provider's launch in the module and the memory in which it was timed.
type replayer struct {
	device.Device
	timing  cuda.Timing
	subject int
	err     error
}

func (r *replayer) Run(ctx context.Context, l *device.Launch) (*device.Outcome, error) {
	if r.err = r.timing.Rerun(ctx, r.subject, l.Buffers); r.err != nil {
		return nil, r.err
	}
	return &device.Outcome{}, nil
}
