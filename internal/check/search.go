package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// effort bounds a search by work, never by the clock.
type effort struct {
	// budget is the cost of the whole search, and maxWork the most that one launch may take.
	budget, maxWork int64
	// whole is the greatest weight of a trial that runs every block.
	whole int
	// compiles caps the variants of a kernel with computed constants.
	compiles int
	// scale multiplies the number of trials that are planned.
	scale int
}

var (
	defaultEffort  = effort{budget: 48e6, maxWork: 24e6, whole: 5 << 19, compiles: 10, scale: 1}
	thoroughEffort = effort{budget: 800e6, maxWork: 400e6, whole: 1 << 25, compiles: 32, scale: 8}
)

const (
	// A batch of trials runs side by side. Its size does not depend on the machine, so neither does the verdict.
	batchTrials = 48
	batchWeight = 1 << 19
	mostWorkers = 8
	// Any kernel should finish a trial that is this small in elements, or in weight.
	smallElements = 256
	smallWeight   = 1 << 12
)

// search looks for a trial that fails, for one case on one device.
type search struct {
	*rig
	effort
	*planner
	tally
	// only, if set, is the one trial to run.
	only *trial
	// discoveries are the sizes at which code ran for the first time.
	discoveries []fixtures.Shape
	conditions  map[*variant][]condition

	// rowWeight is what a row has been seen to weigh at the least, whatever its width.
	rowWeight int

	spent    int64
	failure  *verdict
	warnings []*verdict
	// tooSlow has the trials that ran out of work. None larger is tried.
	tooSlow []trial
	// err says why the case cannot pass. With halted, nothing more can be learnt either.
	err                      error
	halted, refused, mayHang bool
}

func (c *Case) newSearch(ctx context.Context, dev device.Device) *search {
	s := &search{rig: newRig(ctx, c, dev), effort: defaultEffort, tally: newTally(), rowWeight: 1 << 10, conditions: map[*variant][]condition{}}
	if c.options.Thorough {
		s.effort = thoroughEffort
	}
	// A kernel with many cases gets less for each, since they share most of their code.
	const usualSiblings = 3
	s.budget = s.budget * usualSiblings / int64(min(max(c.siblings, 2), 18))
	if s.rank() == 1 {
		s.budget /= 2
	}
	if s.rig.maxWork = s.effort.maxWork; len(c.options.Shapes) > 0 {
		// Whatever a search ran whole, its replay must too.
		s.rig.maxWork, s.rowWeight = thoroughEffort.maxWork, 0
	}
	return s
}

func (s *search) run(r *result.Case) {
	if s.c.saved != nil {
		(&goldenRun{search: s}).run(r)
		return
	}
	s.progress("compiling")
	err := s.start()
	if errors.Is(err, errUnclaimed) {
		r.Status, r.Reason = result.Skip, err.Error()
		return
	}
	if s.halt(err); err == nil {
		s.runStages()
	}
	if s.failure != nil && s.only == nil {
		s.progress("shrinking")
		s.failure = s.shrink(s.failure)
	}
	s.conclude(r)
	s.spent = s.budget
	s.progress("done")
}

func (s *search) runStages() {
	var allowed int64
	for _, stage := range s.stages() {
		if stage.percent == 0 && !s.over() {
			before := s.spent
			s.runTrials(stage.name, stage.plan(), s.spent+s.reserve())
			allowed += s.spent - before
			continue
		}
		// What a stage leaves goes to the next, but what it overdraws is not taken from it.
		allowed = max(allowed, s.spent) + s.budget*int64(stage.percent)/100
		for round := 0; round < max(stage.rounds, 1) && !s.over() && s.spent < allowed; round++ {
			s.runTrials(stage.name, stage.plan(), allowed)
		}
	}
	s.halt(s.space.err)
}

// reserve is the most that a stage without a share may spend. What the user asked for is never cut short.
func (s *search) reserve() int64 {
	if len(s.c.options.Shapes) > 0 || s.c.options.Thorough {
		return math.MaxInt64 / 2
	}
	return max(s.budget/2, defaultEffort.maxWork/4)
}

func (s *search) over() bool { return s.failure != nil || s.halted || s.space.err != nil }

func (s *search) halt(err error) {
	if err != nil {
		s.err, s.halted = err, true
	}
}

func (s *search) progress(stage string) {
	if report := s.c.options.Progress; report != nil {
		report(Progress{Case: s.c.Name, Device: s.dev.Info().ID, Stage: stage, Done: min(1, float64(s.spent)/float64(s.budget))})
	}
}

