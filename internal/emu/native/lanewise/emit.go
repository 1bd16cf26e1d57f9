package lanewise

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/native/x86"
)

// The sizes of a register of a warp, and of the part of it that the processor works on at once.
const (
	RegisterBytes = 128
	PartBytes     = 32
	Parts         = RegisterBytes / PartBytes
)

// The general registers that hold the addresses of the register file, and of Emitter.Constants.
var (
	File = x86.DI
	Pool = x86.R15
)

// Emitter turns graphs into code, which overwrites AX, DX and all vector registers.
type Emitter struct {
	x86.Assembler
	Constants [][PartBytes / 8]uint64
	// FirstSpare is the register from which on the file has room for values that the processor has none for.
	// Spares counts the registers that this takes.
	FirstSpare, Spares int

	pooled map[[PartBytes / 8]uint64]int
	graph  *Graph
	// part is where the lanes at hand lie in register 0.
	part   x86.Operand
	places []place
	// holders has the value in each of the processor's registers, and spilled that in each spare part.
	holders [16]Value
	spilled []Value
	// now is the node at hand, and pinned has a bit for each register that it reads.
	now    Value
	pinned uint16
}

// place is where a value is, and when it is needed.
type place struct {
	// held is its register plus 1, or 0.
	held     int
	memory   x86.Operand
	inMemory bool
	// nextUse is the node that reads it next, and laterUses what that will be for each source after this node.
	nextUse, lastUse Value
	laterUses        [3]Value
}

const never Value = math.MaxInt32

// Table returns the place of eight constant words.
func (e *Emitter) Table(word func(lane int) uint32) x86.Operand {
	var table [PartBytes / 8]uint64
	for i := range table {
		table[i] = uint64(word(2*i+1))<<32 | uint64(word(2*i))
	}
	return e.pool(table)
}

// Repeated returns the place of one word eight times over.
func (e *Emitter) Repeated(word uint32) x86.Operand {
	return e.Table(func(int) uint32 { return word })
}

func (e *Emitter) pool(table [PartBytes / 8]uint64) x86.Operand {
	index, known := e.pooled[table]
	if !known {
		if e.pooled == nil {
			e.pooled = map[[PartBytes / 8]uint64]int{}
		}
		index, e.Constants = len(e.Constants), append(e.Constants, table)
		e.pooled[table] = index
	}
	return Pool.At(index * PartBytes)
}

// mostUnrolled is the size of a graph up to which its code is repeated rather than put in a loop.
const mostUnrolled = 16

// Emit adds the code of a graph, which needs the processor in a mode and leaves it as Go has it.
func (e *Emitter) Emit(g *Graph, mode Mode) {
	e.graph = g
	switches := mode != anyMode && mode != nearest
	if switches {
		e.LoadMXCSR(e.Repeated(uint32(mode)))
	}
	if len(g.nodes) <= mostUnrolled {
		for part := range Parts {
			e.emitPart(File.At(part * PartBytes))
		}
	} else {
		e.Do(x86.Load.Wide(), x86.AX, File)
		e.Do(x86.LoadAddress, x86.DX, File.At(RegisterBytes))
		again := e.Here()
		e.emitPart(x86.AX.At(0))
		e.DoConstant(x86.AddConstant.Wide(), x86.AX, PartBytes)
		e.Do(x86.Compare.Wide(), x86.AX, x86.DX)
		e.JumpIf(x86.NotZero, again)
	}
	if switches {
		e.LoadMXCSR(e.Repeated(uint32(nearest)))
	}
}

func (e *Emitter) isNeeded(v Value) bool {
	return e.graph.nodes[v].kind == store || e.places[v].nextUse != never
}

// findUses also finds the values that nothing needs.
func (e *Emitter) findUses() {
	nodes := e.graph.nodes
	e.places = slices.Grow(e.places[:0], len(nodes))[:len(nodes)]
	for v := range e.places {
		e.places[v] = place{nextUse: never}
	}
	for v := Value(len(nodes) - 1); v > 0; v-- {
		if !e.isNeeded(v) {
			continue
		}
		for i, source := range nodes[v].sources {
			e.places[v].laterUses[i] = e.places[source].nextUse
		}
		for _, source := range nodes[v].sources {
			p := &e.places[source]
			p.nextUse, p.lastUse = v, max(p.lastUse, v)
		}
	}
}

func (e *Emitter) emitPart(part x86.Operand) {
	e.part, e.holders, e.spilled = part, [16]Value{}, e.spilled[:0]
	e.findUses()
	for v := Value(1); int(v) < len(e.graph.nodes); v++ {
		if e.isNeeded(v) {
			e.now, e.pinned = v, 0
			e.emitNode(v)
		}
	}
}

