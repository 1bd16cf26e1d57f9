package emu

import "sync"

// Clusters run side by side, but what they do to each other through global memory happens in their order, so that
// a launch has the same results on any number of cores. A cluster has the turn once all before it have ended.
// Before an atomic or a flag it waits for that, unless it can leave a sum for later.

const (
	// mostSums bounds the sums that a worker keeps, and those that ended clusters have left.
	mostSums = 1 << 17
	// workWorthWaiting is the work before its turn from which on a cluster is worth a worker of its own.
	workWorthWaiting = 1 << 10
)

// turns knows which cluster has the turn.
type turns struct {
	mu      sync.Mutex
	changed sync.Cond
	next    int64
	// ended has the batches that ended before their turn, by their first cluster, and sums counts what they left.
	ended map[int64]endedBatch
	sums  int
}

type endedBatch struct {
	end  int64
	sums *sums
}

func (t *turns) reset() { t.changed.L, t.ended = &t.mu, map[int64]endedBatch{} }

// wake lets the workers that wait see whether they are still needed.
func (t *turns) wake() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.changed.Broadcast()
}

// awaitTurn returns once all earlier clusters have ended, and their sums and the worker's own are made.
func (w *worker) awaitTurn() {
	if w.hasTurn {
		return
	}
	t, queue := &w.attempt.turns, &w.attempt.queue
	t.mu.Lock()
	for t.next != w.firstOfBatch && queue.needs(w.log.cluster) {
		t.changed.Wait()
	}
	t.mu.Unlock()
	if !queue.needs(w.log.cluster) {
		panic(halt{})
	}
	w.hasTurn = true
	w.sums.apply()
}

// communicate is called before an access that is meant for other clusters.
func (w *worker) communicate() {
	if w.launch.config.Portable {
		w.requireSerial()
	}
	// A batch waits at its first cluster, so long ones gain only if each is a batch.
	if w.work+w.pendingWork-w.workBeforeCluster >= workWorthWaiting {
		w.attempt.queue.batch.Store(1)
	}
	w.awaitTurn()
}

// endBatch passes the turn on, or leaves that to the worker that has it.
func (w *worker) endBatch(end int64) {
	t := &w.attempt.turns
	t.mu.Lock()
	if !w.hasTurn && t.next != w.firstOfBatch && t.sums < mostSums {
		t.ended[w.firstOfBatch], t.sums, w.sums = endedBatch{end, w.sums}, t.sums+len(w.sums.terms), sumsPool.Get().(*sums)
		t.mu.Unlock()
		return
	}
	t.mu.Unlock()
	w.awaitTurn()
	for {
		t.mu.Lock()
		batch, hasEnded := t.ended[end]
		if !hasEnded {
			t.next = end
			t.changed.Broadcast()
			t.mu.Unlock()
			return
		}
		delete(t.ended, end)
		t.sums -= len(batch.sums.terms)
		t.mu.Unlock()
		batch.sums.apply()
		sumsPool.Put(batch.sums)
		end = batch.end
	}
}
