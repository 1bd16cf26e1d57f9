package emu

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/native"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

const (
	// deadlockRounds is how many rounds without progress make a deadlock.
	// Lanes that spin may take a few to reach a barrier that frees others.
	deadlockRounds = 64
)

// worker runs clusters on one goroutine.
type worker struct {
	attempt *attempt
	launch  *launch
	// clusters has all its storage, and spare that of clusters which have ended.
	clusters, spare []*cluster
	// version counts the changes to memory, and progress the times that lanes not known to spin have run.
	version, progress uint64
	// pendingWork is not yet added to the attempt's.
	pendingWork int64
	// work is the rest of its own, and workBeforeCluster what there was of both when its cluster started.
	work, workBeforeCluster int64
	// hasTurn is true if all clusters before firstOfBatch have ended, and their sums and its own are made.
	hasTurn      bool
	firstOfBatch int64
	sums         *sums
	startsOthers bool
	// accumulates is as in the outcome.
	accumulates bool
	frozen      map[frozenKey]*frozenReads
	// locked is the page whose lock it holds.
	locked *memory.Page
	// These are room for the step at hand.
	staging  [simd.Lanes * race.MaxAccessBytes]byte
	exchange exchange
	routes   routes
	transfer transfer
	boxes    boxes

	log      log
	coverage coverage
	// tallies is nil unless the launch asks for counts.
	tallies  []tally
	rules    taintRules
	suspects suspects

	err error
}

// halt ends a worker's run, by a panic, from deep inside a step. Its error is nil if a finding says why.
type halt struct{ err error }

func (a *attempt) newWorker() *worker {
	l := a.launch
	w := &worker{attempt: a, launch: l, log: newLog(&a.queue, l.request.Emulation), coverage: newCoverage(l.program)}
	w.sums = new(sums)
	if l.request.Emulation.Count {
		w.tallies = make([]tally, len(l.program.Steps))
	}
	a.workers = append(a.workers, w)
	return w
}

// guard calls run, and keeps the error that halts it.
func (w *worker) guard(run func()) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case halt:
			w.err = cmp.Or(w.clearScreens(), thrown.err)
		case *device.UnsupportedError:
			w.err = cmp.Or(w.clearScreens(), error(thrown))
		default:
			w.attempt.queue.stopAt(0)
			w.err = internalError(thrown)
		}
		w.unlock()
		for _, reads := range w.frozen {
			reads.flush()
		}
		if w.err != nil {
			w.log.stop()
		}
		w.attempt.turns.wake()
		w.launch.module.context.host.busy.Add(-1)
	}()
	run()
	w.startsOthers = false
	w.checkIn()
}

// clearScreens is for blocks that were cut short, perhaps as a consequence of a race.
func (w *worker) clearScreens() (err error) {
	for _, c := range w.clusters {
		err = cmp.Or(c.blocks[0].clearScreens(), err)
	}
	return err
}

func (w *worker) unlock() {
	if w.locked != nil {
		w.locked.Lock.Unlock()
		w.locked = nil
	}
}

// requireSerial is called before anything whose outcome depends on another cluster.
func (w *worker) requireSerial() {
	if !w.launch.serial {
		w.restart(errSerial)
	}
}

// restart ends the attempt, for a reason that the next will avoid.
func (w *worker) restart(reason error) {
	w.attempt.queue.stopAt(0)
	panic(halt{reason})
}

// checkIn adds the worker's work to the attempt's, and halts it if it need not or may not go on.
func (w *worker) checkIn() {
	a, l := w.attempt, w.launch
	work := a.work.Add(w.pendingWork)
	w.work, w.pendingWork = w.work+w.pendingWork, 0
	if !a.queue.needs(w.log.cluster) {
		panic(halt{})
	}
	if most := l.request.Emulation.MaxWork; most > 0 && work > most {
		if l.config.Workers > 1 && l.grid.clusters > 1 {
			// A fault that comes before the limit must be found at any core count.
			w.requireSerial()
		}
		panic(halt{fmt.Errorf("%w: it ran more than %d warp instructions", device.ErrWorkLimit, most)})
	}
	if a.ctx.Err() != nil {
		panic(halt{context.Cause(a.ctx)})
	}
	if w.startsOthers {
		a.startWorkers()
	}
}

func (w *worker) checkInSometimes() {
	if w.pendingWork >= native.CheckInEvery {
		w.checkIn()
	}
}

// runQueue runs clusters that do not wait for later ones, one after the other.
func (w *worker) runQueue() {
	queue := &w.attempt.queue
	for first, end := queue.take(); first < end; first, end = queue.take() {
		w.firstOfBatch, w.hasTurn = first, first == 0
		for index := first; index < end; index++ {
			if !queue.needs(index) {
				return
			}
			w.log.cluster, w.workBeforeCluster = index, w.work+w.pendingWork
			if !w.advance(w.start(index)) {
				w.restart(errSerial)
			}
		}
		if w.launch.program.Communicates {
			w.endBatch(end)
		}
	}
}

// runSerially runs clusters in order, and starts more, as many as the device would hold, while some wait for others.
func (w *worker) runSerially() {
	g := w.launch.grid
	w.hasTurn = true
	var waiting []*cluster
	for next, idleRounds := int64(0), 0; next < g.clusters || len(waiting) > 0; idleRounds++ {
		before := w.progress
		waiting = slices.DeleteFunc(waiting, w.advance)
		for ; next < g.clusters && len(waiting) < g.resident; next++ {
			if c := w.start(next); !w.advance(c) {
				waiting = append(waiting, c)
			}
		}
		if w.progress != before {
			idleRounds = 0
		} else if idleRounds > deadlockRounds {
			waiting[0].reportDeadlock(g.clusters - next)
		}
	}
}

func (w *worker) start(index int64) *cluster {
	var c *cluster
	if last := len(w.spare) - 1; last >= 0 {
		c, w.spare = w.spare[last], w.spare[:last]
	} else {
		c = newCluster(w)
		w.clusters = append(w.clusters, c)
	}
	c.start(index)
	return c
}

// advance runs a cluster until it is done, which it reports, or may be waiting for another.
func (w *worker) advance(c *cluster) (done bool) {
	for idleRounds := 0; c.liveBlocks > 0; idleRounds++ {
		before := w.progress
		yielded := c.round()
		w.checkInSometimes()
		if yielded && c.communicates {
			break
		}
		if w.progress != before {
			idleRounds = 0
		} else if idleRounds > deadlockRounds {
			c.reportDeadlock(0)
		}
	}
	if w.log.stopped {
		panic(halt{})
	}
	if c.liveBlocks == 0 {
		w.spare = append(w.spare, c)
	}
	return c.liveBlocks == 0
}
