package emu

import "slices"

const (
	// firstRoom is how many clusters take turns at first. Each needs its storage, and may spin in every round.
	firstRoom = 32
	// The room doubles after so many rounds that let no new cluster in, since all may be waiting for one.
	roundsPerDoubling = 8
)

// rota knows whose turn it is. That goes round the clusters that have not ended, in their order, and then to new ones
// while there is room. The scheduler's lock guards it.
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
	// earlierChanges are those before this round.
	earlierChanges uint64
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
	// A warp may wake, raise a flag and end, and be taken for idle all the while.
	if r.changes != r.earlierChanges {
		r.earlierChanges, r.idleRounds = r.changes, 0
	}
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
