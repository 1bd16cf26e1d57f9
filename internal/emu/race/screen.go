package race

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/kspec-go/kspec/internal/emu/simd"
)

// Screen stands in for the Shadow of a shared variable, at far less cost, while whole blocks and whole warps
// synchronise its accesses. It collects those since the block's last barrier, and then says only whether any two may race.
// If it clears them, a Shadow would have found no conflict.
type Screen struct {
	Reads, Writes, Updates Trace

	// tags has one for each cell of 1<<shift bytes. Only those of the interval now count.
	tags  []tag
	shift int
	size  int
	now   uint32
	// marked has the uses that were moved from the traces to the tags since the last barrier.
	marked    uses
	sorted    []usedBy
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
	Offsets           simd.Vector
	Party             Party
	Lanes, Base, Size uint32
	_                 [4]uint32
}

// Party is a warp between two synchronisations of all its lanes: from the top their count, and its index.
type Party uint32

// Next returns the party after such a synchronisation. If there are too many, it is taken to order nothing.
func (p Party) Next() Party {
	if p>>warpBits == 1<<segmentBits-1 {
		return p
	}
	return p + 1<<warpBits
}

const (
	warpBits, segmentBits = 5, 24

	// mostTraced bounds a trace, so that it stays in the processor's cache.
	mostTraced    = 1 << 12
	mostSeenBytes = 1 << 18
)

// tag says how a cell was used since the last barrier.
type tag struct {
	// interval counts the barriers, and party and lane made the last access.
	interval uint32
	party    Party
	lane     uint8
	// ofBlock has all the uses, and ofParty those of that party.
	ofBlock, ofParty uses
}

// uses is a set of them, and says whether several warps or lanes made them.
type uses uint8

const (
	read uses = 1 << iota
	written
	updated
	several
)

// mayRace is false for reads alone, for atomics alone, and for what one warp or lane does.
func (u uses) mayRace() bool { return racyUses>>(u&15)&1 != 0 }

// racyUses has a bit for each set that may race.
const racyUses uint32 = 1<<(2*several) - 1<<(several+1) - 1<<(several|read) - 1<<(several|updated)

// Reset makes it that of a variable of size bytes, whose accesses are aligned and have at least cellBytes.
// It remembers the traces that it has cleared, unless it has no room for more.
func (s *Screen) Reset(size, cellBytes int) {
	if s.seen == nil || s.seenBytes >= mostSeenBytes || s.suspected {
		s.seen, s.seenBytes = map[string]bool{}, 0
	}
	for _, t := range s.traces() {
		t.Accesses = t.Accesses[:0]
	}
	s.size, s.shift, s.now = size, bits.TrailingZeros(uint(cellBytes)), 1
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

// Add appends an access to a trace, for the caller to fill in its offsets.
func (s *Screen) Add(t *Trace, party Party, lanes uint32, size int) *simd.Vector {
	if last := len(t.Accesses) - 1; last >= 0 {
		a := &t.Accesses[last]
		if a.Lanes&lanes == 0 && a.Party == party && a.Size == uint32(size) && a.Base == 0 {
			a.Lanes |= lanes
			return &a.Offsets
		}
	}
	if len(t.Accesses) >= mostTraced {
		s.markAll()
	}
	t.Accesses = slices.Grow(t.Accesses, 2)
	t.Accesses = append(t.Accesses, Traced{Lanes: lanes, Party: party, Size: uint32(size)})
	return &t.Accesses[len(t.Accesses)-1].Offsets
}

// traces has the reads first: they depend less on data than writes do, so the processor can predict which cells are new.
func (s *Screen) traces() [3]*Trace { return [...]*Trace{&s.Reads, &s.Updates, &s.Writes} }

var tracedUses = [...]uses{read, updated, written}

// Clear reports whether the accesses since it was last called need no order among themselves, and forgets them.
func (s *Screen) Clear() bool {
	all := s.marked | several
	for i, t := range s.traces() {
		if len(t.Accesses) != 0 {
			all |= tracedUses[i]
		}
	}
	if all.mayRace() && (s.marked != 0 || !s.repeats()) {
		s.markAll()
	}
	for _, t := range s.traces() {
		t.Accesses = t.Accesses[:0]
	}
	if s.marked != 0 {
		if s.marked, s.now = 0, s.now+1; s.now == 0 {
			clear(s.tags)
			s.now = 1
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

// markAll takes the accesses of each warp party by party, since a tag remembers only the last.
func (s *Screen) markAll() {
	if len(s.tags) == 0 {
		s.tags = append(s.tags, make([]tag, s.size>>s.shift+1)...)
	}
	s.sorted = s.sorted[:0]
	for i, t := range s.traces() {
		for j := range t.Accesses {
			s.sorted = append(s.sorted, usedBy{&t.Accesses[j], tracedUses[i]})
			s.marked |= tracedUses[i]
		}
		t.Accesses = t.Accesses[:0]
	}
	if slices.ContainsFunc(s.sorted, func(a usedBy) bool { return a.Party>>warpBits != 0 }) {
		slices.SortFunc(s.sorted, func(a, b usedBy) int { return cmp.Compare(a.Party, b.Party) })
	}
	for _, a := range s.sorted {
		s.mark(a.Traced, a.use)
	}
}

type usedBy struct {
	*Traced
	use uses
}

func (s *Screen) mark(a *Traced, use uses) {
	now, shift, party := s.now, s.shift&31, a.Party
	var found uint32
	for within := uint32(0); within < a.Size; within += 1 << shift {
		tags := s.tags[(a.Base+within)>>shift:]
		for lanes := a.Lanes; lanes != 0; lanes &= lanes - 1 {
			lane := uint8(bits.TrailingZeros32(lanes) % simd.Lanes)
			t := &tags[a.Offsets[lane]>>shift]
			switch {
			case t.interval != now:
				// Copying a new tag would stall the processor.
				t.interval, t.party, t.lane, t.ofBlock, t.ofParty = now, party, lane, use, use
				continue
			case (t.party^party)%(1<<warpBits) != 0:
				t.ofBlock |= several
			case t.party != party:
				t.party, t.lane, t.ofParty = party, lane, 0
			case t.lane != lane:
				t.ofParty |= several
			}
			t.ofBlock, t.ofParty = t.ofBlock|use, t.ofParty|use
			found |= 1<<(t.ofBlock&15) | 1<<(t.ofParty&15)
		}
	}
	s.suspected = s.suspected || found&racyUses != 0
}
