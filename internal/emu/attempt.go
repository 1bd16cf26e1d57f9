package emu

import (
	"context"
	"errors"
	"math"
	"slices"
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

	queue     clusterQueue
	scheduler scheduler
	ledger    ledger
	work      atomic.Int64
	workers   []*worker
	// logs has one for each worker, or one for all in a serial attempt.
	logs []*log
}

func newAttempt(ctx context.Context, l *launch) *attempt {
	a := &attempt{ctx: ctx, launch: l, checksRaces: !l.request.Emulation.Unchecked}
	a.screened = l.screened()
	a.followsUndefined = a.checksRaces && !l.survey.tracing
	a.detector = race.NewDetector(l.program.Races, l.grid.blocks(), int64(l.grid.clusterSize))
	a.detector.Off, a.detector.Plain, a.detector.Exhaustive = !a.checksRaces, l.config.Portable, l.survey.sites
	if l.followsStaged {
		a.detector.FollowStagedLoads()
	}
	for _, unset := range l.program.Unset {
		origin := &memory.Origin{Cause: memory.UnsetRegister, At: unset.At, Launch: l.space.Launch}
		if l.request.Module.MaskedLoads[unset.At] {
			origin.Cause = memory.MaskedLoad
		}
		a.unsetOrigins = append(a.unsetOrigins, origin)
	}
	a.scheduler = scheduler{attempt: a, mostCores: l.config.Workers, rota: newRota(l)}
	if l.serial {
		a.scheduler.mostCores = 1
	}
	a.queue.reset(l.grid.clusters, a.batchSize())
	return a
}

const (
	// A worker takes neighbouring clusters together, since they tend to touch the same pages.
	maxBatch       = 32
	batchesPerCore = 16
)

func (a *attempt) batchSize() int64 {
	l, cores := a.launch, a.scheduler.mostCores
	// A batch would wait for the turn at its first cluster, and keep it until its last.
	if cores == 1 || l.hasManySums || l.program.Communicates && (l.kernel.listens || !l.makesSums) {
		return 1
	}
	return min(max(l.grid.clusters/int64(cores*batchesPerCore), 1), maxBatch)
}

func (a *attempt) run() error {
	a.launch.space.Begin(a.followsUndefined)
	a.scheduler.run()
	a.ledger.settle(a.launch.program.Steps)
	for _, w := range a.workers {
		for _, b := range w.cluster.blocks {
			a.launch.kernel.storage.Put(b.storage)
		}
	}
	return a.firstError()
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
	if a.scheduler.needsSerial() {
		return errSerial
	}
	return first
}

// outcome merges what the workers saw into what one worker would have seen.
func (a *attempt) outcome() *device.Outcome {
	var entries []entry
	for _, log := range a.logs {
		entries = append(entries, log.entries...)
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

// clusterQueue hands the clusters out in batches, in order.
type clusterQueue struct {
	count, batch int64
	// taken counts those handed out, under the scheduler's lock. None from limit on matters any more.
	taken int64
	limit atomic.Int64
}

func (q *clusterQueue) reset(count, batch int64) {
	q.count, q.batch = count, batch
	q.limit.Store(math.MaxInt64)
}

func (q *clusterQueue) take() (first, end int64) {
	first, q.taken = q.taken, min(q.taken+q.batch, q.count)
	return first, q.taken
}

func (q *clusterQueue) batchesLeft() int64 {
	return (min(q.count, q.limit.Load()) - q.taken + q.batch - 1) / q.batch
}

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
