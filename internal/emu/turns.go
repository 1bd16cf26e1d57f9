package emu

import (
	"math"

	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
)

// Clusters run side by side, but only the one that has the turn may use an atomic or a flag in global memory.
// Who has it next depends on nothing but what the clusters do, so a launch has the same results on any number of cores.
//
// A cluster passes it on when it waits for memory, and when it has learnt something and gone back to its own work.

const (
	// workPerTurn is how much a cluster may do between two communications and still keep the turn.
	workPerTurn = 256

	never = math.MaxInt64
)

// turn is a worker's part in the rota, for the batch at hand.
type turn struct {
	isHeld, wasPassed bool
	// hasObserved is true once the cluster has used what an atomic or a flag told it. Until then its sums can be put off.
	hasObserved bool
	// holdsLock is true from a swap whose result is used until a flag is next written. Others could only spin meanwhile.
	holdsLock bool
	// heldPastBarrier is true once it has passed a barrier so. If it then looks at a flag, the swap may have claimed a tile.
	heldPastBarrier bool
	// due is the worker's work at which it passes the turn on, unless a barrier comes first. It is never for one that keeps it.
	due int64
	// sums counts them, up to sumsPerTurn.
	sums int
	// These are the rota's changes that the worker's version has, and the worker's progress that the rota knows of.
	changes, progress uint64
}

// communicate is called before an access that is meant for other clusters.
func (w *worker) communicate(a *program.Access) {
	if w.launch.config.Portable {
		w.requireSerial()
	}
	t, rota := &w.turn, &w.attempt.scheduler.rota
	if t.heldPastBarrier && observes(a) {
		t.holdsLock, t.heldPastBarrier, t.due = false, false, 0
	}
	w.passTurnIfDue()
	w.awaitTurn()
	if observes(a) {
		w.version += rota.changes - t.changes
		t.hasObserved, t.changes = true, rota.changes
	}
	// An atomic counts only if it changes the value, which is not yet known.
	if a.Writes && (!a.Reads || a.Queue != race.Synchronous) {
		rota.changes++
	}
	if a.Writes && !a.Observes && !a.Accumulates {
		t.holdsLock, t.heldPastBarrier = false, false
	}
	if t.hasObserved && !t.holdsLock {
		t.due = w.work + w.pendingWork + workPerTurn
	}
}

// noteChange is for an atomic that has changed a value in global memory.
func (w *worker) noteChange(a *program.Access) {
	if !w.turn.isHeld {
		return
	}
	w.attempt.scheduler.rota.changes++
	if a.Observes && !a.Accumulates {
		w.turn.holdsLock, w.turn.due = true, never
	}
}

// observes reports whether an access tells its thread what others did.
func observes(a *program.Access) bool { return a.Strong && (!a.Writes || a.Observes) }

// awaitTurn returns once the worker has the turn.
func (w *worker) awaitTurn() {
	if w.turn.isHeld {
		return
	}
	if w.log.stopped && w.turn.wasPassed {
		// No other cluster runs after a fault, but this one goes on, to show what else is wrong.
		w.requireSerial()
		w.turn.isHeld = true
		return
	}
	w.checkIn()
	w.pause(wantsTurn)
	if !w.attempt.queue.needs(w.log.cluster) {
		panic(halt{})
	}
	w.turn.isHeld = true
}

func (w *worker) passTurnIfDue() {
	if w.work+w.pendingWork >= w.turn.due {
		w.passTurn(hasOwnWork)
	}
}

// passTurnAtBarrier is for a barrier of a whole block or cluster, which is how one thread hands on what it has learnt.
func (w *worker) passTurnAtBarrier() {
	w.turn.heldPastBarrier = w.turn.holdsLock
	if w.turn.due != never {
		w.passTurn(hasOwnWork)
	}
}

func (w *worker) passTurn(why workerState) {
	t := &w.turn
	t.due = never
	if !t.isHeld {
		return
	}
	w.postSums()
	if !w.log.stopped || !w.launch.serial {
		if t.progress != w.progress {
			t.progress, w.attempt.scheduler.rota.idleRounds = w.progress, 0
		}
		t.isHeld, t.wasPassed = false, true
		w.pause(why)
	}
	w.helpWithSums()
}

// letOthersRun is for a cluster in which a warp waits for memory that another cluster may change.
func (w *worker) letOthersRun(c *cluster, madeProgress bool) {
	if w.log.stopped {
		panic(halt{})
	}
	if !madeProgress {
		w.awaitTurn()
		if rota := &w.attempt.scheduler.rota; rota.idleRounds > deadlockRounds && w.progress == w.turn.progress {
			w.requireSerial()
			c.reportDeadlock(rota.grid.clusters - rota.next)
		}
	}
	w.passTurn(spins)
}
