package device

import (
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Dim3 is an extent in x, y and z.
type Dim3 [3]int64

// Count is the product of the extents.
func (d Dim3) Count() int64 { return d[0] * d[1] * d[2] }

// Launch is one run of one kernel.
type Launch struct {
	Module      *ptx.Module
	Entry       *ptx.Function
	Grid, Block Dim3
	// Cluster is zero to take the kernel's own cluster size, or none.
	Cluster Dim3
	// Shared is the dynamic shared memory in bytes. Devices opt in to more than 48 KiB themselves.
	Shared      int64
	Cooperative bool
	// Args has one element for each of the entry's parameters, of exactly its size.
	Args    []Arg
	Buffers []*Buffer
	// Symbols has the first bytes of some of the module's variables, as the host would have copied them there.
	Symbols map[*ptx.Variable][]byte
	// Timeout bounds the run by the clock. Zero means DefaultTimeout.
	Timeout time.Duration
	// Emulation is ignored by GPUs, but for Tolerate.
	Emulation Emulation
}

// DefaultTimeout bounds a launch that sets no Timeout.
const DefaultTimeout = time.Minute

// Arg is the value of a parameter.
type Arg struct {
	// Bytes is little-endian. The device writes the addresses of Pointers over a copy of it.
	Bytes    []byte
	Pointers []Pointer
}

// Emulation holds what only the emulator can do.
type Emulation struct {
	// Blocks lists, in ascending order, the linear indices of the blocks to run, each with the rest
	// of its cluster. Nil runs all. A sample of blocks that communicate gives ErrNoSample.
	Blocks []int64
	// MaxWork bounds Outcome.Work; past it the error wraps ErrWorkLimit. Zero sets no bound.
	MaxWork int64
	// Cover asks for Outcome.Coverage.
	Cover bool
	// Scout asks for Outcome.Sketch in place of a run. It needs a MaxWork, which counts its steps.
	Scout Scouting
	// Count asks for Outcome.Counts.
	Count bool
	// Unchecked turns off the search for races and uninitialised values, to measure its cost.
	Unchecked bool
	// Tolerate picks the faults that are only to warn, by their Kind, File and Line. Each is reported once, and the
	// launch goes on as hardware would, so that other faults still show. Several goroutines may call it at once.
	Tolerate func(result.Finding) bool
}

// Tolerates reports whether a fault is only to warn.
func (e Emulation) Tolerates(f result.Finding) bool { return e.Tolerate != nil && e.Tolerate(f) }

// EndedBy is the outcome of a launch that a fault ended, or kept from starting.
func (l *Launch) EndedBy(fault result.Finding) *Outcome {
	fault.Warning = l.Emulation.Tolerates(fault)
	return &Outcome{Findings: []result.Finding{fault}, CutShort: fault.Warning}
}
