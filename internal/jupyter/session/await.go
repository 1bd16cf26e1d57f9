package session

import (
	"fmt"
	"runtime/debug"
)

// await calls the engine, but returns at once on an interrupt. The engine does not look up while it makes or
// compares a large tensor, so it is left to end by itself. The work must reach the cell only through r.post.
func await[T any](r *run, work func() (T, error)) (none T, _ error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() { done <- o }()
		defer survive(&o.err)
		o.value, o.err = work()
	}()
	for {
		select {
		case task := <-r.posted:
			task()
		case <-r.ctx.Done():
			return none, r.ctx.Err()
		case o := <-done:
			if r.ctx.Err() != nil {
				return none, r.ctx.Err()
			}
			return o.value, o.err
		}
	}
}

// post has await do a task, unless the cell has been interrupted.
func (r *run) post(task func()) {
	select {
	case r.posted <- task:
	case <-r.ctx.Done():
	}
}

// survive, when deferred, makes an error of a panic, which would otherwise cost the notebook its state.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a fault in kspec itself: %v\n%s", cause, debug.Stack())
	}
}
