// Package native compiles the steps of a program to x86-64 code with AVX2.
//
// The code runs only the common case of a step, in which nothing is undefined, out of bounds or divergent.
// Otherwise it returns before it has changed anything, and package emu interprets that step. So it never makes a finding.
package native

import (
	"sync"
	"unsafe"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/native/lanewise"
	"github.com/kspec-go/kspec/internal/emu/native/x86"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

const (
	// CheckInEvery is the work after which a loop returns to the interpreter.
	CheckInEvery = 1 << 13
	// InspectEvery is how many iterations of a loop pass until the interpreter has one. It is a power of two.
	InspectEvery = 64
)

// Frame is the state of a warp that the code works on.
type Frame struct {
	Registers []simd.Vector
	// Tainted has a bit for each register with undefined bits.
	Tainted []uint64
	// These are indexed by step, condition, loop, access and local variable.
	Reached  []bool
	Outcomes []Outcomes
	Loops    []LoopState
	Windows  []Window
	Locals   []*memory.Page

	// Work adds up the steps' weights, and Version counts the stores.
	Work    int64
	Version uint64
	// Party is the warp as traces name it.
	Party race.Party
	// IdleLoop is the index of a loop that is left to the interpreter, or -1.
	IdleLoop int32
	// Orders is true if a shuffle would pass on knowledge of what has happened, which only the interpreter does.
	Orders bool

	entry, until int32
	lanes        uint32
}

// Outcomes has the lanes that saw a condition true and false, and the operands of one that the arguments fix.
type Outcomes struct {
	Holds, Fails uint32
	Left, Right  int64
}

// LoopState is what a loop forgets when one around it goes round.
type LoopState struct {
	Iterations, Looks uint64
	SavedLanes        uint32
	// Endless is set once the loop is known never to end.
	Endless bool
}

// Available reports whether this host can run the code. Some systems let no process make any.
var Available = sync.OnceValue(func() bool {
	_, err := x86.NewCode(make([]byte, 1))
	return x86.Available && err == nil
})

// Computes reports whether an arithmetic step can be part of a batch.
func Computes(s *program.Step) bool {
	return (len(s.Dests) == 1 || s.Dests[1].Lo == program.Trash) && lanewise.RecipeFor(s.Arith.Form) != nil
}

// executable is code with its constants.
type executable struct {
	code      *x86.Code
	constants [][lanewise.PartBytes / 8]uint64
}

// call is what the code gets in SI.
type call struct {
	frame     *Frame
	constants unsafe.Pointer
}

func (e *executable) run(f *Frame, entry int32, lanes uint32, until int) int {
	f.entry, f.lanes, f.until = entry, lanes, int32(until)
	return int(e.code.Call(unsafe.Pointer(&call{f, unsafe.Pointer(unsafe.SliceData(e.constants))})))
}

// Code is a compiled program. Several goroutines may run it at once.
type Code struct {
	// Registers is the size of the register file, with the code's own, and Windows that of Frame.Windows.
	Registers, Windows int

	steps []compiledStep
	whole executable
	// singles has each instruction of the batches by itself. Few kernels need it.
	singles func() *singles
}

// compiledStep has offsets into the code, which are 0 where there is none.
type compiledStep struct {
	entry int32
	// body is that of a batch, after its checks.
	body   int32
	window int32
}

// Compile returns the code of a program that was decoded with Computes.
func Compile(p *program.Program) (*Code, error) {
	c := newCompiler(p)
	code := &Code{steps: c.compileSteps(), singles: sync.OnceValue(func() *singles { return compileSingles(p) })}
	code.Registers, code.Windows = c.FirstSpare+max(c.Spares, sparesOfOneInstruction), c.windows
	var err error
	code.whole, err = c.finish()
	return code, err
}

// Has reports whether Run can start at a step.
func (c *Code) Has(step int) bool { return c.steps[step].entry != 0 }

// Run runs lanes from a step on, and returns the first that it has not run. That is one from until on,
// or one for the interpreter.
func (c *Code) Run(f *Frame, step int, lanes uint32, until int) int {
	return c.whole.run(f, c.steps[step].entry, lanes, min(until, len(c.steps)))
}

// RunBatch computes a batch, whatever is undefined, and counts nothing.
func (c *Code) RunBatch(f *Frame, step int, lanes uint32) {
	c.whole.run(f, c.steps[step].body, lanes, 0)
}

// RunSingle is RunBatch for one of its instructions.
func (c *Code) RunSingle(f *Frame, step, instruction int, lanes uint32) {
	s := c.singles()
	s.run(f, s.entries[step][instruction], lanes, 0)
}

// WindowOf returns that of a step, or nil if it has none.
func (c *Code) WindowOf(f *Frame, step int) *Window {
	if index := c.steps[step].window; index != 0 {
		return &f.Windows[index-1]
	}
	return nil
}