// runTrials runs trials in order until the search has spent what is allowed.
func (s *search) runTrials(stage string, trials []trial, allowed int64) {
	for len(trials) > 0 && !s.over() && s.spent < allowed {
		var batch []trial
		for weight := 0; len(trials) > 0 && len(batch) < batchTrials && (weight < batchWeight || len(batch) == 1); trials = trials[1:] {
			if t := trials[0]; !s.outgrown(t) {
				batch, weight = append(batch, t), weight+min(s.weight(t), batchWeight)
			}
		}
		for len(batch) > 0 && !s.over() {
			verdicts := s.runBatch(batch)
			for _, v := range verdicts {
				if !s.over() {
					s.commit(v)
				}
			}
			batch = batch[len(verdicts):]
		}
		s.progress(stage)
	}
}

// outgrown reports whether a trial would only repeat what a smaller one has shown.
func (s *search) outgrown(t trial) bool {
	if s.extent(t) >= overflowElements && s.warned(result.IndexOverflow) {
		return true
	}
	return slices.ContainsFunc(s.tooSlow, func(slow trial) bool {
		for axis, size := range slow.sizes {
			if t.sizes[axis] < size {
				return false
			}
		}
		return slow.sampled || !t.sampled
	})
}

// runBatch returns verdicts in order. It may stop short after one that looks like the end of the search.
func (s *search) runBatch(batch []trial) []*verdict {
	verdicts := make([]*verdict, len(batch))
	workers := 1
	if isEmulator(s.dev) {
		workers = min(runtime.GOMAXPROCS(0), mostWorkers, len(batch))
	}
	var next atomic.Int64
	var stop atomic.Bool
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for !stop.Load() {
				i := int(next.Add(1)) - 1
				if i >= len(batch) {
					return
				}
				verdicts[i] = s.try(batch[i])
				verdicts[i].tensors, verdicts[i].references = nil, nil
				if v := verdicts[i]; v.failed() != nil || s.isFatal(v) {
					stop.Store(true)
				}
			}
		})
	}
	group.Wait()
	return verdicts[:min(int(next.Load()), len(batch))]
}

// isFatal reports whether a trial's error would spoil all the others too.
func (s *search) isFatal(v *verdict) bool {
	_, unsupported := errors.AsType[*device.UnsupportedError](v.err)
	switch {
	case v.err == nil:
		return false
	case s.ctx.Err() != nil:
		return true
	case unsupported:
		return !v.sampled && !v.place.far && s.trials == 0
	case errors.Is(v.err, device.ErrTimeout):
		return s.elements(v.sizes) <= smallElements || s.weight(v.trial) <= smallWeight
	}
	return true
}

func (s *search) commit(v *verdict) {
	if v.has(result.IndexOverflow) && s.only == nil {
		v = s.belowOverflow(v)
	}
	s.spent += v.cost
	s.noteHangs(v)
	if v.failed() != nil {
		s.failure, v.err = v, nil
	}
	if v.err != nil {
		s.commitError(v)
		return
	}
	s.count(v)
	if !v.sampled && v.failed() == nil {
		s.rowWeight = min(s.rowWeight, 1+int(v.cost)/2/s.elements(with(v.sizes, s.last(), 1)))
	}
	if s.observe(v) && !v.sampled {
		s.discoveries = append(s.discoveries, v.sizes)
	}
	if s.failure == nil && slices.ContainsFunc(v.findings, func(f result.Finding) bool { return !s.warned(f.Kind) }) {
		s.warnings = append(s.warnings, v)
	}
}

func (s *search) noteHangs(v *verdict) {
	s.mayHang = s.mayHang || v.has(result.Hang) || v.has(result.DivergentSync)
}

func (s *search) warned(kind result.Kind) bool {
	return slices.ContainsFunc(s.warnings, func(v *verdict) bool { return v.has(kind) })
}

func (s *search) commitError(v *verdict) {
	timedOut := errors.Is(v.err, device.ErrTimeout)
	unsupported, refused := errors.AsType[*device.UnsupportedError](v.err)
	located := fmt.Errorf("at %v: %w", v.trial, v.err)
	switch {
	case s.ctx.Err() != nil:
		s.halt(fmt.Errorf("not finished: %w", context.Cause(s.ctx)))
	case s.isFatal(v) && timedOut:
		s.mayHang = true
		s.halt(fmt.Errorf("%w; at so small a size it may never end", located))
	case s.isFatal(v):
		s.refused = refused
		s.halt(v.err)
	case len(s.c.options.Shapes) > 0:
		s.err, s.refused = located, refused
	case timedOut:
		s.spent += s.rig.maxWork
		s.tooSlow = append(s.tooSlow, v.trial)
	case v.sampled || v.place.far:
		s.leaveOut("tensors too large to run whole, for the emulator lacks " + unsupported.What)
	case s.err == nil:
		s.err, s.refused = located, true
	}
}
