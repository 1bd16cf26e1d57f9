//go:build cuda

package worker

// #include <cuda.h>
import "C"

import (
	_ "embed"
	"errors"
	"math"
	"sync/atomic"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/kspec-go/kspec/internal/cuda/wire"
)

//go:embed gate.ptx
var gatePTX string

// scrubFactor is how many times the size of L2 is written to empty it. Once is not sure to, as L2 is no plain LRU cache.
const scrubFactor = 4

// stopwatch times work between two events. A gate kernel holds the stream until all of it is queued,
// so that the host's latency is no part of a sample.
type stopwatch struct {
	gate       *kernel
	open       *atomic.Uint32 // in host memory that the GPU reads
	start, end cu.Event
	scrub      region
}

func newStopwatch(device cu.Device) (w *stopwatch, err error) {
	w = &stopwatch{}
	cache, err := device.Attribute(cu.L2CacheSize)
	if err != nil {
		return nil, err
	}
	w.scrub.size = scrubFactor * int64(cache)
	if w.scrub.start, err = cu.MemAlloc(w.scrub.size); err != nil {
		return nil, at(wire.Allocating, err)
	}
	if w.start, err = cu.MakeEvent(cu.DefaultEvent); err != nil {
		return nil, err
	}
	if w.end, err = cu.MakeEvent(cu.DefaultEvent); err != nil {
		return nil, err
	}
	return w, w.makeGate()
}

func (w *stopwatch) makeGate() error {
	var host unsafe.Pointer
	var open C.CUdeviceptr
	if err := check(C.cuMemHostAlloc(&host, 4, C.CU_MEMHOSTALLOC_DEVICEMAP)); err != nil {
		return err
	}
	if err := check(C.cuMemHostGetDevicePointer(&open, host, 0)); err != nil {
		return err
	}
	w.open = (*atomic.Uint32)(host)
	module, err := load(gatePTX)
	if err != nil {
		return err
	}
	one, address := [3]int64{1, 1, 1}, wire.Arg{Bytes: make([]byte, 8), Pointers: []wire.Pointer{{}}}
	w.gate, err = newKernel(module, &wire.Launch{Entry: "gate", Grid: one, Block: one, Args: []wire.Arg{address}}, []cu.DevicePtr{cu.DevicePtr(open)})
	return err
}

func (w *stopwatch) flush() error {
	return cu.MemsetD8Async(w.scrub.start, 0, w.scrub.size, cu.NoStream)
}

// queue must be given work that has run before: loading a kernel waits for the stream, and so for the gate.
func (w *stopwatch) queue(work func() error) error {
	w.open.Store(0)
	defer w.open.Store(1)
	return errors.Join(w.gate.queue(), w.start.Record(cu.NoStream), work(), w.end.Record(cu.NoStream))
}

func (w *stopwatch) nanoseconds() (int64, error) {
	milliseconds, err := w.start.Elapsed(w.end)
	return int64(math.Round(milliseconds * 1e6)), err
}
