package emu

import (
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
)

// payload is the bytes that an asynchronous copy carries.
type payload struct {
	data []byte
	// taints has one for each byte, or none while all are defined.
	taints []byteTaint
}

type byteTaint struct {
	bits byte
	from *memory.Origin
}

// reset makes it size zeros.
func (p *payload) reset(size int) {
	p.data, p.taints = slices.Grow(p.data[:0], size)[:size], p.taints[:0]
	clear(p.data)
}

func (p *payload) taint(at int, t byteTaint) {
	if len(p.taints) == 0 {
		p.taints = slices.Grow(p.taints, len(p.data))[:len(p.data)]
		clear(p.taints)
	}
	p.taints[at] = t
}

// take copies size bytes of a span to a place in the payload.
func (p *payload) take(w *warp, s *program.Step, from *span, place, size int) {
	page := from.page
	copy(p.data[place:place+size], page.Data[from.at:])
	var unwritten *memory.Origin
	for first := 0; first < size; first += device.PageSize {
		end := min(first+device.PageSize, size)
		if page.Defined(from.at+first, end-first) {
			continue
		}
		for i := first; i < end; i++ {
			bits := page.Undefined[from.at+i]
			if bits == 0 {
				continue
			}
			_, origin := page.FirstUndefined(from.at + i)
			if origin == nil {
				if unwritten == nil {
					unwritten = w.undefined.newOrigin(memory.Unwritten, s, from.lane, from.region, from.offset+int64(i))
				}
				origin = unwritten
			}
			p.taint(place+i, byteTaint{bits, origin})
		}
	}
}

// put is the inverse of take.
func (p *payload) put(w *warp, to *span, place, size int) {
	to.page.Put(to.at, p.data[place:place+size])
	if len(p.taints) == 0 {
		return
	}
	for i, t := range p.taints[place : place+size] {
		w.undefined.taint(to, to.at+i, 1, uint64(t.bits), t.from)
	}
}

// swap exchanges two runs of bytes.
func (p *payload) swap(a, b int) {
	type piece = [pieceBytes]byte
	x, y := (*piece)(p.data[a:]), (*piece)(p.data[b:])
	*x, *y = *y, *x
	if len(p.taints) != 0 {
		x, y := (*[pieceBytes]byteTaint)(p.taints[a:]), (*[pieceBytes]byteTaint)(p.taints[b:])
		*x, *y = *y, *x
	}
}

// origin returns that of the first undefined byte among some, or nil.
func (p *payload) origin(place, size int) *memory.Origin {
	if len(p.taints) != 0 {
		for _, t := range p.taints[place : place+size] {
			if t.bits != 0 {
				return t.from
			}
		}
	}
	return nil
}

// setElement replaces an element with a computed one, all of which is undefined if it has an origin.
func (p *payload) setElement(place, size int, value uint64, from *memory.Origin) {
	for i := range size {
		p.data[place+i] = byte(value >> (8 * i))
		if from != nil {
			p.taint(place+i, byteTaint{0xff, from.Computed()})
		}
	}
}
