// Package lanewise compiles arithmetic to AVX2. Package arith defines the results, and a test holds every form equal to it.
//
// Instructions become a Graph of operations on eight lanes. Its code runs four times over, so values stay
// in the processor's registers from one instruction to the next.
package lanewise

import "github.com/kspec-go/kspec/internal/emu/native/x86"

// Value is the result of an operation of a Graph. The zero value is none.
type Value int32

type kind uint8

const (
	initial kind = iota
	constant
	unary
	binary
	// A blend has a mask, what it chooses, and what else. A fused operation has two factors and a term.
	blend
	fused
	store
)

type node struct {
	kind    kind
	op      x86.Vector
	sources [3]Value
	// register is that of an initial value or a store, and bits are repeated through a constant.
	register int32
	bits     uint64
}

// Graph is straight code over a register file. Its zero value is ready for Reset.
type Graph struct {
	nodes []node
	// initials has the value that each register had at the start, if that was asked for.
	initials  map[int32]Value
	constants map[uint64]Value
}

// Reset empties the graph.
func (g *Graph) Reset() {
	if g.initials == nil {
		g.initials, g.constants = map[int32]Value{}, map[uint64]Value{}
	}
	g.nodes = append(g.nodes[:0], node{})
	clear(g.initials)
	clear(g.constants)
}

func (g *Graph) add(n node) Value {
	g.nodes = append(g.nodes, n)
	return Value(len(g.nodes) - 1)
}

// Initial is what a register holds when the code starts.
func (g *Graph) Initial(register int32) Value {
	if g.initials[register] == 0 {
		g.initials[register] = g.add(node{kind: initial, register: register})
	}
	return g.initials[register]
}

// Store writes a register, which may be done once.
func (g *Graph) Store(register int32, v Value) {
	g.add(node{kind: store, register: register, sources: [3]Value{v}})
}

// Constant has the same bits in every lane.
func (g *Graph) Constant(bits uint32) Value { return g.wideConstant(uint64(bits)<<32 | uint64(bits)) }

func (g *Graph) wideConstant(bits uint64) Value {
	if g.constants[bits] == 0 {
		g.constants[bits] = g.add(node{kind: constant, bits: bits})
	}
	return g.constants[bits]
}

func (g *Graph) bitsOf(v Value) (bits uint32, isConstant bool) {
	n := &g.nodes[v]
	return uint32(n.bits), n.kind == constant && n.bits>>32 == uint64(uint32(n.bits))
}

func (g *Graph) isZero(v Value) bool { return g.nodes[v].kind == constant && g.nodes[v].bits == 0 }

func (g *Graph) unary(op x86.Vector, a Value) Value {
	return g.add(node{kind: unary, op: op, sources: [3]Value{a}})
}

func (g *Graph) binary(op x86.Vector, a, b Value) Value {
	return g.add(node{kind: binary, op: op, sources: [3]Value{a, b}})
}

func (g *Graph) fused(op x86.Vector, a, b, term Value) Value {
	return g.add(node{kind: fused, op: op, sources: [3]Value{a, b, term}})
}

// Select is chosen in the lanes where mask has its sign set, and other elsewhere.
func (g *Graph) Select(mask, chosen, other Value) Value {
	return g.add(node{kind: blend, sources: [3]Value{mask, chosen, other}})
}

const (
	signBit   = 1 << 31
	magnitude = signBit - 1
	allOnes   = 1<<32 - 1
)

// The operations below fold constants, which makes those on 64 bits and on fields cheap in their common uses.

// fold is for an operation to which a second source of zero does nothing.
func (g *Graph) fold(op x86.Vector, a, b Value, compute func(a, b uint32) uint32) Value {
	x, xIsConstant := g.bitsOf(a)
	y, yIsConstant := g.bitsOf(b)
	switch {
	case xIsConstant && yIsConstant:
		return g.Constant(compute(x, y))
	case g.isZero(b):
		return a
	case g.isZero(a) && op.Commutes():
		return b
	}
	return g.binary(op, a, b)
}

func (g *Graph) plus(a, b Value) Value {
	return g.fold(x86.VPADDD, a, b, func(a, b uint32) uint32 { return a + b })
}

func (g *Graph) minus(a, b Value) Value {
	return g.fold(x86.VPSUBD, a, b, func(a, b uint32) uint32 { return a - b })
}

func (g *Graph) or(a, b Value) Value {
	return g.fold(x86.VPOR, a, b, func(a, b uint32) uint32 { return a | b })
}

func (g *Graph) xor(a, b Value) Value {
	return g.fold(x86.VPXOR, a, b, func(a, b uint32) uint32 { return a ^ b })
}

// Not flips every bit.
func (g *Graph) Not(a Value) Value { return g.xor(a, g.Constant(allOnes)) }

// And keeps the bits that both have.
func (g *Graph) And(a, b Value) Value {
	if g.isZero(a) || g.isZero(b) {
		return g.Constant(0)
	}
	return g.fold(x86.VPAND, a, b, func(a, b uint32) uint32 { return a & b })
}

func (g *Graph) keep(a Value, bits uint32) Value { return g.And(a, g.Constant(bits)) }

func (g *Graph) times(a, b Value) Value {
	if g.isZero(a) || g.isZero(b) {
		return g.Constant(0)
	}
	return g.binary(x86.VPMULLD, a, b)
}

// shift is for one that leaves zeros past 31 places.
func (g *Graph) shift(op x86.Vector, a, count Value, compute func(a, count uint32) uint32) Value {
	if places, isConstant := g.bitsOf(count); isConstant && places >= 32 || g.isZero(a) {
		return g.Constant(0)
	}
	return g.fold(op, a, count, compute)
}

func (g *Graph) left(a, count Value) Value {
	return g.shift(x86.VPSLLVD, a, count, func(a, count uint32) uint32 { return a << count })
}

func (g *Graph) right(a, count Value) Value {
	return g.shift(x86.VPSRLVD, a, count, func(a, count uint32) uint32 { return a >> count })
}

func (g *Graph) leftBy(a Value, places int) Value  { return g.unary(x86.VPSLLD.With(places), a) }
func (g *Graph) rightBy(a Value, places int) Value { return g.unary(x86.VPSRLD.With(places), a) }
func (g *Graph) signOf(a Value) Value              { return g.unary(x86.VPSRAD.With(31), a) }

// signExtend widens the low bits of a value.
func (g *Graph) signExtend(a Value, bits int) Value {
	return g.unary(x86.VPSRAD.With(32-bits), g.leftBy(a, 32-bits))
}
