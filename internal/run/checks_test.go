package run_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/run"
)

// pretendGPU is an emulator under a GPU's name, which calls a hook before each launch.
type pretendGPU struct {
	device.Device
	id     string
	before func()
}

func newGPU(id string, before func()) *pretendGPU {
	return &pretendGPU{emu.New(emu.Config{}), id, before}
}

func (g *pretendGPU) Info() result.Device {
	info := g.Device.Info()
	info.ID, info.Memory = g.id, 1<<30
	return info
}

func (g *pretendGPU) Run(ctx context.Context, launch *device.Launch) (*device.Outcome, error) {
	g.before()
	return g.Device.Run(ctx, launch)
}

// verdicts checks some of the command line's test kernels, and gives the column and the status of each result.
func verdicts(ctx context.Context, devices *run.Devices, names ...string) (lines []string, cases []result.Case) {
	var kernels []run.Kernel
	for _, name := range names {
		options := check.Options{Shapes: []fixtures.Shape{{5}}, Inputs: []fixtures.Family{fixtures.Normal}}
		kernels = append(kernels, run.List([]string{"../cli/testdata/kernels/" + name}, options).Kernels...)
	}
	replay := func(_, device string, _ check.Options) string { return "again on " + device }
	cases = run.Checks{Devices: devices, Replay: replay}.Run(ctx, kernels)
	for _, c := range cases {
		lines = append(lines, fmt.Sprint(c.Column(), " ", c.Status))
	}
	return lines, cases
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAPoolRunsEachCaseOnOneGPUAndTheGPUsAtOnce(t *testing.T) {
	pool := &run.Devices{Open: []device.Device{emu.New(emu.Config{})}, Pool: true}
	var busy sync.WaitGroup
	for _, id := range []string{"cuda:0", "cuda:1"} {
		busy.Add(1)
		pool.Add(id, newGPU(id, sync.OnceFunc(func() { busy.Done(); busy.Wait() })), nil)
	}
	got, _ := verdicts(t.Context(), pool, "right.ptx", "absent.ptx", "right.ptx")
	expect(t, got, "emu pass", "cuda:all pass", "emu error", "cuda:all error", "emu pass", "cuda:all pass")
	expect(t, pool.GPUs().Columns(), "cuda:0")
}

func TestAutoIsTheEmulatorAndThenAnyGPU(t *testing.T) {
	var with, without, broken run.Devices
	with.Add("auto", newGPU("cuda:0", func() {}), nil)
	without.Add("auto", emu.New(emu.Config{}), nil)
	noDriver := errors.New("no driver")
	broken.Add("auto", nil, noDriver)
	expect(t, with.Columns(), "emu", "cuda:0")
	expect(t, without.Columns(), "emu")
	if without.GPUs() != nil || broken.GPUs() == nil {
		t.Error("only a GPU that is there must be timed, even if it does not work")
	}
	got, cases := verdicts(t.Context(), &broken, "wrong.ptx")
	expect(t, got, "emu fail", "auto error")
	if !errors.Is(cases[1].Cause, noDriver) || cases[0].Findings[0].Replay != "again on emu" {
		t.Errorf("got %+v", cases)
	}
}

func TestAnInterruptDoesNotWaitForAStuckDevice(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stuck := &run.Devices{Open: []device.Device{newGPU("cuda:0", func() { cancel(); <-t.Context().Done() })}}
	got, cases := verdicts(ctx, stuck, "right.ptx", "wrong.ptx")
	expect(t, got, "cuda:0 error", "cuda:0 error")
	if !strings.HasPrefix(cases[0].Reason, "not finished") {
		t.Error(cases[0].Reason)
	}
}
