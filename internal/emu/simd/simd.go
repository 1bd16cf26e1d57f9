// Package simd has what the interpreter does to all 32 lanes at once, with AVX2 where the processor has it.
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
