package race

import (
	"math/bits"

	"github.com/kspec-go/kspec/internal/device"
)

// firstWrites is the whole history of a page of global memory whose cells have each been written at most once,
// and never read. Most outputs end that way, and so never need a stamp for each cell.
type firstWrites struct {
	spans []firstWrite
	// written has a bit for each cell.
	written [device.PageSize / 64]uint64
}

type firstWrite struct {
	stamp       Stamp
	cell, cells uint16
}

// mostFirstWrites is where they would take more room than the stamps.
const mostFirstWrites = 128

// addFirstWrite reports whether the history is still of that kind with a write, and if so adds it.
func (s *Shadow) addFirstWrite(span Span, stamp Stamp) bool {
	f, shift := &s.first, bits.TrailingZeros(uint(span.Size))
	if len(s.writes) != 0 || len(f.spans) == mostFirstWrites || len(f.spans) != 0 && shift != s.shift {
		return false
	}
	if len(f.spans) == 0 {
		s.shift = shift
		clear(f.written[:])
	}
	cell := span.At >> shift
	lanes, words := uint64(1)<<span.Lanes-1, f.written[cell/64:]
	low, high := lanes<<(cell%64), lanes>>(64-cell%64)
	if words[0]&low != 0 || high != 0 && words[1]&high != 0 {
		return false
	}
	words[0] |= low
	if high != 0 {
		words[1] |= high
	}
	f.spans = append(f.spans, firstWrite{stamp, uint16(cell), uint16(span.Lanes)})
	return true
}

// spellOut gives each cell of the first writes its stamp.
func (s *Shadow) spellOut() {
	if len(s.first.spans) == 0 {
		return
	}
	s.allocate(&s.writes)
	for _, span := range s.first.spans {
		cells := s.writes[span.cell:][:span.cells]
		for lane := range cells {
			cells[lane] = span.stamp + Stamp(lane)
		}
	}
	s.first.spans = s.first.spans[:0]
}
