package cuda

import (
	"context"
	"errors"
	"time"

	"github.com/kspec-go/kspec/internal/cuda/wire"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/disk"
)

// Timer is what a GPU can do beyond device.Device.
type Timer interface {
	// Reserve waits until no other benchmark, in any process that shares kspec's cache, holds this GPU.
	Reserve(ctx context.Context) (release func(), err error)
	// Bandwidth is the most that the GPU's memory can move, in bytes a second.
	Bandwidth() int64
	// Prepare uploads the subjects' buffers and runs each subject once. A kernel's fault is a *FaultError, here and later.
	Prepare(ctx context.Context, subjects []Subject) (Timing, error)
}

// Timing is subjects that lie ready on a GPU. The device can run other launches meanwhile, but a fault in one ends the timing.
type Timing interface {
	// Sample times the subjects in shuffled turns, count times over, and returns the samples of each.
	Sample(ctx context.Context, count int, cache Cache) ([][]Sample, error)
	// Rerun runs a subject of one launch once more, in the memory and the module that were timed, but on the
	// contents of these buffers. It leaves the results in them.
	Rerun(ctx context.Context, subject int, buffers []*device.Buffer) error
	// Close frees the subjects' memory on the GPU.
	Close() error
}

// Subject is one thing to time: launches that run in order, or else a device-to-device copy of CopyBytes.
// Launches that hold the same *device.Buffer use the same memory. InOut and Scratch buffers are reset before each sample.
type Subject struct {
	Launches  []*device.Launch
	CopyBytes int64
}

// Sample is one timed run.
type Sample struct {
	Time time.Duration
	// Clock is the SMs' clock just after the run, as a share of the rated one.
	Clock float64
}

// Cache is the state of L2 at the start of a sample.
type Cache uint8

// The states of the cache.
const (
	Cold Cache = iota // overwritten with other data
	Hot               // as the subject itself leaves it
)

type timing struct {
	gpu     *gpu
	worker  *process
	session int
	batch   *batch
}

var errTimingLost = errors.New("the timing was closed, or lost with the CUDA worker that held it")

func (g *gpu) Reserve(ctx context.Context) (release func(), err error) {
	path, err := disk.CachePath("gpus", g.hello.Bus)
	if err != nil {
		return nil, err
	}
	return disk.Lock(ctx, path)
}

func (g *gpu) Bandwidth() int64 { return g.hello.Bandwidth }

func (g *gpu) Prepare(ctx context.Context, subjects []Subject) (Timing, error) {
	if len(subjects) == 0 {
		return nil, errors.New("there is nothing to time")
	}
	b, err := newBatch(g.info, subjects)
	if err != nil {
		return nil, err
	}
	w, err := g.memory.lend(b.size)
	if err != nil {
		return nil, err
	}
	defer g.memory.takeBack(w)
	b.write(w)
	t := &timing{gpu: g, batch: b}
	err = g.exclusively(ctx, func(ctx context.Context) error {
		if err := g.revive(ctx); err != nil {
			return err
		}
		g.sessions++
		t.worker, t.session = g.worker, g.sessions
		_, err := g.call(ctx, b, b.request(wire.Prepare, t.session, w))
		return err
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *timing) Sample(ctx context.Context, count int, state Cache) ([][]Sample, error) {
	samples := make([][]Sample, len(t.batch.subjects))
	err := t.use(ctx, func(ctx context.Context) error {
		reply, err := t.gpu.call(ctx, t.batch, &wire.Request{Verb: wire.Sample, Session: t.session, Count: count, Hot: state == Hot})
		for i, row := range reply.Samples {
			for _, r := range row {
				samples[i] = append(samples[i], Sample{time.Duration(r.Nanoseconds), float64(r.ClockKHz) / float64(max(t.gpu.hello.ClockKHz, 1))})
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return samples, nil
}

func (t *timing) Rerun(ctx context.Context, subject int, buffers []*device.Buffer) error {
	b, err := t.batch.substitute(subject, buffers)
	if err != nil {
		return err
	}
	w, err := t.gpu.memory.lend(b.size)
	if err != nil {
		return err
	}
	defer t.gpu.memory.takeBack(w)
	b.write(w)
	request := b.request(wire.Rerun, t.session, w)
	request.Subjects, request.Subject = nil, subject
	return t.use(ctx, func(ctx context.Context) error {
		if _, err := t.gpu.call(ctx, b, request); err != nil {
			return err
		}
		b.read(w)
		return nil
	})
}

func (t *timing) Close() error {
	err := t.use(context.Background(), func(ctx context.Context) error {
		t.worker = nil
		_, err := t.gpu.call(ctx, t.batch, &wire.Request{Verb: wire.Release, Session: t.session})
		return err
	})
	if errors.Is(err, errTimingLost) || errors.Is(err, errClosed) {
		return nil
	}
	return err
}

func (t *timing) use(ctx context.Context, work func(context.Context) error) error {
	return t.gpu.exclusively(ctx, func(ctx context.Context) error {
		if t.worker == nil || t.worker != t.gpu.worker {
			return errTimingLost
		}
		return work(ctx)
	})
}
