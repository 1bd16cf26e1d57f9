// Package clock holds sparse vector clocks: what a thread knows to have happened before it.
//
// Clocks are immutable tries that share their parts, so the clock of the last of a million blocks
// costs only what it adds to the one before.
package clock

import "math/bits"

// Clock maps keys to times. Nil is the empty clock.
type Clock struct {
	// A leaf has key in prefix. A fork has the bits that its keys share, and in bit the highest that they do not.
	prefix, bit uint64
	time        uint64
	// The left of a leaf is the clock that it saves, if any.
	left, right *Clock
	// Of two forks in one line and for the same keys, that with the later time knows all that the other does.
	line *line
}

// line has a size, so that each has its own address.
type line struct{ _ byte }

// After returns a copy of a clock that knows all that previous does, such that joining it with that or an earlier one
// costs nothing, and with one that is derived from those only what was added. Previous is nil or a result of After, and may be passed only once.
func (c *Clock) After(previous *Clock) *Clock {
	if c == nil || c.bit == 0 {
		return c
	}
	next := *c
	if previous != nil && previous.line != nil {
		next.line, next.time = previous.line, previous.time+1
		next.left, next.right = c.left.inLineOf(&next), c.right.inLineOf(&next)
	} else {
		next.line, next.time = new(line), 0
	}
	return &next
}

// inLineOf returns a part of a clock, with the root's line and time in the forks that had none.
func (c *Clock) inLineOf(root *Clock) *Clock {
	if c.bit == 0 || c.line != nil {
		return c
	}
	return &Clock{c.prefix, c.bit, root.time, c.left.inLineOf(root), c.right.inLineOf(root), root.line}
}

// Time returns the time of a key, or 0.
func (c *Clock) Time(key uint64) uint64 {
	if leaf := c.find(key); leaf != nil {
		return leaf.time
	}
	return 0
}

// savedKey marks the keys of saved clocks. Other keys lie below it.
const savedKey = 1 << 63

// Saving returns a clock that has no times itself, and saves those of another in a slot. Join joins slot with slot.
func Saving(slot uint64, saved *Clock) *Clock {
	if saved != nil && saved.bit == savedKey {
		saved = saved.left
	}
	if saved == nil || saved.prefix >= savedKey {
		return nil
	}
	return &Clock{prefix: savedKey | slot, left: saved}
}

// Saved returns the clock in a slot.
func (c *Clock) Saved(slot uint64) *Clock {
	if leaf := c.find(savedKey | slot); leaf != nil {
		return leaf.left
	}
	return nil
}

func (c *Clock) find(key uint64) *Clock {
	for c != nil && c.bit != 0 {
		if key&c.bit == 0 {
			c = c.left
		} else {
			c = c.right
		}
	}
	if c == nil || c.prefix != key {
		return nil
	}
	return c
}

// With returns the clock in which key has at least the given time.
func (c *Clock) With(key, time uint64) *Clock {
	if c.Time(key) >= time {
		return c
	}
	return c.Join(&Clock{prefix: key, time: time})
}

// Join returns the clock with the later time for each key. It is one of the two if that one knows all.
func (c *Clock) Join(other *Clock) *Clock {
	switch {
	case c == nil:
		return other
	case other == nil || other == c:
		return c
	case c.line != nil && c.line == other.line && c.bit == other.bit && c.prefix == other.prefix:
		return later(c, other)
	case other.bit > c.bit:
		return other.Join(c)
	case above(other.prefix, c.bit) != c.prefix:
		return fork(c, other)
	case c.bit == 0 && c.left == nil:
		return later(c, other)
	}
	left, right := c.left, c.right
	switch {
	case other.bit == c.bit:
		left, right = left.Join(other.left), right.Join(other.right)
	case other.prefix&c.bit == 0:
		left = left.Join(other)
	default:
		right = right.Join(other)
	}
	for _, same := range []*Clock{c, other} {
		if same.left == left && same.right == right {
			return same
		}
	}
	return &Clock{prefix: c.prefix, bit: c.bit, left: left, right: right}
}

func later(a, b *Clock) *Clock {
	if b.time > a.time {
		return b
	}
	return a
}

// above keeps the bits of key that are higher than bit, which are all if it is 0.
func above(key, bit uint64) uint64 {
	if bit == 0 {
		return key
	}
	return key &^ (bit<<1 - 1)
}

func fork(a, b *Clock) *Clock {
	bit := uint64(1) << (bits.Len64(a.prefix^b.prefix) - 1)
	if a.prefix&bit != 0 {
		a, b = b, a
	}
	return &Clock{prefix: above(a.prefix, bit), bit: bit, left: a, right: b}
}
