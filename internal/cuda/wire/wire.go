// Package wire is the protocol between kspec and its CUDA worker: gob values on two pipes, and tensors in shared memory.
//
// The worker sends a Hello, then answers each Request with Replies, of which the last has the phase Done.
// Its standard output and error carry only what kernels and the driver print.
package wire

import "fmt"

// Version must change with any type here, and with what the worker makes of one.
const Version = 4

// The file descriptors that the worker inherits.
const (
	RequestFD = 3 + iota
	ReplyFD
	MemoryFD
)

// Hello describes the worker and its GPU.
type Hello struct {
	Version int
	Model   string
	// Driver is 13000 for CUDA 13.0.
	Driver, Arch, SMs, SharedPerBlock int
	Memory                            int64
	// ClockKHz is the SMs' rated clock, and Bandwidth the most that memory can move, in bytes a second.
	ClockKHz  int
	Bandwidth int64
	// Bus is the GPU's PCI address, which is the same whatever ordinal a process knows it by.
	Bus     string
	Failure *Failure
}

// Verb is what a request asks for.
type Verb uint8

// The verbs. All but Run concern a timing session.
const (
	Run     Verb = iota // upload Buffers, run the first subject, download Buffers
	Prepare             // upload Buffers, load Subjects and run each once
	Sample              // time each subject Count times
	Rerun               // upload Buffers over the session's, run the subject numbered Subject, download Buffers
	Release             // free the session
)

// Request is one piece of work.
type Request struct {
	Verb     Verb
	Session  int
	Buffers  []Span
	Subjects []Subject
	Subject  int
	Count    int
	Hot      bool
}

// Span is the place of a buffer in the shared memory. A request's spans ascend, but for empty ones, which stand for buffers to leave alone.
type Span struct {
	Offset, Size int64
	// Pointers are written over the buffer each time that it is uploaded.
	Pointers []Pointer
}

// Subject is launches that run in order, or a copy of CopyBytes.
type Subject struct {
	Launches  []Launch
	CopyBytes int64
	// Restored lists the buffers that get their first contents back before each timed run.
	Restored []int
}

// Launch is one kernel with its arguments.
type Launch struct {
	PTX, Entry string
	// HasGlobals says that the kernel reaches global variables, which one launch must not leave to the next.
	HasGlobals bool
	// Cluster is zero for a kernel without clusters.
	Grid, Block, Cluster [3]int64
	Shared               int64
	Cooperative          bool
	Args                 []Arg
}

// Arg is a parameter's bytes, and the addresses to write over them.
type Arg struct {
	Bytes    []byte
	Pointers []Pointer
}

// Pointer places the address of byte Offset of the request's buffer number Buffer at byte At of an argument or a buffer.
type Pointer struct {
	At, Buffer int
	Offset     int64
	// Map, if set, is placed there instead, with that address.
	Map *TensorMap
}

// TensorMap has the other arguments of cuTensorMapEncodeTiled.
type TensorMap struct {
	Type, Interleave, Swizzle, L2Promotion, Fill uint32
	Rank                                         uint32
	Extents, Strides                             [5]uint64
	Box, ElementStrides                          [5]uint32
}

// Phase tells the client which clock applies, so that loading and copying never count against a kernel.
type Phase uint8

// The phases of a reply.
const (
	Done Phase = iota
	Running
	Ran
)

// Reply is news of a request.
type Reply struct {
	Phase Phase
	// Subject is the one that is Running.
	Subject int
	// Compiling answers a Run that must be sent again, since the driver is not done with its PTX. Others can run meanwhile.
	Compiling bool
	Failure   *Failure
	// Samples has those of each subject.
	Samples [][]Reading
}

// Reading is one sample, with the SMs' clock just after it.
type Reading struct{ Nanoseconds, ClockKHz int64 }

// Stage is the step that failed.
type Stage string

// The stages. Only Launching and Executing can be the kernel's fault.
const (
	Starting   Stage = "starting CUDA"
	Loading    Stage = "loading the PTX"
	Allocating Stage = "allocating GPU memory"
	Copying    Stage = "copying memory"
	Mapping    Stage = "encoding a tensor map"
	Launching  Stage = "launching the kernel"
	Executing  Stage = "running the kernel"
	Timing     Stage = "timing the kernel"
)

// Failure is an error of the driver, or of the worker if Code is 0.
type Failure struct {
	Stage Stage
	// Code is a CUresult, and Text its name and meaning.
	Code int
	Text string
	// Log is the driver's account of PTX that it refused.
	Log string
}

func (f *Failure) Error() string {
	if f.Log != "" {
		return fmt.Sprintf("%s: %s\n%s", f.Stage, f.Text, f.Log)
	}
	return fmt.Sprintf("%s: %s", f.Stage, f.Text)
}
