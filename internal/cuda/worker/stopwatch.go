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
	gate, pulse *kernel
	board       *board
	start, end  cu.Event
	scrub       region
}

// board is host memory that the GPU reaches: the gate reads open, and the pulse writes the rest.
type board struct {
	open                atomic.Uint32
	cycles, nanoseconds atomic.Int64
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
	return w, w.loadKernels()
}

func (w *stopwatch) loadKernels() error {
	var host unsafe.Pointer
	var mapped C.CUdeviceptr
	if err := check(C.cuMemHostAlloc(&host, C.size_t(unsafe.Sizeof(board{})), C.CU_MEMHOSTALLOC_DEVICEMAP)); err != nil { //nolint:gocritic // It sees the pointer check that cgo writes.
		return err
	}
	if err := check(C.cuMemHostGetDevicePointer(&mapped, host, 0)); err != nil {
		return err
	}
	w.board = (*board)(host)
	module, err := load(gatePTX)
	if err != nil {
		return err
	}
	onField := func(entry string, offset uintptr) (*kernel, error) {
		one, address := [3]int64{1, 1, 1}, wire.Arg{Bytes: make([]byte, 8), Pointers: []wire.Pointer{{Offset: int64(offset)}}}
		return newKernel(module, &wire.Launch{Entry: entry, Grid: one, Block: one, Args: []wire.Arg{address}}, []cu.DevicePtr{cu.DevicePtr(mapped)})
	}
	if w.gate, err = onField("gate", unsafe.Offsetof(w.board.open)); err != nil {
		return err
	}
	if w.pulse, err = onField("pulse", unsafe.Offsetof(w.board.cycles)); err != nil {
		return err
	}
	return w.pulse.queue()
}

// flush first releases the lines that kernels asked L2 to keep, as with evict_last, which no amount of writing evicts.
func (w *stopwatch) flush() error {
	_ = C.cuCtxResetPersistingL2Cache() // GPUs before sm_80 keep no such lines, and may refuse.
	return cu.MemsetD8Async(w.scrub.start, 0, w.scrub.size, cu.NoStream)
}

// queue must be given work that has run before: loading a kernel waits for the stream, and so for the gate.
func (w *stopwatch) queue(work func() error) error {
	w.board.open.Store(0)
	defer w.board.open.Store(1)
	return errors.Join(w.gate.queue(), w.start.Record(cu.NoStream), work(), w.end.Record(cu.NoStream), w.pulse.queue())
}

func (w *stopwatch) read() (wire.Reading, error) {
	milliseconds, err := w.start.Elapsed(w.end)
	return wire.Reading{
		Nanoseconds: int64(math.Round(milliseconds * 1e6)),
		ClockKHz:    1e6 * w.board.cycles.Load() / max(w.board.nanoseconds.Load(), 1),
	}, err
}
