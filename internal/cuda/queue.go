package cuda

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kspec-go/kspec/internal/cuda/wire"
)

// Launches that wait at the same time go to the worker together, so that it runs one after the other without a pause.

var (
	// errPostponed is for a launch that did not run to its end, because the worker was ended for another.
	errPostponed = errors.New("the launch must be sent again")
	errCompiling = fmt.Errorf("%w once its PTX is compiled", errPostponed)
)

// compilePause is short beside the time that the driver takes to compile a kernel.
const compilePause = 5 * time.Millisecond

// job is one launch on its way to the worker.
type job struct {
	ctx     context.Context
	batch   *batch
	request *wire.Request
	printed string
	done    chan error
}

// launch runs a batch of one launch, and leaves the results in its buffers.
func (g *gpu) launch(ctx context.Context, b *batch) (printed string, err error) {
	w, err := g.memory.lend(b.size)
	if err != nil {
		return "", err
	}
	defer g.memory.takeBack(w)
	j := &job{ctx: ctx, batch: b, request: b.request(wire.Run, 0, w), done: make(chan error, 1)}
	for err = errPostponed; errors.Is(err, errPostponed); {
		b.write(w)
		if err = g.submit(j); errors.Is(err, errCompiling) {
			time.Sleep(compilePause)
		}
	}
	if err == nil {
		b.read(w)
	}
	return j.printed, err
}

func (g *gpu) submit(j *job) error {
	switch {
	case j.ctx.Err() != nil:
		return context.Cause(j.ctx)
	case g.life.Err() != nil:
		return errClosed
	case j.batch.prints:
		// All launches print to one file, so this one goes alone.
		g.runGroup([]*job{j})
		return <-j.done
	}
	select {
	case g.jobs <- j:
		return <-j.done
	case <-j.ctx.Done():
	case <-g.life.Done():
	}
	return errPostponed
}

// dispatch runs the jobs as they come, until Close.
func (g *gpu) dispatch() {
	for {
		select {
		case <-g.life.Done():
			return
		case first := <-g.jobs:
			g.runGroup(g.withWaiting(first))
		}
	}
}

func (g *gpu) withWaiting(first *job) []*job {
	for group := []*job{first}; ; {
		select {
		case j := <-g.jobs:
			group = append(group, j)
		default:
			return group
		}
	}
}

// runGroup answers every job. One that is called off ends the worker, as one that faults does.
func (g *gpu) runGroup(group []*job) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	requests, disarm := make([]*wire.Request, len(group)), make([]func() bool, len(group))
	for i, j := range group {
		requests[i], disarm[i] = j.request, context.AfterFunc(j.ctx, cancel)
	}
	answered := 0
	answer := func(err error) {
		disarm[answered]()
		group[answered].done <- err
		answered++
	}
	err := g.exclusively(ctx, func(ctx context.Context) error {
		if err := g.revive(ctx); err != nil {
			return err
		}
		g.worker.send(requests...)
		for answered < len(group) && g.worker != nil {
			j := group[answered]
			reply, printed, err := g.await(ctx, j.batch, answered == len(group)-1)
			switch j.printed = printed; {
			case reply.Compiling:
				err = errCompiling
			case err != nil && ctx.Err() != nil:
				err = errPostponed
			}
			answer(err)
		}
		return errPostponed
	})
	if ctx.Err() != nil {
		err = errPostponed
	}
	for answered < len(group) {
		answer(err)
	}
}
