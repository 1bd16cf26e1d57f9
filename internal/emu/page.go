package emu

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/clock"
	"github.com/kspec-go/kspec/internal/emu/program"
)

// page is a stretch of memory with its history: a piece of a buffer, or a whole shared or local variable.
type page struct {
	// mu is taken only for the pages of buffers, which machines share.
	mu   sync.Mutex
	data []byte
	// undefined has the bits that nothing wrote, or that came from such bits. It is empty while there are none.
	undefined []byte
	// origins says, for bytes of the second sort, where they came from.
	origins []*origin

	// The history has a cell for every 1<<shift bytes, as many as the smallest access so far. Each list is empty until needed.
	shift          int
	writes         []stamp
	reads, updates trail
	// writers is set for cells whose last write was silent; see addWriter.
	writers   []stamp
	flags     map[flagKey]*clock.Clock
	mbarriers map[int]*mbarrier
}

// trail keeps two of the accesses to each cell that need no order among themselves: reads, or atomics.
type trail struct{ latest, other []stamp }

func (t *trail) prepare(p *page) { p.prepare(&t.latest) }

func (t *trail) forget(cell int) {
	if len(t.latest) != 0 {
		t.latest[cell] = 0
	}
	if len(t.other) != 0 {
		t.other[cell] = 0
	}
}

var (
	pagePool = sync.Pool{New: func() any { return new(page) }}
	zeros    [device.PageSize]byte
	ones     = bytes.Repeat([]byte{0xff}, device.PageSize)
)

// zeroed returns size zeros, in the storage of s if it has room.
func zeroed[T any](s []T, size int) []T {
	if cap(s) < size {
		return make([]T, size)
	}
	clear(s[:size])
	return s[:size]
}

func (p *page) lists() [6]*[]stamp {
	return [...]*[]stamp{&p.writes, &p.reads.latest, &p.reads.other, &p.updates.latest, &p.updates.other, &p.writers}
}

// reset makes the page size bytes that nothing has touched: those of initial, then zeros.
func (p *page) reset(size int, initial []byte, blank bool) {
	p.data = slices.Grow(p.data[:0], size)[:size]
	clear(p.data[copy(p.data, initial):])
	p.undefined, p.origins, p.flags, p.mbarriers = p.undefined[:0], nil, nil, nil
	if blank {
		p.undefined = slices.Grow(p.undefined, size)[:size]
		for rest := p.undefined; len(rest) > 0; {
			rest = rest[copy(rest, ones):]
		}
	}
	p.shift = bits.TrailingZeros(program.MaxAccessBytes)
	for _, list := range p.lists() {
		*list = (*list)[:0]
	}
}

func (p *page) prepare(list *[]stamp) {
	if len(*list) == 0 {
		*list = zeroed(*list, len(p.data)>>p.shift+1)
	}
}

// cells returns the first cell of an access, and how many it has.
func (p *page) cells(at, size int) (first, count int) {
	if size < 1<<p.shift {
		p.refine(bits.TrailingZeros(uint(size)))
	}
	p.prepare(&p.writes)
	return at >> p.shift, size >> p.shift
}

func (p *page) refine(shift int) {
	for _, list := range p.lists() {
		if coarse := *list; len(coarse) != 0 {
			*list = make([]stamp, len(p.data)>>shift+1)
			for cell := range *list {
				(*list)[cell] = coarse[cell>>(p.shift-shift)]
			}
		}
	}
	p.shift = shift
}

func (p *page) defined(at, size int) bool {
	return len(p.undefined) == 0 || bytes.Equal(p.undefined[at:at+size], zeros[:size])
}

// put stores defined bytes.
func (p *page) put(at int, data []byte) {
	copy(p.data[at:], data)
	if len(p.undefined) != 0 {
		clear(p.undefined[at : at+len(data)])
	}
}

// spoil marks bits of up to 8 bytes as undefined.
func (p *page) spoil(at, size int, undefined uint64, from *origin) {
	if undefined == 0 {
		return
	}
	if len(p.undefined) == 0 {
		p.undefined = zeroed(p.undefined, len(p.data))
	}
	if p.origins == nil {
		p.origins = make([]*origin, len(p.data))
	}
	for i := range size {
		p.undefined[at+i], p.origins[at+i] = byte(undefined>>(8*i)), from
	}
}
