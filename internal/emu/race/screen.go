package race

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/kspec-go/kspec/internal/emu/simd"
)

// Screen stands in for the Shadow of a shared variable, at far less cost, while barriers of the whole block are all
// that orders its accesses. It collects those since the last barrier, and then says only whether any two may race.
// If it clears them, a Shadow would have found no conflict.
type Screen struct {
	Reads, Writes, Updates Trace

	// tags has one for each cell of 1<<shift bytes. Those below now are from before the last barrier.
	tags  []tag
	shift int
	size  int
	now   tag
	// marked has the uses that were moved from the traces to the tags since the last barrier.
	marked    tag
	suspected bool
	// seen has the traces of earlier intervals, of seenBytes in all. key is room for those at hand.
	seen      map[string]bool
	seenBytes int
	key       []byte
}

// Trace is accesses of one use. Machine code appends to it while it has capacity.
type Trace struct{ Accesses []Traced }

// Traced is a step's access by lanes of a warp, each to Size bytes at Base plus its offset.
type Traced struct {
	Offsets                        simd.Vector
	Lanes, FirstThread, Base, Size uint32
	_                              [4]uint32
}

// tag says how a cell was used since the last barrier: from the top that barrier's number, the uses, and the one
// thread that made them, or several.
type tag uint32

const (
	several  tag = 1 << threadBits
	read         = several << 1
	written      = several << 2
	updated      = several << 3
	interval     = several << 4

	// mostTraced bounds a trace, so that it stays in the processor's cache.
	mostTraced    = 1 << 12
	mostSeenBytes = 1 << 18
)

// Reset makes it that of a variable of size bytes, whose accesses are aligned and have at least cellBytes.
// It remembers the traces that it has cleared, unless it has no room for more.
func (s *Screen) Reset(size, cellBytes int) {
	if s.seen == nil || s.seenBytes >= mostSeenBytes || s.suspected {
		s.seen, s.seenBytes = map[string]bool{}, 0
	}
	for _, t := range s.traces() {
		t.Accesses = t.Accesses[:0]
	}
	s.size, s.shift, s.now = size, bits.TrailingZeros(uint(cellBytes)), interval
	s.tags, s.marked, s.suspected = s.tags[:0], 0, false
}

// CellBytes is the least that an access may have.
func (s *Screen) CellBytes() int { return 1 << s.shift }

// TraceOf returns the trace for a use.
func (s *Screen) TraceOf(use *Use) *Trace {
	switch {
	case !use.Writes:
		return &s.Reads
	case use.Reads:
		return &s.Updates
	}
	return &s.Writes
}

// Add appends an access by the warp of a thread to a trace, for the caller to fill in its offsets.
func (s *Screen) Add(t *Trace, firstThread int, lanes uint32, size int) *simd.Vector {
	if last := len(t.Accesses) - 1; last >= 0 {
		a := &t.Accesses[last]
		if a.Lanes&lanes == 0 && a.FirstThread == uint32(firstThread) && a.Size == uint32(size) && a.Base == 0 {
			a.Lanes |= lanes
			return &a.Offsets
		}
	}
	if len(t.Accesses) >= mostTraced {
		s.markAll()
	}
	t.Accesses = slices.Grow(t.Accesses, 2)
	t.Accesses = append(t.Accesses, Traced{Lanes: lanes, FirstThread: uint32(firstThread), Size: uint32(size)})
	return &t.Accesses[len(t.Accesses)-1].Offsets
}

func (s *Screen) traces() [3]*Trace { return [...]*Trace{&s.Writes, &s.Updates, &s.Reads} }

var tracedUses = [...]tag{written, updated, read}

// needOrder reports whether several threads need an order to make these uses of one cell.
func needOrder(uses tag) bool { return uses != read && uses != updated }

// Clear reports whether the accesses since it was last called need no order among themselves, and forgets them.
func (s *Screen) Clear() bool {
	uses := s.marked
	for i, t := range s.traces() {
		if len(t.Accesses) != 0 {
			uses |= tracedUses[i]
		}
	}
	if uses != 0 && needOrder(uses) && (s.marked != 0 || !s.repeats()) {
		s.markAll()
	}
	for _, t := range s.traces() {
		t.Accesses = t.Accesses[:0]
	}
	if s.marked != 0 {
		if s.marked, s.now = 0, s.now+interval; s.now == 0 {
			clear(s.tags)
			s.now = interval
		}
	}
	return !s.suspected
}

// repeats reports whether the traces are those of an earlier interval, as in most loops and in most blocks but the first.
func (s *Screen) repeats() bool {
	const accessBytes = int(unsafe.Sizeof(Traced{}))
	if (len(s.Writes.Accesses)+len(s.Updates.Accesses)+len(s.Reads.Accesses))*accessBytes > mostSeenBytes {
		return false
	}
	s.key = s.key[:0]
	for _, t := range s.traces() {
		s.key = binary.LittleEndian.AppendUint64(s.key, uint64(len(t.Accesses)))
		s.key = append(s.key, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(t.Accesses))), len(t.Accesses)*accessBytes)...)
	}
	if s.seen[string(s.key)] {
		return true
	}
	if s.seenBytes < mostSeenBytes {
		s.seen[string(s.key)], s.seenBytes = true, s.seenBytes+len(s.key)
	}
	return false
}

// HasWrites reports whether the variable may have been written since Clear.
func (s *Screen) HasWrites() bool { return len(s.Writes.Accesses) != 0 || s.marked&written != 0 }

func (s *Screen) markAll() {
	if len(s.tags) == 0 {
		s.tags = append(s.tags, make([]tag, s.size>>s.shift+1)...)
	}
	for i, t := range s.traces() {
		for j := range t.Accesses {
			s.mark(&t.Accesses[j], tracedUses[i])
			s.marked |= tracedUses[i]
		}
		t.Accesses = t.Accesses[:0]
	}
}

func (s *Screen) mark(a *Traced, use tag) {
	now, shift := s.now, s.shift&31
	first := now | use | tag(a.FirstThread)
	for within := uint32(0); within < a.Size; within += 1 << shift {
		tags := s.tags[(a.Base+within)>>shift:]
		for lanes := a.Lanes; lanes != 0; lanes &= lanes - 1 {
			lane := bits.TrailingZeros32(lanes) % simd.Lanes
			cell, mine := &tags[a.Offsets[lane]>>shift], first+tag(lane)
			switch old := *cell; {
			case old < now:
				*cell = mine
			case (old^mine)&(2*several-1) == 0:
				*cell = old | use
			default:
				*cell = old | use | several
				if needOrder((old | use) & (read | written | updated)) {
					s.suspected = true
				}
			}
		}
	}
}
