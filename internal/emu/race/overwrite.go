package race

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// This file has the short cut of Write, which takes a span as a whole.

// mayBeSilent returns false only if the write changes each of its cells, or what it writes is not known.
func (c *check) mayBeSilent(change *Change, at int) bool {
	if len(change.Data)%8 != 0 {
		return true
	}
	// A subtraction borrows from the top bit of a field that was zero.
	width := 8 * min(1<<c.shadow.shift, 8)
	lowest := math.MaxUint64 / (uint64(1)<<width - 1)
	var borrows uint64
	for data, before := change.Data, change.Before[at:]; len(data) >= 8 && len(before) >= 8; data, before = data[8:], before[8:] {
		changed := binary.LittleEndian.Uint64(data) ^ binary.LittleEndian.Uint64(before)
		borrows |= (changed - lowest) &^ changed
	}
	if borrows&(lowest<<(width-1)) == 0 {
		return false
	}
	if c.detector.kernel.Converged && !c.shadow.global {
		return true
	}
	return len(change.Undefined) == 0 || bytes.IndexByte(change.Undefined[at:at+len(change.Data)], 0) >= 0
}

// allPlainlyBefore is plainlyBefore for count cells of a list, perLane for each lane from the one at hand on.
func (c *check) allPlainlyBefore(list []Stamp, cell, count, perLane int) bool {
	if len(list) == 0 {
		return true
	}
	me, first, settled, who, shift := c.me, c.first, c.settled, c.who, bits.TrailingZeros(uint(perLane))&63
	for i, other := range list[cell : cell+count] {
		if other != 0 && (other^(me+Stamp(i>>shift)))&who != 0 && other-first >= settled {
			return false
		}
	}
	return true
}

// overwrite records a write that changes every cell, if all that came before it is plainly in order.
func (c *check) overwrite(cell, count, perLane int) bool {
	s := c.shadow
	if len(s.reads.overflow) != 0 || !c.allPlainlyBefore(s.writes, cell, count, perLane) ||
		!c.allPlainlyBefore(s.reads.latest, cell, count, perLane) || !c.allPlainlyBefore(s.reads.other, cell, count, perLane) {
		return false
	}
	s.reads.forgetAll(cell, count)
	me, shift, writes := c.me, bits.TrailingZeros(uint(perLane))&63, s.writes[cell:cell+count]
	for i := range writes {
		writes[i] = me + Stamp(i>>shift)
	}
	return true
}
