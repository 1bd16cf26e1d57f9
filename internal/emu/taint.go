package emu

import (
	"math/bits"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// taint says which bits of a register are undefined.
type taint struct {
	// lanes have undefined bits: all, unless they are in partly, and bits says which.
	lanes, partly uint32
	bits          *simd.Vector
	origin        *memory.Origin
}

func (t *taint) bitsOf(lane int) uint32 {
	if t.partly>>lane&1 != 0 {
		return t.bits[lane]
	}
	return -(t.lanes >> lane & 1)
}

func (t *taint) setBits(lane int, undefined uint32) {
	bit := uint32(1) << lane
	t.lanes, t.partly = t.lanes&^bit, t.partly&^bit
	if undefined == 0 {
		return
	}
	t.lanes |= bit
	if undefined != simd.AllLanes {
		if t.bits == nil {
			t.bits = new(simd.Vector)
		}
		t.partly, t.bits[lane] = t.partly|bit, undefined
	}
}

// include adds another register's undefined bits in the given lanes.
func (t *taint) include(other *taint, lanes uint32) {
	lanes &= other.lanes
	if lanes == 0 {
		return
	}
	t.adopt(other.origin)
	for lane := range simd.EachLane(lanes & other.partly) {
		t.setBits(lane, t.bitsOf(lane)|other.bits[lane])
	}
	t.lanes, t.partly = t.lanes|lanes&^other.partly, t.partly&^(lanes&^other.partly)
}

// adopt keeps one origin for the register: the first, unless the other tells more.
func (t *taint) adopt(from *memory.Origin) {
	if t.lanes == 0 || t.origin.Yields() {
		t.origin = from
	} else if from.IsComputed {
		t.origin = t.origin.Computed()
	}
}

// taints has the undefined bits of a warp's registers. Most warps never have any, and then pay one test a step.
type taints struct {
	byRegister []taint
	// marked has a bit for each register with undefined bits.
	marked []uint64
	count  int
	// adrift lanes took a branch on an undefined value, and have not yet left its stretch.
	adrift uint32
}

func newTaints(p *program.Program) taints {
	return taints{marked: make([]uint64, (p.Registers+63)/64)}
}

func (t *taints) active() bool { return t.count != 0 || t.adrift != 0 }

var untainted taint

// at returns a register's taint, which must not be changed through it.
func (t *taints) at(r program.Reg) *taint {
	if t.count == 0 {
		return &untainted
	}
	return &t.byRegister[r]
}

// touches reports whether any bit of a value is undefined in any of the lanes.
func (t *taints) touches(v program.Value, lanes uint32) bool {
	return t.count != 0 && (t.byRegister[v.Lo].lanes|t.byRegister[v.Hi].lanes)&lanes != 0
}

// of returns the lanes, among those given, in which any bit of a value is undefined.
func (t *taints) of(v program.Value, lanes uint32) (sum taint) {
	t.addTo(&sum, v, lanes)
	return sum
}

func (t *taints) addTo(sum *taint, v program.Value, lanes uint32) {
	for _, r := range [...]program.Reg{v.Lo, v.Hi} {
		if own := t.at(r); own.lanes&lanes != 0 {
			sum.adopt(own.origin)
			sum.lanes |= own.lanes & lanes
		}
	}
}

func (t *taints) bitsOf(v program.Value, lane int) uint64 {
	return uint64(t.at(v.Hi).bitsOf(lane))<<32 | uint64(t.at(v.Lo).bitsOf(lane))
}

// change returns a register's taint for writing; settle must follow.
func (t *taints) change(r program.Reg) *taint {
	if t.byRegister == nil {
		t.byRegister = make([]taint, 64*len(t.marked))
	}
	return &t.byRegister[r]
}

func (t *taints) settle(r program.Reg) {
	word, bit := &t.marked[r/64], uint64(1)<<(r%64)
	if has := t.byRegister[r].lanes != 0; has == (*word&bit == 0) {
		*word ^= bit
		t.count += int(truth(has)&2) - 1
	}
}

func (t *taints) defineRegister(r program.Reg, lanes uint32) {
	if t.at(r).lanes&lanes != 0 {
		own := t.change(r)
		own.lanes, own.partly = own.lanes&^lanes, own.partly&^lanes
		t.settle(r)
	}
}

func (t *taints) define(dests []program.Value, lanes uint32) {
	for _, v := range dests {
		if t.touches(v, lanes) {
			t.defineRegister(v.Lo, lanes)
			t.defineRegister(v.Hi, lanes)
		}
	}
}

// defineSet defines the registers that have a bit in set.
func (t *taints) defineSet(set []uint64, lanes uint32) {
	for i, word := range set {
		for word &= t.marked[i]; word != 0; word &= word - 1 {
			t.defineRegister(program.Reg(64*i+bits.TrailingZeros64(word)), lanes)
		}
	}
}

func (t *taints) meets(set []uint64) bool {
	for i, word := range set {
		if word&t.marked[i] != 0 {
			return true
		}
	}
	return false
}

// merge adds undefined bits to the given lanes of a register.
func (t *taints) merge(r program.Reg, other *taint, lanes uint32) {
	if r != program.Trash && other.lanes&lanes != 0 {
		t.change(r).include(other, lanes)
		t.settle(r)
	}
}

// smear makes a register wholly undefined in the lanes of another taint.
func (t *taints) smear(r program.Reg, other taint) { t.merge(r, &other, simd.AllLanes) }

// setValue sets the undefined bits of a destination in one lane.
func (t *taints) setValue(v program.Value, lane int, undefined uint64, from *memory.Origin) {
	for i, r := range [...]program.Reg{v.Lo, v.Hi} {
		t.defineRegister(r, 1<<lane)
		if half := uint32(undefined >> (32 * i)); half != 0 && r != program.Trash {
			own := t.change(r)
			// What a masked load has read tells more than the elements that it left out, which are mostly dropped.
			if own.lanes != 0 && own.origin.Cause == memory.MaskedLoad && !own.origin.IsComputed && !from.Yields() {
				own.origin = from
			}
			own.adopt(from)
			own.setBits(lane, half)
			t.settle(r)
		}
	}
}

func (t *taints) reset() {
	t.defineSet(t.marked, simd.AllLanes)
	t.adrift = 0
}
