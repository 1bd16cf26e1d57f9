package emu

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
)

// Clusters run side by side, but only the one that has the turn may use an atomic or a flag in global memory.
// Who has it next depends on nothing but what the clusters do, so a launch has the same results on any number of cores.
//
// The turn goes round the clusters that have not ended, in their order, and then to new ones while there is room.
// A cluster passes it on when it waits for memory, and when it has learnt something and gone back to its own work.

const (
	// firstRoom is how many clusters take turns at first. Each needs its storage, and may spin in every round.
	firstRoom = 32
	// The room doubles after so many rounds that let no new cluster in, since all may be waiting for one.
	roundsPerDoubling = 8
	// workPerTurn is how much a cluster may do between two communications and still keep the turn.
	workPerTurn = 256

	never = math.MaxInt64
)

// rota knows whose turn it is. The scheduler's lock guards it.
type rota struct {
	grid *grid
	room int
	// ring has the workers whose clusters were let in and have not ended, and that at the cursor has the turn.
	ring   []*worker
	cursor int
	// next is the first cluster that was not let in, and ahead has the batches from there on that have started.
	next  int64
	ahead map[int64]startedBatch
	// fullRounds counts those since a cluster was let in.
	fullRounds int

	// These two belong to the cluster that has the turn. They count the rounds without progress,
	// and the changes that atomics and flags have made.
	idleRounds int
	changes    uint64
}

// startedBatch has no worker once it has ended.
type startedBatch struct {
	worker *worker
	end    int64
}

func newRota(l *launch) rota {
	r := rota{grid: l.grid, room: min(firstRoom, l.grid.resident), ahead: map[int64]startedBatch{}}
	if l.request.Cooperative {
		r.room = l.grid.resident
	}
	return r
}

// holder returns the worker whose turn it is, or nil if that is not yet known.
func (r *rota) holder() *worker {
	for r.cursor == len(r.ring) {
		hasMore := r.next < r.grid.clusters
		switch {
		case hasMore && len(r.ring) < r.room:
			if !r.letIn() {
				return nil
			}
		case len(r.ring) == 0 || hasMore && r.mayShrink():
			return nil
		default:
			r.startRound()
		}
	}
	return r.ring[r.cursor]
}

// letIn reports whether the next batch has started.
func (r *rota) letIn() bool {
	batch, hasStarted := r.ahead[r.next]
	if !hasStarted {
		return false
	}
	delete(r.ahead, r.next)
	r.next, r.fullRounds, r.idleRounds = batch.end, 0, 0
	if batch.worker != nil {
		r.ring = append(r.ring, batch.worker)
	}
	return true
}

// mayShrink reports whether a cluster that has passed the turn on may yet end without another, and so make room.
func (r *rota) mayShrink() bool {
	for _, w := range slices.Backward(r.ring) {
		if w.state != wantsTurn {
			return true
		}
	}
	return false
}

func (r *rota) startRound() {
	r.cursor, r.fullRounds, r.idleRounds = 0, r.fullRounds+1, r.idleRounds+1
	if r.fullRounds%roundsPerDoubling == 0 {
		r.room = min(2*r.room, r.grid.resident)
	}
}

func (r *rota) noteStart(w *worker) { r.ahead[w.first] = startedBatch{w, w.end} }

func (r *rota) notePass() { r.cursor++ }

func (r *rota) noteEnd(w *worker) {
	if w.first >= r.next {
		r.ahead[w.first] = startedBatch{end: w.end}
		return
	}
	at := slices.Index(r.ring, w)
	r.ring = slices.Delete(r.ring, at, at+1)
	if at < r.cursor {
		r.cursor--
	}
}

// turn is a worker's part in the rota, for the batch at hand.
type turn struct {
	isHeld, wasPassed bool
	// hasObserved is true once the cluster has used what an atomic or a flag told it. Until then its sums can be put off.
	hasObserved bool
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
	w.passTurnIfDue()
	w.awaitTurn()
	t, rota := &w.turn, &w.attempt.scheduler.rota
	if observes(a) {
		w.version += rota.changes - t.changes
		t.hasObserved, t.changes = true, rota.changes
	}
	// An atomic counts only if it changes the value.
	if a.Writes && (!a.Reads || a.Queue != race.Synchronous) {
		rota.changes++
	}
	// The others could only spin while it holds a lock.
	if mayLock := a.Observes && !a.Accumulates; mayLock || !t.hasObserved {
		t.due = never
	} else {
		t.due = w.work + w.pendingWork + workPerTurn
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

// passTurnAtBarrier is for a barrier of a whole block, which is how one thread hands on what it has learnt.
func (w *worker) passTurnAtBarrier() {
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
