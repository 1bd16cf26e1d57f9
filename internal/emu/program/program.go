// Package program decodes a PTX kernel, once, into the steps that the emulator runs.
//
// Decode inlines every call, lowers instructions to steps over 32-bit registers, lays the code out so that
// the lanes furthest behind are always at the lowest step, works out what the checks need to know,
// packs the registers, and batches runs of arithmetic.
package program

import (
	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Program is a decoded kernel. Running it does not change it.
type Program struct {
	Steps []Step
	// Registers is the size of a warp's register file.
	Registers int
	// Presets are the registers that hold constants, arguments and coordinates. They come first, in order.
	Presets []Preset
	// Unset are the registers that some path reads before it writes them.
	Unset []UnsetRegister
	// Shared starts with ReservedShared, and ends with the dynamic shared memory if HasDynamicShared.
	Shared           memory.SharedLayout
	HasDynamicShared bool
	// IsTriton is as in the module. Only the compiler, and not the kernel's author, then uses shared memory.
	IsTriton bool
	// Locals are indexed as in their addresses.
	Locals []Local
	Races  race.Kernel
	Loops  []*Loop
	// Conditions are the comparisons and branches whose outcomes are covered.
	Conditions []Condition
	// Lines are the source lines that have code, and StepLines indexes those of each step. Only Options.Cover sets them.
	Lines     []ptx.Position
	StepLines [][]int
	// Communicates is true if it may use an atomic or a flag in global memory.
	Communicates bool
	// AsksActiveMask is true if it has an ActiveMask step.
	AsksActiveMask bool
}

// IsConstant reports whether a register has one value in all lanes of all launches.
func (p *Program) IsConstant(r Reg) bool {
	index := int(r - firstFree)
	return r == Zero || index >= 0 && index < len(p.Presets) && p.Presets[index].IsConstant()
}

// Reg is a 32-bit register of every lane. Narrower values are zero-extended, and true is all ones.
type Reg int32

// Zero always reads 0, and what is written to Trash is never read.
const (
	Zero  Reg = 0
	Trash Reg = 1

	firstFree = 2
)

// Value is an operand. Unless it has 64 bits, Hi is Zero in a source and Trash in a destination.
type Value struct{ Lo, Hi Reg }

// Preset is a register that is filled before the kernel starts.
type Preset struct {
	Reg Reg
	Source
}

// Source is what fills a preset: the first of these that is set, or else Bits.
type Source struct {
	Special string
	// Size bytes at Offset of the argument Param.
	Size, Param, Offset int
	// The address of byte Offset of a variable in global memory: its upper half if High.
	Variable *ptx.Variable
	High     bool

	Bits uint32
	// shared is as in Access, where Bits is an address.
	shared int
}

// IsConstant reports whether it is Bits in every launch.
func (s Source) IsConstant() bool { return s == Source{Bits: s.Bits, shared: s.shared} }

// UnsetRegister is a register that may be read before it is written, with a place where it is read.
type UnsetRegister struct {
	Reg Reg
	At  ptx.Position
}

// Condition is a comparison or a branch.
type Condition struct {
	ptx.Position
	OfArguments bool
}

// Op says what a step does. The comments give its destinations and sources.
type Op uint8

// The operations.
const (
	Arith         Op = iota // as Step.Arith says
	Batch                   // Step.Batch
	Branch                  // to Step.Target
	Exit                    //
	Trap                    //
	TooDeep                 // a recursive call that was not inlined, which is refused too
	Refused                 // an instruction that the emulator lacks
	Load                    // parts <- address
	Store                   // <- address, parts
	Atomic                  // old <- address, operand, replacement
	AsyncCopy               // <- shared address, global address, bytes to read
	BulkCopy                // <- as BulkTo and the constants after it say
	AsyncCommit             // in Step.Queue
	AsyncWait               // <- groups that may stay pending
	ProxyFence              // of Step.Proxy
	AcquireMap              // <- address of a tensor map
	Fence                   //
	Barrier                 // reduction <- name, thread count or Zero, predicate
	ClusterArrive           //
	ClusterWait             //
	Collective              // value, predicate <- member mask, a, b, c
	ActiveMask              // mask <-
	Mbarrier                // state or predicate <- address, count or state
	MatrixOp                // as Step.Matrix says
	Clock                   // ticks <-
	Printf                  // <- format, arguments
	Assert                  // <- condition's text
	Observe                 // <- predicate, left, right
)

// Step is one operation of a warp.
type Step struct {
	Op      Op
	Variant Variant
	// Queue is also set on an Mbarrier arrival that comes once the thread's copies have ended.
	Queue race.Queue
	Proxy race.Proxy
	// Guard is Zero, or the predicate that must be true (false if Negated).
	Negated bool
	Guard   Reg
	// Weight is the number of PTX instructions that the step stands for.
	Weight int32
	// Condition indexes Program.Conditions, for Observe and guarded Branch steps.
	Condition int32
	Target    int
	// Loop is set on a branch that starts the next iteration.
	Loop           *Loop
	Dests, Sources []Value
	// Arith is also what an Atomic or a reducing Collective combines values with.
	Arith  *arith.Op
	Batch  *Batched
	Access *Access
	Matrix *Matrix
	Bulk   *Bulk
	// Order is that of a Fence, ClusterArrive or Mbarrier.
	Order race.Order
	// Refusal is the error of a Refused or TooDeep step.
	Refusal error
	// Aligned marks a barrier that all threads must reach at the same instruction.
	Aligned bool
	// AnyNaN marks arithmetic whose readers cannot tell one NaN from another.
	AnyNaN bool
	// Lifetime is how many of the next steps may read its results. It goes past the end of the block if a later one may.
	Lifetime int
	At       ptx.Position
	// Instruction is the PTX that the step came from.
	Instruction *ptx.Instruction
}

// Batched is a run of arithmetic steps, which machine code computes as one.
type Batched struct {
	Steps []Step
	// Reads has a bit for each register whose earlier value the steps read, and Writes for each that they write.
	Reads, Writes []uint64
}

// Variant tells apart the forms of one Op.
type Variant uint8

// The variants of Collective, Barrier, Mbarrier and Atomic.
const (
	_ Variant = iota
	ShuffleUp
	ShuffleDown
	ShuffleXor
	ShuffleIndex
	VoteAll
	VoteAny
	VoteUniform
	VoteBallot
	MatchAny
	MatchAll
	Reduce
	Elect
	SyncWarp

	BarrierSync
	BarrierArrive
	BarrierCount
	BarrierAnd
	BarrierOr

	MbarrierInit
	MbarrierInvalidate
	MbarrierArrive
	MbarrierArriveDrop
	MbarrierExpect
	MbarrierComplete
	MbarrierTest
	MbarrierTestParity

	Exchange
	CompareAndSwap
)

// Access describes the memory operand of a step.
type Access struct {
	Space  ptx.Space
	Offset int64
	// Size is the bytes that each lane moves, and PartSize the bytes in each of its registers.
	Size, PartSize int
	race.Order
	race.Use
	Site *race.Site
	// Shared is the number, from 1, of the shared variable that the address is known to derive from, or else 0.
	Shared int
	// From is the source of a copy. The other accesses of a BulkCopy follow in the same way.
	From *Access
}

// MayBeGlobal reports whether it can reach global memory.
func (a *Access) MayBeGlobal() bool { return a.Space == ptx.Global || a.Space == ptx.Generic }

// Loop is a cycle in the control flow. It holds the steps from Start up to End.
type Loop struct {
	Start, End int
	// Index is its place in Program.Loops, where the Nested loops inside it follow it.
	Index, Nested int
	// Deciding are the registers on which leaving the loop depends. If they repeat, it never ends,
	// unless ReadsMemory and memory changes, or CrossLane and only part of the warp is in it, or Opaque.
	Deciding                       []Reg
	ReadsMemory, CrossLane, Opaque bool
	// Polls is true if the loop waits for another thread.
	Polls bool
	At    ptx.Position
}

// Caller is the kernel's line that led to a step of a function that was inlined, or else zero.
func (s *Step) Caller() ptx.Position {
	if s.Instruction == nil {
		return ptx.Position{}
	}
	return s.Instruction.Caller(s.At)
}

// HasEffects reports whether the step does more than give its own thread values.
func (s *Step) HasEffects() bool {
	switch s.Op {
	case Arith, Batch, Branch, Load, Observe, Clock, ActiveMask, Fence, ProxyFence, AcquireMap, TooDeep:
		return false
	}
	// The maths library keeps scratch values in local memory.
	return s.Op != Store || s.Access.Space != ptx.Local
}

// EachSource calls visit with the place of each register that the step reads, its guard included.
func (s *Step) EachSource(visit func(*Reg)) {
	if s.Guard != Zero {
		visit(&s.Guard)
	}
	eachRegister(s.Sources, visit)
}

// EachDest calls visit with the place of each register that the step writes.
func (s *Step) EachDest(visit func(*Reg)) {
	eachRegister(s.Dests, visit)
	if s.Batch != nil {
		for i := range s.Batch.Steps {
			s.Batch.Steps[i].EachDest(visit)
		}
	}
}

func eachRegister(values []Value, visit func(*Reg)) {
	for i := range values {
		if values[i].Lo > Trash {
			visit(&values[i].Lo)
		}
		if values[i].Hi > Trash {
			visit(&values[i].Hi)
		}
	}
}
