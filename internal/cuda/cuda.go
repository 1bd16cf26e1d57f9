// Package cuda runs kernels on a GPU, through a worker process that it finds or builds. It needs no cgo.
//
// A faulting kernel spoils CUDA for its whole process, so after a fault, a time-out or a cancelled launch
// the worker is ended, and the next launch starts another.
package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/kspec-go/kspec/internal/cuda/wire"
	"github.com/kspec-go/kspec/internal/device"
)

// ErrNoGPU is wrapped by the errors of Count and Open where there is no driver, or no such GPU.
var ErrNoGPU = errors.New("no CUDA GPU")

var errClosed = errors.New("the device is closed")

// Count returns the number of GPUs, or an error that says why there is none.
// It starts the driver in this process, which takes a while: to use a GPU if there is one, just call Open.
func Count() (int, error) { return countGPUs() }

// Open returns a GPU, which is also a Timer. It builds the worker if it finds none.
// It returns while the worker is still making its CUDA context, so it pays to open first and prepare launches after.
func Open(ctx context.Context, ordinal int) (device.Device, error) {
	path := FindWorker()
	if path == "" {
		err := requireGPU(ordinal)
		if err == nil {
			path, err = BuildWorker(ctx, "")
		}
		if err != nil {
			return nil, err
		}
	}
	g, err := open(ctx, path, ordinal)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), requireGPU(ordinal), err)
	}
	return g, nil
}

func requireGPU(ordinal int) error {
	count, err := Count()
	if err == nil && (ordinal < 0 || ordinal >= count) {
		return fmt.Errorf("%w numbered %d: this machine has cuda:0 to cuda:%d", ErrNoGPU, ordinal, count-1)
	}
	return err
}

type gpu struct {
	info    device.Info
	hello   wire.Hello
	path    string
	ordinal int
	memory  *sharedMemory
	jobs    chan *job
	// life ends at Close, and with it the request in flight.
	life context.Context
	end  context.CancelCauseFunc

	// turn is a lock that a context can stop waiting for. It guards what follows.
	turn     chan struct{}
	worker   *process // nil between a fault and the next request
	sessions int
}

func open(ctx context.Context, path string, ordinal int) (*gpu, error) {
	file, err := anonymousFile("tensors", false)
	if err != nil {
		return nil, err
	}
	worker, err := startProcess(ctx, path, ordinal, file)
	if err != nil {
		file.Close()
		return nil, err
	}
	hello := worker.hello
	g := &gpu{hello: hello, path: path, ordinal: ordinal, worker: worker, turn: make(chan struct{}, 1), info: device.Info{
		ID: fmt.Sprint("cuda:", ordinal), Model: hello.Model, Driver: fmt.Sprintf("%d.%d", hello.Driver/1000, hello.Driver%1000/10),
		Arch: hello.Arch, SMs: hello.SMs, SharedPerBlock: hello.SharedPerBlock, Memory: hello.Memory,
	}}
	g.memory, g.jobs = &sharedMemory{file: file}, make(chan *job)
	g.life, g.end = context.WithCancelCause(context.Background())
	if err := g.memory.reserve(hello.Memory); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	go g.dispatch()
	return g, nil
}

func (g *gpu) Info() device.Info { return g.info }

func (g *gpu) Close() error {
	g.end(errClosed)
	g.turn <- struct{}{}
	defer func() { <-g.turn }()
	g.retire()
	g.memory.close()
	return nil
}

func (g *gpu) Run(ctx context.Context, launch *device.Launch) (*device.Outcome, error) {
	outcome := &device.Outcome{}
	b, err := newBatch(g.info, []Subject{{Launches: []*device.Launch{launch}}})
	if err == nil {
		outcome.Printed, err = g.launch(ctx, b)
	}
	if fault, ok := errors.AsType[*FaultError](err); ok {
		printed := outcome.Printed
		outcome = launch.EndedBy(fault.Finding)
		outcome.Printed = printed
	} else if err != nil {
		return nil, err
	}
	return outcome, nil
}

// exclusively gives work the worker, and a context that also ends at Close.
func (g *gpu) exclusively(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(g.life, func() { cancel(errClosed) })()
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
	}
	if err := cmp.Or(context.Cause(ctx), context.Cause(g.life)); err != nil {
		return err
	}
	return work(ctx)
}

// revive starts a worker if none is alive.
func (g *gpu) revive(ctx context.Context) (err error) {
	if g.worker == nil || !g.worker.alive() {
		g.retire()
		g.worker, err = startProcess(ctx, g.path, g.ordinal, g.memory.file)
	}
	return err
}

// call makes one request.
func (g *gpu) call(ctx context.Context, b *batch, request *wire.Request) (wire.Reply, error) {
	g.worker.send(request)
	reply, _, err := g.await(ctx, b, true)
	return reply, err
}

// await takes the next answer, and retires a worker that its request spoils. A fault of the kernel is a *FaultError.
// What the worker has printed belongs to the last request that it runs.
func (g *gpu) await(ctx context.Context, b *batch, isLast bool) (reply wire.Reply, printed string, err error) {
	if reply, err = g.worker.await(ctx, b.timeout); err != nil {
		g.retire()
		return reply, "", err
	}
	var complaints string
	spoilt := reply.Failure != nil && spoils(reply.Failure)
	if isLast || spoilt {
		printed, complaints = drain(g.worker.stdout), drain(g.worker.stderr)
	}
	if reply.Failure == nil {
		return reply, printed, nil
	}
	if spoilt {
		g.retire()
	}
	return reply, printed, blaming(reply.Subject, explain(g.info, b.blame(reply.Subject), reply.Failure, complaints))
}

func (g *gpu) retire() {
	if g.worker != nil {
		g.worker.stop()
		g.worker = nil
	}
}
