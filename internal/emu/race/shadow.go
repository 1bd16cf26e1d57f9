package race

import (
	"math/bits"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/race/clock"
)

// MaxAccessBytes is the most that one lane moves at once.
const MaxAccessBytes = 16

// Shadow is the history of a page of memory, in cells as large as the smallest access so far.
// Each of its lists is empty until it is needed.
type Shadow struct {
	size   int
	global bool
	// A cell has 1<<shift bytes.
	shift int
	// writes has the last write that was not strong.
	writes []Stamp
	// private stands for writes while that is empty.
	private        privateSpans
	reads, updates trail
	// writers is set for cells whose last write was silent; see addWriter.
	writers []Stamp
	// readers has a list for each piece of shared memory.
	readers []*readers
	flags   map[flagKey]*clock.Clock
}

// trail has the accesses since the last write that need no order among themselves: reads, or atomics.
//
// It keeps the latest, and the other that is furthest from it. Whichever thread comes next is then far from one of
// the two, which is enough where only whole warps and blocks synchronise. Otherwise the rest go to the overflow.
type trail struct {
	latest, other []Stamp
	overflow      []overflow
}

// Reset makes it the history of size bytes that nothing has touched.
func (s *Shadow) Reset(size int, global bool) {
	s.size, s.global, s.flags = size, global, nil
	s.shift = bits.TrailingZeros(MaxAccessBytes)
	for _, list := range s.lists() {
		*list = (*list)[:0]
	}
	s.readers, s.private.spans = s.readers[:0], s.private.spans[:0]
	s.reads.overflow, s.updates.overflow = s.reads.overflow[:0], s.updates.overflow[:0]
}

// LastWrite returns the last write to a byte that was not strong, or 0.
func (s *Shadow) LastWrite(at int) Stamp {
	s.spellOut()
	return stampAt(s.writes, at>>s.shift)
}

// HasOnlyUpdates reports whether the cells of an atomic that was just checked have had no other kind of access.
func (s *Shadow) HasOnlyUpdates(at, size int) bool {
	for cell := at >> s.shift; cell < (at+size)>>s.shift; cell++ {
		if stampAt(s.writes, cell)|stampAt(s.reads.latest, cell) != 0 || s.reads.overflows(cell) {
			return false
		}
	}
	return true
}

// PrepareUpdates makes it the history of a page that has only atomics which cannot race, of at least so many bytes.
func (s *Shadow) PrepareUpdates(size int) {
	s.shift = bits.TrailingZeros(uint(size))
	s.allocate(&s.updates.latest)
}

// NoteUpdate records such an atomic, if the page was prepared for it. Goroutines may do so at once at different places.
func (s *Shadow) NoteUpdate(at, size int, site *Site) {
	if len(s.updates.latest) == 0 {
		return
	}
	for cell := at >> s.shift; cell < (at+size)>>s.shift; cell++ {
		s.updates.latest[cell] = SomeAccessAt(site)
	}
}

func stampAt(list []Stamp, cell int) Stamp {
	if len(list) == 0 {
		return 0
	}
	return list[cell]
}

func (s *Shadow) lists() [6]*[]Stamp {
	return [...]*[]Stamp{&s.writes, &s.reads.latest, &s.reads.other, &s.updates.latest, &s.updates.other, &s.writers}
}

func (s *Shadow) cellCount() int { return s.size>>s.shift + 1 }

func (s *Shadow) prepare(list *[]Stamp) {
	if len(*list) == 0 {
		s.allocate(list)
	}
}

func (s *Shadow) allocate(list *[]Stamp) {
	*list = slices.Grow(*list, s.cellCount())[:s.cellCount()]
	clear(*list)
}

// cells returns the first cell of an access, and how many it has.
func (s *Shadow) cells(at, size int) (first, count int) {
	s.spellOut()
	if size < 1<<s.shift {
		s.refine(bits.TrailingZeros(uint(size)))
	}
	s.prepare(&s.writes)
	return at >> s.shift, size >> s.shift
}

func (s *Shadow) refine(shift int) {
	finer := s.shift - shift
	s.shift = shift
	for _, list := range s.lists() {
		*list = split(*list, s.cellCount(), finer)
	}
	for _, t := range [...]*trail{&s.reads, &s.updates} {
		t.overflow = split(t.overflow, s.cellCount(), finer)
		for cell := range t.overflow {
			t.overflow[cell].groups = slices.Clone(t.overflow[cell].groups)
		}
	}
}

// split repeats each cell 1<<finer times, up to count cells.
func split[T any](coarse []T, count, finer int) []T {
	if len(coarse) == 0 {
		return coarse
	}
	// Working backwards lets it keep the storage that the block before had.
	fine := slices.Grow(coarse, count-len(coarse))[:count]
	for cell := count - 1; cell > 0; cell-- {
		fine[cell] = fine[cell>>finer]
	}
	return fine
}

func (s *Shadow) setFlag(key flagKey, released *clock.Clock) {
	if released == nil {
		delete(s.flags, key)
		return
	}
	if s.flags == nil {
		s.flags = map[flagKey]*clock.Clock{}
	}
	s.flags[key] = released
}

func (t *trail) forget(cell int) {
	if len(t.latest) != 0 {
		t.latest[cell] = 0
	}
	if len(t.other) != 0 {
		t.other[cell] = 0
	}
	if len(t.overflow) != 0 {
		t.overflow[cell].clear()
	}
}

func (t *trail) forgetAll(first, count int) {
	if len(t.latest) != 0 {
		clear(t.latest[first : first+count])
	}
	if len(t.other) != 0 {
		clear(t.other[first : first+count])
	}
	if len(t.overflow) != 0 {
		for cell := first; cell < first+count; cell++ {
			t.overflow[cell].clear()
		}
	}
}

func (t *trail) overflows(cell int) bool {
	return len(t.overflow) != 0 && len(t.overflow[cell].groups) != 0
}
