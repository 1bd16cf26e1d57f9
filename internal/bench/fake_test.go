package bench_test

import (
	"context"
	"errors"
	"time"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/run"
)

func emulator() device.Device { return emu.New(emu.Config{}) }

func caseOf(want *fixtures.Reference, functions ...framework.Provider) *bench.Case {
	providers := func() (all []bench.Provider) {
		examiner := run.NewExaminer(want.Inputs, want)
		for _, f := range functions {
			all = append(all, examiner.Provider(f.String(), f.Forward))
		}
		return all
	}
	return &bench.Case{Op: want.Op, DType: want.DType, Shape: want.Shape, Providers: providers}
}

// fakeGPU computes with the emulator, and takes its times from a script.
type fakeGPU struct {
	device.Device
	// script gives the sample of a subject in a turn, from 0, warm-up included. The copy is the last subject.
	script func(subject, turn int) cuda.Sample
	// spoil, if set, may damage or refuse a run after the timing.
	spoil func(l *device.Launch) error
	// turnTakes is by the clock, so only tests in a synctest bubble set it.
	turnTakes time.Duration

	subjects       []cuda.Subject
	turns          int
	cache          cuda.Cache
	reserved, open bool
}

func newFakeGPU(script func(subject, turn int) cuda.Sample) *fakeGPU {
	return &fakeGPU{Device: emulator(), script: script}
}

func steady(subject, _ int) cuda.Sample {
	return cuda.Sample{Time: time.Duration(subject+1) * 10 * time.Microsecond, Clock: 1}
}

func (g *fakeGPU) Bandwidth() int64 { return 1e12 }

func (g *fakeGPU) Reserve(context.Context) (func(), error) {
	g.reserved = true
	return func() { g.reserved = false }, nil
}

func (g *fakeGPU) Prepare(_ context.Context, subjects []cuda.Subject) (cuda.Timing, error) {
	if !g.reserved {
		return nil, errors.New("the GPU was not reserved")
	}
	g.subjects, g.turns, g.open = subjects, 0, true
	return fakeTiming{g}, nil
}

type fakeTiming struct{ *fakeGPU }

func (t fakeTiming) Sample(ctx context.Context, count int, cache cuda.Cache) ([][]cuda.Sample, error) {
	samples := make([][]cuda.Sample, len(t.subjects))
	for range count {
		for i := range samples {
			samples[i] = append(samples[i], t.script(i, t.turns))
		}
		t.turns, t.cache = t.turns+1, cache
		time.Sleep(t.turnTakes)
	}
	return samples, ctx.Err()
}

func (t fakeTiming) Rerun(ctx context.Context, subject int, buffers []*device.Buffer) error {
	l := *t.subjects[subject].Launches[0]
	l.Buffers = buffers
	if _, err := t.Run(ctx, &l); err != nil || t.spoil == nil {
		return err
	}
	err := t.spoil(&l)
	if fault, ok := errors.AsType[*cuda.FaultError](err); ok {
		fault.Subject = subject
	}
	return err
}

func (t fakeTiming) Close() error {
	t.open = false
	return nil
}
