package cuda

import (
	"context"
	"errors"
	"time"

	"github.com/kspec-go/kspec/internal/cuda/wire"
	"github.com/kspec-go/kspec/internal/device"
)

// Timer is what a GPU can do beyond device.Device.
type Timer interface {
	// Prepare uploads the subjects' buffers and runs each subject once. A kernel's fault is a *FaultError, here and in Sample.
	Prepare(ctx context.Context, subjects []Subject) (*Timing, error)
}

// Subject is one thing to time: launches that run in order, or else a device-to-device copy of CopyBytes.
// Launches that hold the same *device.Buffer use the same memory, and nothing is reset between samples.
type Subject struct {
	Launches  []*device.Launch
	CopyBytes int64
}

// Cache is the state of L2 at the start of a sample.
type Cache uint8

// The states of the cache.
const (
	Cold Cache = iota // overwritten with other data
	Hot               // as the subject itself leaves it
)

// Timing is subjects that lie ready on a GPU. The device can run other launches meanwhile, but a fault in one ends the timing.
type Timing struct {
	gpu     *gpu
	worker  *process
	session int
	batch   *batch
}

var errTimingLost = errors.New("the timing was closed, or lost with the CUDA worker that held it")

func (g *gpu) Prepare(ctx context.Context, subjects []Subject) (*Timing, error) {
	if len(subjects) == 0 {
		return nil, errors.New("there is nothing to time")
	}
	b, err := newBatch(g.info, subjects)
	if err != nil {
		return nil, err
	}
	t := &Timing{gpu: g, batch: b}
	err = g.exclusively(ctx, func(ctx context.Context) error {
		if err := g.upload(ctx, b); err != nil {
			return err
		}
		g.sessions++
		t.worker, t.session = g.worker, g.sessions
		if _, _, err := g.call(ctx, b, b.request(wire.Prepare, t.session)); err != nil {
			return err
		}
		return trim(g.worker.memory)
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Sample times the subjects in turn, count times over, and returns the samples of each.
func (t *Timing) Sample(ctx context.Context, count int, cache Cache) ([][]time.Duration, error) {
	samples := make([][]time.Duration, len(t.batch.subjects))
	err := t.use(ctx, func(ctx context.Context) error {
		reply, _, err := t.gpu.call(ctx, t.batch, &wire.Request{Verb: wire.Sample, Session: t.session, Count: count, Hot: cache == Hot})
		for i, row := range reply.Nanoseconds {
			for _, nanoseconds := range row {
				samples[i] = append(samples[i], time.Duration(nanoseconds))
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return samples, nil
}

// Download updates the launches' buffers from the GPU, so that results can be checked after timing.
func (t *Timing) Download(ctx context.Context) error {
	return t.use(ctx, func(ctx context.Context) error {
		if err := t.batch.reserve(t.worker.memory); err != nil {
			return err
		}
		if _, _, err := t.gpu.call(ctx, t.batch, &wire.Request{Verb: wire.Download, Session: t.session, Buffers: t.batch.spans}); err != nil {
			return err
		}
		return t.batch.read(t.worker.memory)
	})
}

// Close frees the subjects' memory on the GPU.
func (t *Timing) Close() error {
	err := t.use(context.Background(), func(ctx context.Context) error {
		t.worker = nil
		_, _, err := t.gpu.call(ctx, t.batch, &wire.Request{Verb: wire.Release, Session: t.session})
		return err
	})
	if errors.Is(err, errTimingLost) || errors.Is(err, errClosed) {
		return nil
	}
	return err
}

func (t *Timing) use(ctx context.Context, work func(context.Context) error) error {
	return t.gpu.exclusively(ctx, func(ctx context.Context) error {
		if t.worker == nil || t.worker != t.gpu.worker {
			return errTimingLost
		}
		return work(ctx)
	})
}
