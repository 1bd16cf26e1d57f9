package emu

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/race"
)

// attempt is one try at a launch, and what its workers share.
type attempt struct {
	ctx      context.Context
	launch   *launch
	detector *race.Detector
	// followsUndefined is false in a survey, which follows other bits in their place.
	checksRaces, followsUndefined bool
	// screened says which shared variables have a screen.
	screened []bool
	// unsetOrigins has one for each of the program's unset registers.
	unsetOrigins []*memory.Origin

	queue   clusterQueue
	turns   turns
	work    atomic.Int64
	workers []*worker
	running sync.WaitGroup
}

func newAttempt(ctx context.Context, l *launch) *attempt {
	a := &attempt{ctx: ctx, launch: l, checksRaces: !l.request.Emulation.Unchecked}
	a.screened = l.screened()
	a.followsUndefined = a.checksRaces && !l.survey.tracing
	a.detector = race.NewDetector(l.program.Races, l.grid.blocks(), int64(l.grid.clusterSize))
	a.detector.Off, a.detector.Plain, a.detector.Exhaustive = !a.checksRaces, l.config.Portable, l.survey.sites
	for _, unset := range l.program.Unset {
		origin := &memory.Origin{Cause: memory.UnsetRegister, At: unset.At, Launch: l.space.Launch}
		if l.request.Module.MaskedLoads[unset.At] {
			origin.Cause = memory.MaskedLoad
		}
		a.unsetOrigins = append(a.unsetOrigins, origin)
	}
	a.queue.reset(l.grid.clusters, l.config.Workers)
	a.turns.reset()
	return a
}

func (a *attempt) run() error {
	a.launch.space.Begin(a.followsUndefined)
	first := a.newWorker()
	a.launch.module.context.host.busy.Add(1)
	if a.launch.serial {
		first.guard(first.runSerially)
	} else {
		first.startsOthers = true
		first.guard(first.runQueue)
	}
	a.running.Wait()
	for _, w := range a.workers {
		for _, c := range w.clusters {
			for _, b := range c.blocks {
				a.launch.kernel.storage.Put(b.storage)
			}
		}
	}
	return a.firstError()
}

// workPerWorker is about the least that is worth starting one.
const workPerWorker = 1 << 14

// startWorkers starts as many more as the work that is left is worth, if other launches leave cores free.
// The first worker calls it from time to time.
func (a *attempt) startWorkers() {
	remaining, busy := a.queue.remaining(), &a.launch.module.context.host.busy
	workLeft := float64(a.work.Load()) / float64(a.workers[0].log.cluster+1) * float64(remaining)
	for worth := min(remaining, int64(workLeft/workPerWorker)); int64(len(a.workers)) <= worth; {
		if len(a.workers) == a.launch.config.Workers || busy.Load() >= int64(a.launch.config.Workers) {
			return
		}
		busy.Add(1)
		w := a.newWorker()
		a.running.Go(func() { w.guard(w.runQueue) })
	}
}

// firstError returns the error that running the clusters in order would have met, if any.
func (a *attempt) firstError() error {
	var first error
	for _, w := range a.workers {
		if _, internal := errors.AsType[*InternalError](w.err); internal || isRestart(w.err) {
			return w.err
		}
		if first == nil && a.queue.needs(w.log.cluster) {
			first = w.err
		}
	}
	return first
}

// outcome merges what the workers saw into what one worker would have seen.
func (a *attempt) outcome() *device.Outcome {
	var entries []entry
	for _, w := range a.workers {
		entries = append(entries, w.log.entries...)
	}
	outcome := summarise(slices.DeleteFunc(entries, func(e entry) bool { return !a.queue.needs(e.cluster) }))
	outcome.Accumulates = slices.ContainsFunc(a.workers, func(w *worker) bool { return w.accumulates })
	outcome.Work = a.work.Load()
	outcome.CutShort = !a.queue.isComplete() && !outcome.Failed()
	if a.launch.request.Emulation.Cover {
		outcome.Coverage = mergeCoverage(a.launch.program, a.workers)
	}
	if a.launch.request.Emulation.Count {
		outcome.Counts = mergeCounts(a.launch.program, a.workers)
	}
	return outcome
}

const (
	// A worker takes neighbouring clusters together, since they tend to touch the same pages.
	maxBatch         = 16
	batchesPerWorker = 16
)

// clusterQueue hands the clusters out to workers, in order.
type clusterQueue struct {
	count int64
	batch atomic.Int64
	// taken counts those handed out, and none from limit on matters any more.
	taken, limit atomic.Int64
}

func (q *clusterQueue) reset(count int64, workers int) {
	q.count = count
	q.batch.Store(min(max(count/int64(workers*batchesPerWorker), 1), maxBatch))
	q.limit.Store(math.MaxInt64)
}

func (q *clusterQueue) take() (first, end int64) {
	batch := q.batch.Load()
	end = q.taken.Add(batch)
	return end - batch, min(end, q.count)
}

func (q *clusterQueue) remaining() int64         { return q.count - q.taken.Load() }
func (q *clusterQueue) needs(cluster int64) bool { return cluster < q.limit.Load() }
func (q *clusterQueue) isComplete() bool         { return q.limit.Load() == math.MaxInt64 }

// stopAt says that no cluster from the given one on matters any more.
func (q *clusterQueue) stopAt(cluster int64) {
	for {
		limit := q.limit.Load()
		if cluster >= limit || q.limit.CompareAndSwap(limit, cluster) {
			return
		}
	}
}