func (e *Emitter) emitNode(v Value) {
	n, p := &e.graph.nodes[v], &e.places[v]
	a, b, c := n.sources[0], n.sources[1], n.sources[2]
	if n.op.Commutes() && e.places[a].held == 0 {
		a, b = b, a
	}
	switch n.kind {
	case initial:
		p.memory, p.inMemory = e.part.At(int(n.register)*RegisterBytes), true
	case constant:
		p.memory, p.inMemory = e.pool([...]uint64{n.bits, n.bits, n.bits, n.bits}), true
	case unary:
		if n.op.NeedsRegister() {
			e.inRegister(a)
		}
		from := e.anywhere(a)
		e.Unary(n.op, e.result(v), from)
	case binary:
		first, second := e.inRegister(a), e.anywhere(b)
		e.Binary(n.op, e.result(v), first, second)
	case blend:
		mask, other, chosen := e.inRegister(a), e.inRegister(c), e.anywhere(b)
		e.Blend(e.result(v), mask, chosen, other)
	case fused:
		e.emitFused(v, e.inRegister(a), e.anywhere(b))
	case store:
		e.emitStore(v)
	}
}

// emitFused works in the register of the term, or in a copy if that is needed later.
func (e *Emitter) emitFused(v Value, first, second x86.Operand) {
	n := &e.graph.nodes[v]
	term := e.anywhere(n.sources[2])
	sum := e.places[n.sources[2]].held - 1
	if sum < 0 || e.places[v].laterUses[2] != never {
		sum = e.vacate()
		e.Unary(x86.VMOVUPS, x86.Register(sum), term)
	}
	e.Binary(n.op, x86.Register(sum), first, second)
	e.retireSources(v)
	e.hold(v, sum)
}

func (e *Emitter) emitStore(v Value) {
	n := &e.graph.nodes[v]
	from, to := e.inRegister(n.sources[0]), e.part.At(int(n.register)*RegisterBytes)
	if old := e.graph.initials[n.register]; old != 0 && e.places[old].nextUse != never {
		e.inRegister(old)
		e.places[old].inMemory = false
	}
	e.StoreVector(to, from)
	if p := &e.places[n.sources[0]]; !p.inMemory {
		p.memory, p.inMemory = to, true
	}
	e.retireSources(v)
}

func (e *Emitter) hold(v Value, register int) {
	e.holders[register], e.places[v].held = v, register+1
}

func (e *Emitter) anywhere(v Value) x86.Operand {
	p := &e.places[v]
	if p.held == 0 {
		return p.memory
	}
	e.pinned |= 1 << (p.held - 1)
	return x86.Register(p.held - 1)
}

func (e *Emitter) inRegister(v Value) x86.Operand {
	if p := &e.places[v]; p.held == 0 {
		register := e.vacate()
		e.Unary(x86.VMOVUPS, x86.Register(register), p.memory)
		e.hold(v, register)
	}
	return e.anywhere(v)
}

// result returns a register for a value, which may be that of a source that is no longer needed.
func (e *Emitter) result(v Value) x86.Operand {
	e.retireSources(v)
	register := e.vacate()
	e.hold(v, register)
	return x86.Register(register)
}

func (e *Emitter) retireSources(v Value) {
	for i, source := range e.graph.nodes[v].sources {
		p := &e.places[source]
		if p.nextUse = e.places[v].laterUses[i]; p.nextUse == never && p.held != 0 {
			e.holders[p.held-1], p.held = 0, 0
		}
	}
}

// vacate returns a free register, or frees that whose value is needed last.
func (e *Emitter) vacate() int {
	chosen, latest := 0, Value(0)
	for register, v := range e.holders {
		if v == 0 {
			return register
		}
		if use := e.places[v].nextUse; e.pinned>>register&1 == 0 && use > latest {
			chosen, latest = register, use
		}
	}
	v := e.holders[chosen]
	p := &e.places[v]
	if !p.inMemory {
		p.memory, p.inMemory = e.sparePart(v), true
		e.StoreVector(p.memory, x86.Register(chosen))
	}
	e.holders[chosen], p.held = 0, 0
	return chosen
}

func (e *Emitter) sparePart(v Value) x86.Operand {
	index := slices.IndexFunc(e.spilled, func(old Value) bool { return e.places[old].lastUse < e.now })
	if index < 0 {
		index, e.spilled = len(e.spilled), append(e.spilled, 0)
	}
	e.spilled[index], e.Spares = v, max(e.Spares, index/Parts+1)
	return File.At(e.FirstSpare*RegisterBytes + index*PartBytes)
}
