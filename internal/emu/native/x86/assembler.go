// Package x86 assembles the few x86-64 instructions that the emulator's machine code needs, and runs them.
package x86

import (
	"encoding/binary"
	"math"
)

// Operand is a register or a place in memory.
type Operand struct {
	// base is the register itself, unless isMemory.
	base, index uint8
	isMemory    bool
	// scale is 0 where there is no index.
	scale  uint8
	offset int32
}

// The general registers that code may use. Go keeps the others.
var (
	AX  = Register(0)
	CX  = Register(1)
	DX  = Register(2)
	BX  = Register(3)
	SI  = Register(6)
	DI  = Register(7)
	R8  = Register(8)
	R9  = Register(9)
	R10 = Register(10)
	R11 = Register(11)
	R12 = Register(12)
	R13 = Register(13)
	R15 = Register(15)
)

// Register is the general or vector register of a number, as the instruction has it.
func Register(number int) Operand { return Operand{base: uint8(number)} }

// At is the memory at an offset from the address in a register, or from a place in memory.
func (o Operand) At(offset int) Operand {
	o.isMemory, o.offset = true, o.offset+int32(offset)
	return o
}

// Plus adds a multiple of a register to an address. The scale is 1, 2, 4 or 8.
func (o Operand) Plus(index Operand, scale int) Operand {
	o.isMemory, o.index, o.scale = true, index.base, uint8(scale)
	return o
}

// Label is a place in the code.
type Label int32

// Assembler collects code. Its zero value is ready for use.
type Assembler struct {
	code   []byte
	places []int32
	jumps  []jump
}

type jump struct {
	end int32
	to  Label
}

// NewLabel returns a label, which Bind must place before Finish.
func (a *Assembler) NewLabel() Label {
	a.places = append(a.places, -1)
	return Label(len(a.places) - 1)
}

// Bind puts a label at the next instruction.
func (a *Assembler) Bind(l Label) { a.places[l] = int32(len(a.code)) }

// Here returns a new label at the next instruction.
func (a *Assembler) Here() Label {
	l := a.NewLabel()
	a.Bind(l)
	return l
}

// Offset returns where a label was bound.
func (a *Assembler) Offset(l Label) int32 { return a.places[l] }

// Finish returns the code, with its jumps resolved.
func (a *Assembler) Finish() []byte {
	for _, j := range a.jumps {
		if a.places[j.to] < 0 {
			panic("a jump to a label that was never bound")
		}
		binary.LittleEndian.PutUint32(a.code[j.end-4:], uint32(a.places[j.to]-j.end))
	}
	return a.code
}

func (a *Assembler) put(bytes ...byte) { a.code = append(a.code, bytes...) }
func (a *Assembler) put32(v int32)     { a.code = binary.LittleEndian.AppendUint32(a.code, uint32(v)) }

func fitsByte(v int32) bool { return v >= math.MinInt8 && v <= math.MaxInt8 }

// extensions returns the R, X and B bits, which give the operands' numbers their fourth bit.
func extensions(reg uint8, rm Operand) byte { return reg>>3<<2 | rm.index>>3<<1 | rm.base>>3 }

// modRM encodes the operands that follow an opcode.
func (a *Assembler) modRM(reg uint8, rm Operand) {
	const hasSIB, noIndex = 4, 4
	fields, base := reg&7<<3, rm.base&7
	if !rm.isMemory {
		a.put(0xc0 | fields | base)
		return
	}
	mode := byte(0x80)
	if fitsByte(rm.offset) {
		mode = 0x40
	}
	switch {
	case rm.scale != 0:
		a.put(mode|fields|hasSIB, [...]byte{2: 1, 4: 2, 8: 3}[rm.scale]<<6|rm.index&7<<3|base)
	case base == hasSIB:
		a.put(mode|fields|hasSIB, noIndex<<3|base)
	default:
		a.put(mode | fields | base)
	}
	if fitsByte(rm.offset) {
		a.put(byte(rm.offset))
	} else {
		a.put32(rm.offset)
	}
}

// Condition is what a jump tests. It compares without sign.
type Condition byte

// The conditions.
const (
	AboveOrEqual Condition = 3
	Zero         Condition = 4
	NotZero      Condition = 5
	BelowOrEqual Condition = 6
)

func (a *Assembler) putTarget(to Label) {
	a.put32(0)
	a.jumps = append(a.jumps, jump{int32(len(a.code)), to})
}

// Jump goes to a label.
func (a *Assembler) Jump(to Label) {
	a.put(0xe9)
	a.putTarget(to)
}

// JumpTo goes to the address in a register.
func (a *Assembler) JumpTo(address Operand) { a.Do(Scalar{opcode: 0xff}, Register(4), address) }

// JumpIf goes to a label if the flags meet a condition.
func (a *Assembler) JumpIf(c Condition, to Label) {
	a.put(0x0f, 0x80|byte(c))
	a.putTarget(to)
}

// Call calls a routine, which must call no other: there is little room on the stack.
func (a *Assembler) Call(to Label) {
	a.put(0xe8)
	a.putTarget(to)
}

// Return ends a routine.
func (a *Assembler) Return() { a.put(0xc3) }
