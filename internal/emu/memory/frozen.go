package memory

import (
	"errors"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/race"
)

// A program does not say which allocations a kernel only reads. So one that a launch first loads from is frozen: it is
// read in place, with no copy and no shadow, and only which bytes were read is noted. A write then ends the attempt.

// The states of an allocation in a launch.
const (
	untouched uint32 = iota
	paged
	frozen
)

// ErrFrozen is the error of Page for a frozen region.
var ErrFrozen = errors.New("a frozen allocation is needed for more than loads")

// IsUntouched reports whether the launch could still freeze the region.
func (r *Region) IsUntouched() bool {
	return r.allocation != nil && r.allocation.state.Load() == untouched
}

// Frozen returns the whole region if it is frozen, or else nil.
func (r *Region) Frozen() *Page {
	if a := r.allocation; a != nil && a.state.Load() == frozen {
		return a.inPlace
	}
	return nil
}

// Freeze freezes an untouched allocation, unless it serves only one launch or has undefined bits.
// FrozenBy then returns the cause.
func (r *Region) Freeze(cause any) {
	a := r.allocation
	hasBits := func(t lastingTaint) bool { return t.bits != nil }
	lasts := a.undefined != nil && a.bufferBits == nil
	if !lasts || r.Address%race.MaxAccessBytes != 0 || slices.ContainsFunc(a.undefined, hasBits) {
		r.touch(paged, nil)
	} else {
		r.touch(frozen, cause)
	}
}

// FrozenBy returns what was given to Freeze.
func (r *Region) FrozenBy() any { return r.allocation.frozenBy }

// touch gives an untouched allocation its state, and returns the one that it has.
func (r *Region) touch(state uint32, cause any) uint32 {
	a, s := r.allocation, r.allocation.space
	if a.state.Load() == untouched {
		s.mu.Lock()
		defer s.mu.Unlock()
		if a.state.Load() == untouched {
			if state == frozen {
				a.inPlace, a.frozenBy = &Page{Data: a.data}, cause
			}
			s.touched = append(s.touched, r)
			a.state.Store(state)
		}
	}
	return a.state.Load()
}

const (
	wordBytes  = 64
	chunkBytes = 1 << 15
)

// Footprint is the bytes of a frozen region that one site has read. Several goroutines may add to it.
type Footprint struct {
	site   *race.Site
	chunks []atomic.Pointer[chunk]
}

// chunk has a bit for each byte.
type chunk [chunkBytes / wordBytes]atomic.Uint64

// FootprintOf returns that of a site in a frozen region.
func (r *Region) FootprintOf(site *race.Site) *Footprint {
	a := r.allocation
	a.space.mu.Lock()
	defer a.space.mu.Unlock()
	compare := func(f *Footprint, index int) int { return f.site.Index - index }
	index, found := slices.BinarySearchFunc(a.footprints, site.Index, compare)
	if !found {
		a.footprints = slices.Insert(a.footprints, index, &Footprint{site, make([]atomic.Pointer[chunk], r.size/chunkBytes+1)})
	}
	return a.footprints[index]
}

// Add notes that size bytes were read.
func (f *Footprint) Add(offset, size uint64) {
	for size > 0 {
		slot := &f.chunks[offset/chunkBytes]
		if slot.Load() == nil {
			slot.CompareAndSwap(nil, new(chunk))
		}
		length := min(size, wordBytes-offset%wordBytes)
		word, read := &slot.Load()[offset%chunkBytes/wordBytes], (uint64(1)<<length-1)<<(offset%wordBytes)
		if word.Load()&read != read {
			word.Or(read)
		}
		offset, size = offset+length, size-length
	}
}

// eachFrozenPage visits the pages that were read, in order, with their bits in each footprint.
func (a *allocation) eachFrozenPage(visit func(offset int64, p *Page, read [][]atomic.Uint64)) {
	var nothing chunk
	read := make([][]atomic.Uint64, len(a.footprints))
	for offset := 0; offset < len(a.data); offset += device.PageSize {
		var union uint64
		for i, f := range a.footprints {
			own := f.chunks[offset/chunkBytes].Load()
			if own == nil {
				read[i] = nothing[:device.PageSize/wordBytes]
				continue
			}
			read[i] = own[offset%chunkBytes/wordBytes:][:device.PageSize/wordBytes]
			for word := 0; word < len(read[i]) && union == 0; word++ {
				union = read[i][word].Load()
			}
		}
		if union != 0 {
			visit(int64(offset), &Page{Data: a.data[offset:min(offset+device.PageSize, len(a.data))]}, read)
		}
	}
}

// eachFrozenRun is EachAccess for a frozen allocation. A byte that several sites read counts for the first.
func (a *allocation) eachFrozenRun(visit func(offset int64, run race.Run)) {
	a.eachFrozenPage(func(offset int64, _ *Page, read [][]atomic.Uint64) {
		var run race.Run
		for at := 0; at < device.PageSize; {
			length, access := wordBytes-at%wordBytes, race.Stamp(0)
			for i, f := range a.footprints {
				rest := read[i][at/wordBytes].Load() >> (at % wordBytes)
				if rest&1 != 0 {
					length, access = min(length, bits.TrailingZeros64(^rest)), race.SomeAccessAt(f.site)
					break
				}
				length = min(length, bits.TrailingZeros64(rest))
			}
			if access != run.Access {
				if run.Access != 0 {
					visit(offset, run)
				}
				run = race.Run{At: at, Access: access}
			}
			at += length
			run.End = at
		}
		if run.Access != 0 {
			visit(offset, run)
		}
	})
}
