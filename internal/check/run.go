package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// Run compiles and searches the case, and returns one result for each device, in their order. Whatever stops it, be
// it the compiler or ctx, is a result with the status Error and a Reason. It uses every core, so run one case at a time.
//
// The emulator goes first. A GPU is spared a kernel that may hang it, and where a GPU judges what the emulator refuses,
// the emulator's result is a Skip.
func (c *Case) Run(ctx context.Context, devices []device.Device) []result.Case {
	results := make([]result.Case, len(devices))
	var ahead sync.WaitGroup
	defer ahead.Wait()
	if len(devices) > 0 {
		ahead.Go(func() { c.next.compileAhead(ctx, devices[0].Info().Arch) })
	}
	first := slices.IndexFunc(devices, isEmulator)
	var emulated *search
	if first >= 0 {
		emulated = c.newSearch(ctx, devices[first])
		results[first] = c.timed(devices[first], emulated.run)
		if emulated.mayHang {
			c.mayHang.Store(true)
		}
	}
	for i, dev := range devices {
		if i == first {
			continue
		}
		results[i] = c.timed(dev, func(r *result.Case) { c.runAfter(ctx, emulated, dev, r) })
		judged := results[i].Status == result.Pass || results[i].Status == result.Fail
		if judged && emulated != nil && emulated.refused && results[first].Status == result.Error {
			results[first].Status = result.Skip
			results[first].Reason = fmt.Sprintf("judged on %s alone: %s", dev.Info().ID, results[first].Reason)
		}
	}
	return results
}

func (c *Case) timed(dev device.Device, run func(*result.Case)) result.Case {
	r := result.Case{Name: c.Name, Device: dev.Info().ID, Kernel: c.Kernel, File: c.File, Line: c.Line, Axes: maps.Clone(c.Axes)}
	r.Replay = c.replay(r.Device, nil)
	start := time.Now()
	run(&r)
	r.Seconds = result.Number(time.Since(start).Seconds())
	return r
}

// runAfter runs on a GPU what the emulator's search, if there was one, has shown to be safe.
func (c *Case) runAfter(ctx context.Context, emulated *search, dev device.Device, r *result.Case) {
	s := c.newSearch(ctx, dev)
	switch {
	case emulated == nil:
		s.run(r)
	case c.mayHang.Load():
		r.Status, r.Reason = result.Skip, "not sent to the GPU, which it may hang: see the emulator's result"
	case emulated.failure != nil:
		// The emulator stopped at this fault, so other sizes might still hang.
		s.only = &emulated.failure.trial
		if s.run(r); r.Status != result.Fail {
			r.Status, r.Reason = result.Skip, "only the trial that failed on the emulator is for the GPU, and it showed no fault there"
		}
	default:
		s.discoveries = slices.Clone(emulated.discoveries)
		s.run(r)
	}
}
