package race

import (
	"math/bits"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
)

// privateSpans is the whole history of a page of global memory while each cell has been used by one thread only,
// and always together with the same neighbours. Most outputs end that way, and so never need a stamp for each cell.
type privateSpans struct {
	spans []privateSpan
	// used has a bit for each cell.
	used    [device.PageSize / 64]uint64
	wasRead bool
}

// privateSpan has the stamps of its first lane: that of the last write, and that of the last read since. Either may be 0.
type privateSpan struct {
	write, read Stamp
	cell, cells uint16
}

const (
	// usualPrivateSpans is about how many fill a page of floats, and mostPrivateSpans where they would save little room.
	usualPrivateSpans = 34
	mostPrivateSpans  = 128
)

// privateSpan returns the record of a span that the lanes have to themselves, which it adds if it is new.
// It returns nil if the history would no longer be of that kind.
func (c *check) privateSpan(span Span) *privateSpan {
	s, shift := c.shadow, bits.TrailingZeros(uint(span.Size))
	p := &s.private
	if len(s.writes) != 0 || !s.global || c.site.Strong || c.detector.Plain || len(p.spans) != 0 && shift != s.shift {
		return nil
	}
	if len(p.spans) == 0 {
		s.shift, p.wasRead, p.spans = shift, false, slices.Grow(p.spans, usualPrivateSpans)
		clear(p.used[:])
	}
	cell, cells := uint16(span.At>>shift), uint16(span.Lanes)
	lanes, words := uint64(1)<<cells-1, p.used[cell/64:]
	low, high := lanes<<(cell%64), lanes>>(64-cell%64)
	if words[0]&low != 0 || high != 0 && words[1]&high != 0 {
		at := slices.IndexFunc(p.spans, func(own privateSpan) bool { return own.cell == cell })
		if at < 0 || p.spans[at].cells != cells || (max(p.spans[at].write, p.spans[at].read)^c.me)&c.who != 0 {
			return nil
		}
		return &p.spans[at]
	}
	if len(p.spans) == mostPrivateSpans {
		return nil
	}
	words[0] |= low
	if high != 0 {
		words[1] |= high
	}
	p.spans = append(p.spans, privateSpan{cell: cell, cells: cells})
	return &p.spans[len(p.spans)-1]
}

// readPrivately records a read if it is of a private span, and reports whether it is.
func (c *check) readPrivately(span Span) bool {
	if span.Broadcast && span.Lanes > 1 || c.site.NonCoherent || c.detector.isExhaustive(c.site.Index) {
		return false
	}
	own := c.privateSpan(span)
	if own != nil {
		own.read, c.shadow.private.wasRead = c.me, true
	}
	return own != nil
}

// writePrivately is readPrivately for a write. It leaves those that need more than a stamp to the cells.
func (c *check) writePrivately(span Span, change *Change) bool {
	own := c.privateSpan(span)
	if own == nil || (own.write != 0 || c.shadow.private.wasRead) && (c.site.Volatile || c.mayBeSilent(change, span.At)) {
		return false
	}
	own.write, own.read = c.me, 0
	return true
}

// spellOut gives each cell of the private spans its stamps.
func (s *Shadow) spellOut() {
	p := &s.private
	if len(p.spans) == 0 {
		return
	}
	s.allocate(&s.writes)
	if p.wasRead {
		s.allocate(&s.reads.latest)
	}
	for _, span := range p.spans {
		span.spellOut(s.writes, span.write)
		span.spellOut(s.reads.latest, span.read)
	}
	p.spans = p.spans[:0]
}

func (p privateSpan) spellOut(list []Stamp, first Stamp) {
	if first != 0 {
		cells := list[p.cell:][:p.cells]
		for lane := range cells {
			cells[lane] = first + Stamp(lane)
		}
	}
}
