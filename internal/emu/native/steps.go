package native

import (
	"slices"
	"unsafe"

	"github.com/kspec-go/kspec/internal/emu/native/x86"
	"github.com/kspec-go/kspec/internal/emu/program"
)

func (c *compiler) compileSteps() []compiledStep {
	steps := c.program.Steps
	for range len(steps) + 1 {
		c.entries = append(c.entries, c.NewLabel())
	}
	compiled := make([]compiledStep, len(steps))
	for c.at = range steps {
		c.Bind(c.entries[c.at])
		compiled[c.at] = c.compileStep(&steps[c.at])
	}
	c.Bind(c.entries[len(steps)])
	c.returnStep(len(steps))
	return compiled
}

func (c *compiler) returnStep(at int) {
	c.DoConstant(x86.SetConstant, x86.AX, at)
	c.Jump(c.leave)
}

func (c *compiler) compileStep(s *program.Step) (compiled compiledStep) {
	var compile func(*program.Step)
	switch {
	case s.Op == program.Batch:
		compile = func(s *program.Step) { compiled.body = c.batch(s) }
	case s.Op == program.Branch && (s.Loop == nil && s.Target > c.at || s.Loop != nil && !s.Loop.Polls):
		compile = c.branch
	case s.Op == program.Observe && s.Guard == program.Zero:
		compile = c.observe
	case isShuffle(s) && !c.program.AsksActiveMask:
		compile = c.shuffle
	case hasWindow(s):
		c.windows++
		compile, compiled.window = c.access, int32(c.windows)
	default:
		c.returnStep(c.at)
		return compiled
	}
	at := c.at
	c.refuse = c.later(func() { c.returnStep(at) })
	c.DoConstant(x86.CompareConstant, until, at)
	c.JumpIf(x86.BelowOrEqual, c.refuse)
	c.refuseIfTainted(s)
	compile(s)
	compiled.entry = c.Offset(c.entries[at])
	return compiled
}

func (c *compiler) refuseIfTainted(s *program.Step) {
	var registers []program.Reg
	note := func(r *program.Reg) { registers = append(registers, *r) }
	s.EachSource(note)
	s.EachDest(note)
	if s.Batch != nil {
		for i := range s.Batch.Steps {
			s.Batch.Steps[i].EachSource(note)
		}
	}
	slices.Sort(registers)
	var bits uint32
	for i, r := range registers {
		if _, isConstant := c.constants[r]; !isConstant {
			bits |= 1 << (r % 32)
		}
		if bits != 0 && (i+1 == len(registers) || registers[i+1]/32 != r/32) {
			c.DoConstant(x86.TestConstant, tainted.At(int(r/32*4)), int(int32(bits)))
			c.JumpIf(x86.NotZero, c.refuse)
			bits = 0
		}
	}
}

// count notes that a step has run, once it can no longer be refused. It overwrites AX.
func (c *compiler) count(at int) {
	c.Do(x86.Load.Wide(), x86.AX, field(frame, unsafe.Offsetof(Frame{}.Reached)))
	c.DoConstant(x86.SetByte, x86.AX.At(at), 1)
	if weight := c.program.Steps[at].Weight; weight != 0 {
		c.DoConstant(x86.AddConstant.Wide(), work, int(weight))
	}
}

// outcomes returns the places of a condition's lanes, by way of BX.
func (c *compiler) outcomes(s *program.Step) (holds, fails x86.Operand) {
	c.Do(x86.Load.Wide(), x86.BX, field(frame, unsafe.Offsetof(Frame{}.Outcomes)))
	own := x86.BX.At(int(s.Condition) * int(unsafe.Sizeof(Outcomes{})))
	return field(own, unsafe.Offsetof(Outcomes{}.Holds)), field(own, unsafe.Offsetof(Outcomes{}.Fails))
}

// observe leaves the first time to the interpreter, which notes the operands.
func (c *compiler) observe(s *program.Step) {
	holds, fails := c.outcomes(s)
	c.Do(x86.Load, x86.AX, holds)
	c.Do(x86.Or, x86.AX, fails)
	c.JumpIf(x86.Zero, c.refuse)
	c.count(c.at)
	if c.program.Conditions[s.Condition].OfArguments {
		return
	}
	c.holding(s.Sources[0].Lo, false)
	c.Do(x86.OrInto, x86.DX, holds)
	c.Do(x86.Xor, x86.DX, lanes)
	c.Do(x86.OrInto, x86.DX, fails)
}

// branch refuses lanes that go different ways.
func (c *compiler) branch(s *program.Step) {
	if s.Guard == program.Zero {
		c.take(s)
		return
	}
	untaken := c.NewLabel()
	holds, fails := c.outcomes(s)
	c.holding(s.Guard, s.Negated)
	c.JumpIf(x86.Zero, untaken)
	c.Do(x86.Compare, x86.DX, lanes)
	c.JumpIf(x86.NotZero, c.refuse)
	c.Do(x86.OrInto, lanes, holds)
	c.take(s)
	c.Bind(untaken)
	c.Do(x86.OrInto, lanes, fails)
	c.count(c.at)
}

func (c *compiler) take(s *program.Step) {
	if s.Loop != nil {
		c.iterate(s.Loop, int(s.Weight))
	}
	c.count(c.at)
	c.Jump(c.entries[s.Target])
}

// iterate refuses the iterations in which the interpreter would do more than count.
func (c *compiler) iterate(loop *program.Loop, weight int) {
	const stateBytes = int(unsafe.Sizeof(LoopState{}))
	state := x86.CX.At(loop.Index * stateBytes)
	iterations := field(state, unsafe.Offsetof(LoopState{}.Iterations))
	c.Do(x86.Load.Wide(), x86.CX, field(frame, unsafe.Offsetof(Frame{}.Loops)))
	c.DoConstant(x86.CompareConstant.Wide(), work, CheckInEvery-weight)
	c.JumpIf(x86.AboveOrEqual, c.refuse)
	c.DoConstant(x86.CompareConstant, field(frame, unsafe.Offsetof(Frame{}.IdleLoop)), loop.Index)
	c.JumpIf(x86.Zero, c.refuse)
	c.DoConstant(x86.CompareByte, field(state, unsafe.Offsetof(LoopState{}.Endless)), 0)
	c.JumpIf(x86.NotZero, c.refuse)
	c.Do(x86.Load.Wide(), x86.AX, iterations)
	c.DoConstant(x86.AddConstant.Wide(), x86.AX, 1)
	c.DoConstant(x86.TestConstant, x86.AX, InspectEvery-1)
	c.JumpIf(x86.Zero, c.refuse)
	c.Do(x86.Store.Wide(), x86.AX, iterations)
	for offset := 0; offset < loop.Nested*stateBytes; offset += 8 {
		c.DoConstant(x86.SetConstant.Wide(), state.At(stateBytes+offset), 0)
	}
}
