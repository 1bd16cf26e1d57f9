// Package simd runs the commonest instructions on all 32 lanes at once, with AVX2 where the processor has it.
// Package arith defines the results; a test holds every routine here equal to it.
package simd

import (
	"iter"
	"math/bits"
)

// Lanes is the width of a warp.
const Lanes = 32

// AllLanes is the mask of a whole warp, and also a true predicate.
const AllLanes uint32 = 1<<Lanes - 1

// FirstLane is the lowest lane of a mask.
func FirstLane(lanes uint32) int { return bits.TrailingZeros32(lanes) }

// EachLane yields the lanes of a mask, lowest first.
func EachLane(lanes uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; lanes != 0 && yield(FirstLane(lanes)); lanes &= lanes - 1 {
		}
	}
}

// LaneRange is the mask of count lanes from first on.
func LaneRange(first, count int) uint32 { return uint32((1<<count - 1) << first) }

// Vector is one register of every lane.
type Vector [Lanes]uint32

// Routines may overwrite these registers of a register file.
const (
	FirstScratch     = 2
	ScratchRegisters = 4
)

// Operands are register numbers: the low and the high half of the destination, and of up to three sources.
type Operands [8]int32

// primitive is one call of an assembly routine, laid out as the assembly reads it.
type primitive struct {
	address uintptr
	// offsets are in bytes from the start of the register file.
	offsets Operands
}

// Code is a sequence of routines. Each jumps to the next, so a run of instructions costs one call.
type Code struct{ primitives []primitive }

// Append adds other to the end of c.
func (c *Code) Append(other Code) {
	if last := len(c.primitives) - 1; last >= 0 {
		c.primitives = c.primitives[:last]
	}
	c.primitives = append(c.primitives, other.primitives...)
}

// Run executes the code for the given lanes, and leaves the other lanes as they are.
func (c *Code) Run(registers []Vector, lanes uint32) {
	if len(c.primitives) > 0 {
		execute(&registers[0], &c.primitives[0], lanes)
	}
}

func portableMask(predicate *Vector) (lanes uint32) {
	for lane, value := range predicate {
		lanes |= value >> 31 << lane
	}
	return lanes
}

func portablePattern(lo, hi *Vector, step uint32) (consecutive, equal uint32) {
	for lane := range Lanes - 1 {
		if hi[lane] != hi[lane+1] {
			continue
		}
		if lo[lane]+step == lo[lane+1] {
			consecutive |= 1 << lane
		}
		if lo[lane] == lo[lane+1] {
			equal |= 1 << lane
		}
	}
	return consecutive, equal
}

func portableFill(v *Vector, value, lanes uint32) {
	for lane := range v {
		if lanes>>lane&1 != 0 {
			v[lane] = value
		}
	}
}

func portableDiffering(v *Vector, value uint32) (lanes uint32) {
	for lane := range v {
		if v[lane] != value {
			lanes |= 1 << lane
		}
	}
	return lanes
}

// Mask returns the lanes in which a predicate is true.
func Mask(predicate *Vector) uint32 {
	if available {
		return mask(predicate)
	}
	return portableMask(predicate)
}

// Pattern compares each lane's address with the next lane's. A bit says that the next is step higher, or equal.
func Pattern(lo, hi *Vector, step uint32) (consecutive, equal uint32) {
	if available {
		return pattern(lo, hi, step)
	}
	return portablePattern(lo, hi, step)
}

// Fill sets the given lanes to one value.
func Fill(v *Vector, value, lanes uint32) {
	if available {
		fill(v, value, lanes)
	} else {
		portableFill(v, value, lanes)
	}
}

// Differing returns the lanes that do not hold value.
func Differing(v *Vector, value uint32) uint32 {
	if available {
		return differing(v, value)
	}
	return portableDiffering(v, value)
}

// Permute gives each lane the value of the lane that sources names. To may be from.
func Permute(to, from, sources *Vector) {
	if available {
		permute(to, from, sources)
	} else {
		portablePermute(to, from, sources)
	}
}

func portablePermute(to, from, sources *Vector) {
	values := *from
	for lane, source := range sources {
		to[lane] = values[source%Lanes]
	}
}
