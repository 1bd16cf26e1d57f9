package emu

import (
	"slices"
	"sync"
	"sync/atomic"
)

// workerState says why a worker has paused, unless it is running.
type workerState uint8

const (
	running workerState = iota
	wantsTurn
	// A worker has just passed the turn on if it hasOwnWork or spins. One that spins will want it again at once.
	hasOwnWork
	spins
	batchEnded
	halted
)

const (
	// workPerCore is about the least that is worth another.
	workPerCore = 1 << 14
	// aheadPerCore bounds the workers that wait for their first turn.
	aheadPerCore = 4
	// readyWorthACore is how many workers must be ready for a core to be started at once. Others soon take up fewer.
	readyWorthACore = 2
)

// scheduler runs the workers of an attempt on cores, each of which is a goroutine. A core never waits: if its worker
// must, it takes another, and if there is none it ends. It prefers the one that has the turn, since all may wait for that.
type scheduler struct {
	attempt *attempt
	// mostCores is 1 for a serial attempt.
	mostCores int
	running   sync.WaitGroup
	// Until it hasRecruited a second core, pages need no locks.
	hasRecruited atomic.Bool

	mu sync.Mutex
	// cores counts those that have started, of which some are still arriving for their first worker.
	cores, arriving int
	rota            rota
	// ready workers have work that needs no turn, and spare ones have no batch.
	ready, spare []*worker
	// interleaves is set once a cluster has wanted a second turn, and tells once a worker has logged anything or halted.
	interleaves, tells bool
	// isOver is set if no worker is to run again.
	isOver bool
}

// run returns once no worker has anything left to do.
func (s *scheduler) run() {
	s.spare = append(s.spare, s.attempt.newWorker())
	s.addCore()
	if s.attempt.launch.program.Communicates {
		// A coroutine cannot leave a goroutine that is locked to its thread, as the caller's may be.
		s.running.Go(s.runCore)
	} else {
		s.runCore()
	}
	s.running.Wait()
	for _, w := range s.attempt.workers {
		w.dismiss()
	}
	if q := &s.attempt.queue; q.isComplete() && (q.taken != q.count || len(s.spare) != len(s.attempt.workers)) {
		panic("the scheduler left clusters unfinished")
	}
}

// needsSerial reports whether what the workers have to tell could depend on the host's timing.
// Their logs can be merged only if the clusters would have run one after the other.
func (s *scheduler) needsSerial() bool { return s.interleaves && s.tells && !s.attempt.launch.serial }

func (s *scheduler) addCore() {
	s.cores++
	s.arriving++
	s.attempt.launch.module.context.host.busy.Add(1)
}

// recruit starts as many more cores as the work that is left is worth, if other launches leave them free.
func (s *scheduler) recruit() {
	if s.hasFreeCore() {
		s.mu.Lock()
		defer s.mu.Unlock()
		// One more may find that the turn has come to a worker that waits.
		s.recruitFor(len(s.ready) + s.startable() + min(len(s.rota.ring), 1))
	}
}

func (s *scheduler) hasFreeCore() bool {
	return s.attempt.launch.module.context.host.busy.Load() < int64(s.mostCores)
}

func (s *scheduler) recruitFor(tasks int) {
	q := &s.attempt.queue
	unfinished := q.count - q.taken + int64(max(len(s.rota.ring), s.cores))
	workLeft := float64(s.attempt.work.Load()) / float64(q.taken) * float64(unfinished)
	for s.arriving < tasks && float64(s.cores*workPerCore) <= workLeft && s.hasFreeCore() {
		s.hasRecruited.Store(true)
		s.addCore()
		s.running.Go(s.runCore)
	}
}

// startable counts the batches that may start now.
func (s *scheduler) startable() int {
	waiting := len(s.attempt.workers) - len(s.spare) - len(s.rota.ring)
	return int(min(s.attempt.queue.batchesLeft(), int64(aheadPerCore*s.mostCores-waiting)))
}

func (s *scheduler) runCore() {
	for w := s.next(nil, running); w != nil; {
		w = s.next(w, w.resume())
	}
}

// next takes a core's worker back, if it has one, and returns the one that it is to run.
func (s *scheduler) next(last *worker, state workerState) *worker {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last != nil {
		s.takeBack(last, state)
	} else {
		s.arriving--
	}
	w := s.choose(last, state)
	if w == nil {
		s.cores--
		s.attempt.launch.module.context.host.busy.Add(-1)
		return nil
	}
	if w.state == hasOwnWork || w.state == spins {
		at := slices.Index(s.ready, w)
		s.ready = slices.Delete(s.ready, at, at+1)
	}
	w.state = running
	s.recruitFor(len(s.ready) - readyWorthACore + 1)
	return w
}

func (s *scheduler) takeBack(w *worker, state workerState) {
	w.state = state
	switch state {
	case wantsTurn:
		s.interleaves = s.interleaves || w.turn.wasPassed
	case hasOwnWork, spins:
		s.rota.notePass()
		s.ready = append(s.ready, w)
	case batchEnded:
		s.spare = append(s.spare, w)
	}
	if state >= batchEnded && s.attempt.launch.program.Communicates {
		s.rota.noteEnd(w)
	}
	s.tells = s.tells || state == halted || len(w.log.entries) != 0
	if s.needsSerial() {
		s.attempt.queue.stopAt(0)
	}
	s.isOver = s.isOver || !s.attempt.queue.needs(0) || state == halted && s.attempt.launch.serial
}

func (s *scheduler) choose(last *worker, state workerState) *worker {
	holder := s.rota.holder()
	// With only one core a cluster runs until it needs the turn. Any other way has the same results, or goes back to this one.
	switch {
	case s.isOver:
		return nil
	case state == spins || state == hasOwnWork && !s.hasRecruited.Load():
		return last
	case holder != nil && holder.state != running:
		return holder
	case state == hasOwnWork:
		return last
	case len(s.ready) != 0:
		return s.ready[0]
	case s.startable() > 0:
		return s.startBatch()
	}
	return nil
}

func (s *scheduler) startBatch() *worker {
	var w *worker
	if last := len(s.spare) - 1; last >= 0 {
		w, s.spare = s.spare[last], s.spare[:last]
	} else {
		w = s.attempt.newWorker()
	}
	w.first, w.end = s.attempt.queue.take()
	if s.attempt.launch.program.Communicates {
		s.rota.noteStart(w)
	}
	return w
}
