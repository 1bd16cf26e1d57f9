package emu

import (
	"cmp"
	"context"
	"fmt"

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

// worker runs one batch of clusters after another.
type worker struct {
	attempt *attempt
	launch  *launch
	// The batch at hand goes from first up to end.
	first, end int64
	cluster    *cluster
	state      workerState
	coroutine  coroutine
	turn       turn
	// version counts the changes to memory, and progress the times that lanes not known to spin have run.
	version, progress uint64
	// pendingWork is not yet added to the attempt's, and work is the rest of its own.
	pendingWork, work int64
	sums              sums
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

	log      *log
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
	if len(a.logs) == 0 || !l.serial {
		a.logs = append(a.logs, newLog(&a.queue, l.request.Emulation))
	}
	w := &worker{attempt: a, launch: l, log: a.logs[len(a.logs)-1], cluster: &cluster{}, coverage: newCoverage(l.program)}
	if l.request.Emulation.Count {
		w.tallies = make([]tally, len(l.program.Steps))
	}
	a.workers = append(a.workers, w)
	return w
}

// runGuarded runs the batch, and keeps the error that halts it.
func (w *worker) runGuarded() (state workerState) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
			return
		case halt:
			w.err = cmp.Or(w.clearScreens(), thrown.err)
		case *device.UnsupportedError:
			w.err = cmp.Or(w.clearScreens(), error(thrown))
		default:
			w.attempt.queue.stopAt(0)
			w.err = internalError(thrown)
		}
		w.unlock()
		if w.err != nil {
			w.log.stop()
		}
		state = halted
	}()
	w.runBatch()
	return batchEnded
}

// clearScreens is for a block that was cut short, perhaps as a consequence of a race.
func (w *worker) clearScreens() (err error) {
	for _, b := range w.cluster.blocks {
		err = cmp.Or(b.clearScreens(), err)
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
	isTimeToRecruit := work/native.CheckInEvery != (work-w.pendingWork)/native.CheckInEvery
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
	if isTimeToRecruit {
		a.scheduler.recruit()
	}
}

func (w *worker) checkInSometimes() {
	w.passTurnIfDue()
	if w.pendingWork >= native.CheckInEvery {
		w.checkIn()
	}
}

func (w *worker) runBatch() {
	if w.cluster.blocks == nil {
		w.cluster = newCluster(w)
	}
	w.helpWithSums()
	w.turn = turn{due: never}
	for index := w.first; index < w.end && w.attempt.queue.needs(index); index++ {
		if !w.launch.serial {
			w.log.cluster = index
		}
		// Nothing that the loops of the cluster before have seen may count.
		w.version++
		w.cluster.start(index)
		w.finish(w.cluster)
	}
	if w.sums.arePending {
		w.awaitTurn()
		w.postSums()
	}
	w.checkIn()
}

// finish runs a cluster until it has ended.
func (w *worker) finish(c *cluster) {
	for idleRounds := 0; c.liveBlocks > 0; idleRounds++ {
		before := w.progress
		yielded := c.round()
		w.checkInSometimes()
		switch {
		case yielded && c.communicates && w.launch.kernel.listens:
			w.letOthersRun(c, w.progress != before)
			idleRounds = 0
		case w.progress != before:
			idleRounds = 0
		case idleRounds > deadlockRounds:
			c.reportDeadlock(0)
		}
	}
	if w.log.stopped {
		panic(halt{})
	}
}
