// Package run is the one loop over cases and devices, for the command line, notebooks and specs.
//
// List finds the cases of some paths, and OpenDevices the devices of a list. Checks and Benchmarks then leave a result
// for every case on every device, whatever stops them.
package run

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/kspec-go/kspec/internal/judge"
)

// Progress is told how far a run has come, from 0 to 1. It is called on the goroutine that started the run.
type Progress func(done float64, label string)

func (p Progress) show(done float64, label string) {
	if p != nil {
		p(done, label)
	}
}

// gracePeriod is how long an interrupted run waits for the engine to hand over what it has found.
// The engine does not look up while it makes or compares a large tensor, and is then left to end by itself.
const gracePeriod = 250 * time.Millisecond

// afterGrace returns a channel that closes one gracePeriod after ctx ends.
func afterGrace(ctx context.Context) (expired <-chan struct{}, release func() bool) {
	closed := make(chan struct{})
	return closed, context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, func() { close(closed) }) })
}

// outcome is what a call of the engine gave.
type outcome[T any] struct {
	value T
	err   error
}

// attempt makes an error of a panic, which would otherwise cost a run its reports and a notebook its state.
func attempt[T any](ctx context.Context, work func() (T, error)) (o outcome[T]) {
	defer func() {
		if cause := recover(); cause != nil {
			o.err = fmt.Errorf("a panic ended it: %v\n%s", cause, debug.Stack())
		}
	}()
	if o.err = judge.Interruption(ctx); o.err == nil {
		o.value, o.err = work()
	}
	return o
}

// Await calls the engine, and returns soon after an interrupt even if that does not.
func Await[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	if err := judge.Interruption(ctx); err != nil {
		return none, err
	}
	expired, release := afterGrace(ctx)
	defer release()
	done := make(chan outcome[T], 1)
	go func() { done <- attempt(ctx, work) }()
	select {
	case o := <-done:
		return o.value, o.err
	case <-expired:
		return none, judge.Interruption(ctx)
	}
}
