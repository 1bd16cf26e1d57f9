package device

import (
	"time"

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
	// Timeout bounds the run by the clock. Zero means DefaultTimeout.
	Timeout time.Duration
	// Emulation is ignored by GPUs.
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

// Pointer places the address of byte Offset of Buffers[Buffer] at byte At of an argument.
type Pointer struct {
	At, Buffer int
	Offset     int64
}

// Emulation holds what only the emulator can do.
type Emulation struct {
	// Blocks lists, in ascending order, the linear indices of the blocks to run, each with the rest
	// of its cluster. Nil runs all. A sample of blocks that communicate gives an UnsupportedError.
	Blocks []int64
	// MaxWork bounds Outcome.Work; past it the error wraps ErrTimeout. Zero sets no bound.
	MaxWork int64
	// Cover asks for Outcome.Coverage.
	Cover bool
	// Count asks for Outcome.Counts.
	Count bool
	// Unchecked turns off the search for races and uninitialised values, to measure its cost.
	Unchecked bool
}
