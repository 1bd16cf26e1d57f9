package emu

import "iter"

// coroutine lets a worker pause in the middle of a step, and go on later on any core.
type coroutine struct {
	next  func() (workerState, bool)
	stop  func()
	yield func(workerState) bool
}

// resume runs the worker until it pauses.
func (w *worker) resume() workerState {
	if !w.launch.program.Communicates {
		return w.runGuarded()
	}
	c := &w.coroutine
	if c.next == nil {
		c.next, c.stop = iter.Pull(func(yield func(workerState) bool) {
			for c.yield = yield; yield(w.runGuarded()); {
			}
		})
	}
	state, _ := c.next()
	return state
}

func (w *worker) pause(why workerState) {
	if !w.coroutine.yield(why) {
		panic(halt{})
	}
}

// dismiss halts the worker if it has paused within a batch, and ends it.
func (w *worker) dismiss() {
	if w.coroutine.stop != nil {
		w.coroutine.stop()
	}
	for _, reads := range w.frozen {
		reads.flush()
	}
}
