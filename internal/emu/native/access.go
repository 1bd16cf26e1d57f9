package native

import (
	"unsafe"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/native/x86"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// accessShape is all that the routine of a load or a store depends on.
type accessShape struct {
	stores, wideAddress, mayBeLocal bool
	size, partSize                  int
}

// The operands of such a routine are the halves of the base, and then the registers that it moves.
const firstMoved = 2

func (c *compiler) access(s *program.Step) {
	a, base := s.Access, s.Sources[0]
	shape := accessShape{
		stores: s.Op == program.Store, wideAddress: base.Hi != program.Zero,
		mayBeLocal: a.Space == ptx.Local || a.Space == ptx.Generic, size: a.Size, partSize: a.PartSize,
	}
	registers, moved := []program.Reg{base.Lo, base.Hi}, s.Dests
	if shape.stores {
		moved = s.Sources[1:]
	}
	for _, v := range moved {
		registers = append(registers, v.Lo)
	}
	done := c.NewLabel()
	if s.Guard == program.Zero {
		c.Do(x86.Load, active, lanes)
	} else {
		c.holding(s.Guard, s.Negated)
		c.JumpIf(x86.Zero, done)
	}
	c.Do(x86.LoadAddress, window, windows.At((c.windows-1)*int(unsafe.Sizeof(Window{}))))
	c.callRoutine(shape, func() {
		failed := c.later(c.fail)
		c.Do(x86.Load.Wide(), x86.AX, field(window, unsafe.Offsetof(Window{}.page)))
		c.Do(x86.Test.Wide(), x86.AX, x86.AX)
		c.JumpIf(x86.Zero, failed)
		c.jumpUnlessAll(active, c.later(accessRoutine{c, shape, true, failed}.emit))
		accessRoutine{c, shape, false, failed}.emit()
	}, registers...)
	c.Bind(done)
	c.count(c.at)
}

// A routine gets these two.
var window, active = x86.BX, x86.DX

// Its vector registers have, for each part of the warp, the offsets in the window and the active lanes.
// Lanes that are not active have offset 0.
func offsets(part int) x86.Operand { return y(part) }
func isOn(part int) x86.Operand    { return y(12 + part) }

// accessRoutine emits the routine of a shape, for a whole warp or for some lanes.
type accessRoutine struct {
	*compiler
	accessShape
	someLanes bool
	failed    x86.Label
}

func (r accessRoutine) emit() {
	if r.someLanes {
		r.spread(active, 12)
	}
	r.checkBounds()
	r.trace()
	r.findPage()
	if r.stores {
		r.store()
	} else {
		r.load()
	}
}

func (r accessRoutine) onlyActive(v x86.Operand, part int) {
	if r.someLanes {
		r.Binary(x86.VPAND, v, v, isOn(part))
	}
}

func (r accessRoutine) failUnlessZero(v x86.Operand) {
	r.Unary(x86.VPTEST, v, v)
	r.JumpIf(x86.NotZero, r.failed)
}

// fold combines the four registers from first on.
func (r accessRoutine) fold(op x86.Vector, to x86.Operand, first int) {
	r.Binary(op, to, y(first), y(first+1))
	r.Binary(op, to, to, y(first+2))
	r.Binary(op, to, to, y(first+3))
}

// highest keeps the highest offsets, from checkBounds on.
var highest = y(11)

func (r accessRoutine) checkBounds() {
	setting, faults, one := y(8), y(9), y(10)
	low := r.operand(0, x86.CX)
	r.Unary(x86.VPBROADCASTD, setting, field(window, unsafe.Offsetof(Window{}.low)))
	for part := range parts {
		r.Unary(x86.VMOVUPS, offsets(part), low.At(part*partBytes))
		r.Binary(x86.VPSUBD, offsets(part), offsets(part), setting)
		r.onlyActive(offsets(part), part)
	}
	r.fold(x86.VPOR, faults, 0)
	r.Binary(x86.VPAND, faults, faults, r.Repeated(uint32(r.size-1)))
	r.fold(x86.VPMAXUD, highest, 0)
	r.Unary(x86.VPBROADCASTD, setting, field(window, unsafe.Offsetof(Window{}.last)))
	r.Binary(x86.VPMAXUD, one, highest, setting)
	r.Binary(x86.VPXOR, one, one, setting)
	r.Binary(x86.VPOR, faults, faults, one)
	if r.wideAddress {
		high := r.operand(1, x86.CX)
		r.Unary(x86.VPBROADCASTD, setting, field(window, unsafe.Offsetof(Window{}.high)))
		for part := range parts {
			r.Binary(x86.VPXOR, one, setting, high.At(part*partBytes))
			r.onlyActive(one, part)
			r.Binary(x86.VPOR, faults, faults, one)
		}
	}
	r.failUnlessZero(faults)
}

// The length of a slice follows its pointer.
const lengthOffset = 8

// trace appends the access to the window's trace. If the step is refused after all, it is there twice, which does no harm.
func (r accessRoutine) trace() {
	done, trace := r.NewLabel(), x86.CX
	r.Do(x86.Load.Wide(), trace, field(window, unsafe.Offsetof(Window{}.trace)))
	r.Do(x86.Test.Wide(), trace, trace)
	r.JumpIf(x86.Zero, done)
	accesses := field(trace, unsafe.Offsetof(race.Trace{}.Accesses))
	r.Do(x86.Load.Wide(), x86.AX, accesses.At(lengthOffset))
	r.Do(x86.Compare.Wide(), x86.AX, accesses.At(2*lengthOffset))
	r.JumpIf(x86.AboveOrEqual, r.failed)
	r.DoConstant(x86.AddConstant.Wide(), accesses.At(lengthOffset), 1)
	// An access takes five vectors.
	r.Do(x86.LoadAddress, x86.AX, x86.AX.Plus(x86.AX, 4))
	r.DoConstant(x86.ShiftLeft.Wide(), x86.AX, 5)
	r.Do(x86.Add.Wide(), x86.AX, accesses)
	for part := range parts {
		r.StoreVector(field(x86.AX, unsafe.Offsetof(race.Traced{}.Offsets)).At(part*partBytes), offsets(part))
	}
	r.Do(x86.Store, active, field(x86.AX, unsafe.Offsetof(race.Traced{}.Lanes)))
	r.Do(x86.Load, x86.CX, field(frame, unsafe.Offsetof(Frame{}.Party)))
	r.Do(x86.Store, x86.CX, field(x86.AX, unsafe.Offsetof(race.Traced{}.Party)))
	r.Do(x86.Load, x86.CX, field(window, unsafe.Offsetof(Window{}.first)))
	r.Do(x86.Store, x86.CX, field(x86.AX, unsafe.Offsetof(race.Traced{}.Base)))
	r.DoConstant(x86.SetConstant, field(x86.AX, unsafe.Offsetof(race.Traced{}.Size)), r.size)
	r.Bind(done)
}

var _ [5 * partBytes]byte = [unsafe.Sizeof(race.Traced{})]byte{}

// page is free for a routine once the trace is done, and so is first, until it returns.
var page, first = tainted, windows

// findPage also moves each lane's offset to its own part of a local variable.
func (r accessRoutine) findPage() {
	r.Do(x86.Load.Wide(), page, field(window, unsafe.Offsetof(Window{}.page)))
	r.Do(x86.Load, first, field(window, unsafe.Offsetof(Window{}.first)))
	if !r.mayBeLocal {
		return
	}
	done, stride := r.NewLabel(), field(window, unsafe.Offsetof(Window{}.stride))
	r.DoConstant(x86.CompareConstant, stride, 0)
	r.JumpIf(x86.Zero, done)
	r.Do(x86.Load.Wide(), page, field(frame, unsafe.Offsetof(Frame{}.Locals)))
	r.Do(x86.Load, x86.AX, field(window, unsafe.Offsetof(Window{}.local)))
	r.Do(x86.Load.Wide(), page, page.Plus(x86.AX, 8))
	r.Unary(x86.VPBROADCASTD, y(8), stride)
	for part := range parts {
		r.Binary(x86.VPMULLD, y(9), y(8), r.laneNumbers(part))
		r.Binary(x86.VPADDD, offsets(part), offsets(part), y(9))
	}
	r.Bind(done)
}

// data puts the address of the window's first byte into AX.
func (r accessRoutine) data() {
	r.Do(x86.Load.Wide(), x86.AX, field(page, unsafe.Offsetof(memory.Page{}.Data)))
	r.Do(x86.Add.Wide(), x86.AX, first)
}

// ifAnyUndefined emits code that runs only if the page keeps undefined bits, with those of the window's first byte at AX.
func (r accessRoutine) ifAnyUndefined(emit func()) {
	done, undefined := r.NewLabel(), field(page, unsafe.Offsetof(memory.Page{}.Undefined))
	r.DoConstant(x86.CompareConstant.Wide(), undefined.At(lengthOffset), 0)
	r.JumpIf(x86.Zero, done)
	r.Do(x86.Load.Wide(), x86.AX, undefined)
	r.Do(x86.Add.Wide(), x86.AX, first)
	emit()
	r.Bind(done)
}

func (r accessRoutine) succeed() {
	r.loadFrame()
	r.compiler.succeed()
}
