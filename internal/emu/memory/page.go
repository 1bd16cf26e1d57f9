package memory

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/race"
)

// Page is the memory that a launch works on: a copy of a piece of an allocation, or a whole variable.
type Page struct {
	// Lock is for the pages of global memory, which workers share.
	Lock   sync.Mutex
	use    atomic.Uint32
	noting sync.Once
	// index is that of a page of a sparse buffer.
	index int64
	Data  []byte
	// Undefined has the bits that nothing wrote, or that came from such bits. It is empty while there are none.
	Undefined []byte
	// origins says, for bytes of the second sort, where they came from.
	origins []*Origin
	// defined is where DropUndefinedIfNone last found an undefined byte.
	defined int
	Shadow  race.Shadow
}

var (
	pagePool = sync.Pool{New: func() any { return new(Page) }}
	zeros    [device.PageSize]byte
	ones     = bytes.Repeat([]byte{0xff}, device.PageSize)
)

// Slack is how far past the end of a shared or local variable its data and undefined bits may be read.
const Slack = 48

// reset makes the page size bytes that nothing has touched: those of initial, then zeros.
func (p *Page) reset(size int, initial []byte, blank, global bool) {
	room := size
	if !global {
		room += Slack
	}
	p.Data = slices.Grow(p.Data[:0], room)[:size]
	clear(p.Data[copy(p.Data, initial):])
	p.Undefined, p.origins, p.defined = p.Undefined[:0], nil, 0
	if blank {
		p.Undefined = slices.Grow(p.Undefined, room)[:size]
		for rest := p.Undefined; len(rest) > 0; {
			rest = rest[copy(rest, ones):]
		}
	}
	p.Shadow.Reset(size, global)
	p.use.Store(0)
	p.noting = sync.Once{}
}

// PageUse is a way to work on a page of global memory, of which a launch may have only one for each page.
type PageUse uint32

// The uses.
const (
	Checked PageUse = iota + 1 // by accesses that go to its shadow
	Summed                     // by atomics that need not
)

// Claim reports whether the page has had no other use.
func (p *Page) Claim(use PageUse) bool {
	if p.use.Load() == 0 {
		p.use.CompareAndSwap(0, uint32(use))
	}
	return p.use.Load() == uint32(use)
}

// NoteUpdates has a Summed page keep which bytes its atomics reach. None has fewer than size.
func (p *Page) NoteUpdates(size int) { p.noting.Do(func() { p.Shadow.PrepareUpdates(size) }) }

// Defined reports whether every bit of up to PageSize bytes is defined.
func (p *Page) Defined(at, size int) bool {
	return len(p.Undefined) == 0 || bytes.Equal(p.Undefined[at:at+size], zeros[:size])
}

// DropUndefinedIfNone empties Undefined if all bytes from first on have been written, which makes accesses cheaper.
func (p *Page) DropUndefinedIfNone(first int) {
	const stride = 64
	if len(p.Undefined) == 0 || p.origins != nil {
		return
	}
	for p.defined = max(p.defined, first); p.defined < len(p.Data); p.defined += stride {
		if !p.Defined(p.defined, min(stride, len(p.Data)-p.defined)) {
			return
		}
	}
	p.Undefined = p.Undefined[:0]
}

// Put stores defined bytes.
func (p *Page) Put(at int, data []byte) {
	copy(p.Data[at:], data)
	if len(p.Undefined) != 0 {
		clear(p.Undefined[at : at+len(data)])
	}
}

// Taint marks bits of up to 8 bytes as undefined.
func (p *Page) Taint(at, size int, undefined uint64, from *Origin) {
	if undefined == 0 {
		return
	}
	if len(p.Undefined) == 0 {
		p.Undefined = append(p.Undefined, make([]byte, len(p.Data)+Slack)...)[:len(p.Data)]
	}
	if p.origins == nil {
		p.origins = make([]*Origin, len(p.Data))
	}
	for i := range size {
		p.Undefined[at+i], p.origins[at+i] = byte(undefined>>(8*i)), from
	}
}

// FirstUndefined finds the next undefined byte, which must exist. Its origin is nil if nothing wrote it.
func (p *Page) FirstUndefined(at int) (skipped int, from *Origin) {
	for p.Undefined[at+skipped] == 0 {
		skipped++
	}
	if p.origins == nil {
		return skipped, nil
	}
	return skipped, p.origins[at+skipped]
}

// Uint reads a little-endian value of 1, 2, 4 or 8 bytes.
func Uint(data []byte, size int) uint64 {
	switch size {
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	case 2:
		return uint64(binary.LittleEndian.Uint16(data))
	case 8:
		return binary.LittleEndian.Uint64(data)
	}
	return uint64(data[0])
}

// PutUint is the inverse of Uint.
func PutUint(data []byte, size int, value uint64) {
	switch size {
	case 4:
		binary.LittleEndian.PutUint32(data, uint32(value))
	case 2:
		binary.LittleEndian.PutUint16(data, uint16(value))
	case 8:
		binary.LittleEndian.PutUint64(data, value)
	default:
		data[0] = byte(value)
	}
}
