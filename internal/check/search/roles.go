package search

import "slices"

// role says what a kernel does along an axis, and so which stages vary it.
type role uint8

const (
	// batch counts things that do not depend on each other, one or a few to a block.
	batch role = 1 << iota
	// tiled is cut into tiles, or lies along memory.
	tiled
	// reduced is summed over, or is a row whose elements depend on each other.
	reduced

	anyRole = batch | tiled | reduced
)

// roleOf takes the tile that the grid gives an axis, or 0.
func (z *sizer) roleOf(axis, tile int) role {
	s := z.space
	isRow := axis == z.finest && s.Op.Longest > 0
	switch {
	case slices.Contains(s.ReducedAxes(), axis) && (isRow || !s.InOutput(axis)):
		return reduced
	case axis == z.finest || s.AlongMemory(axis) || tile >= wideTile:
		return tiled
	}
	return batch
}

// finestAxis prefers a reduced axis to one that only lies along memory, and one that where leaves free to either.
func (z *sizer) finestAxis() int {
	const short = 64
	var candidates []int
	for axis := range z.axes {
		if z.space.AlongMemory(axis) {
			candidates = append(candidates, axis)
		}
	}
	candidates = append(candidates, z.space.ReducedAxes()...)
	for _, axis := range slices.Backward(candidates) {
		if known := z.axes[axis].known; len(known) > 1 && slices.Max(known) > short {
			return axis
		}
	}
	if len(candidates) == 0 {
		return len(z.axes) - 1
	}
	return candidates[len(candidates)-1]
}
