package memory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/race"
)

const (
	maxSparsePages = 1 << 18
	// recentPages is a prime, so that pages at any stride spread over it.
	recentPages = 251
	// pagesPerCopier is how many pages are worth a goroutine to copy.
	pagesPerCopier = 256
)

// ErrTouchedTooMuch is the error of a launch that passes Space.MostTouched.
var ErrTouchedTooMuch = fmt.Errorf("%w to check", device.ErrTooLarge)

// Begin starts a launch's work on the space, which Commit or Discard must end.
// Unless it follows undefined bits, all that it touches counts as defined.
func (s *Space) Begin(followsUndefined bool) { s.followsUndefined = followsUndefined }

func (r *Region) pageSize(index int64) int {
	return int(min(device.PageSize, r.size-index*device.PageSize))
}

// Page returns the launch's copy of a page of a region that is not Whole. Several goroutines may call it at once.
func (r *Region) Page(index int64) (*Page, error) {
	a := r.allocation
	if r.touch(paged, nil) == frozen {
		return nil, ErrFrozen
	}
	if a.sparse != nil {
		return r.sparsePage(index)
	}
	slot := &a.pages[index]
	if slot.Load() == nil {
		if most := a.space.MostTouched; most != 0 && a.space.touchedPages.Add(1) > pagesFor(most) {
			return nil, fmt.Errorf("%w: it touched more than %d MiB", ErrTouchedTooMuch, most>>20)
		}
		slot.CompareAndSwap(nil, r.copyPage(index, a.data[index*device.PageSize:]))
	}
	return slot.Load(), nil
}

func (r *Region) copyPage(index int64, data []byte) *Page {
	a, s := r.allocation, r.allocation.space
	p := pagePool.Get().(*Page)
	p.reset(r.pageSize(index), data, r.blank && s.followsUndefined, true)
	if a.undefined != nil && s.followsUndefined {
		taint := a.taintOf(index)
		p.Undefined, p.origins = append(p.Undefined, taint.bits...), slices.Clone(taint.origins)
	}
	return p
}

func (r *Region) sparsePage(index int64) (*Page, error) {
	a := r.allocation
	recent := &a.recent[index%recentPages]
	if p := recent.Load(); p != nil && p.index == index {
		return p, nil
	}
	found, ok := a.sparsePages.Load(index)
	if !ok {
		if a.sparseCount.Add(1) > maxSparsePages {
			return nil, fmt.Errorf("%w: it touched more than %d pages of %s", device.ErrTooLarge, maxSparsePages, r.Name)
		}
		p := r.copyPage(index, nil)
		p.index = index
		a.sparse.Fill(index*device.PageSize, p.Data)
		found, _ = a.sparsePages.LoadOrStore(index, p)
	}
	recent.Store(found.(*Page))
	return found.(*Page), nil
}

// AllowWrites lets later launches change their own copy of an input, which is never committed.
func (r *Region) AllowWrites() {
	r.ReadOnly, r.whole = false, nil
	if a := r.allocation; a.sparse == nil {
		a.pages = make([]atomic.Pointer[Page], pagesFor(r.size))
	}
}

// eachPage visits the pages that were touched, in order.
func (a *allocation) eachPage(visit func(offset int64, p *Page)) {
	if a.inPlace != nil {
		a.eachFrozenPage(func(offset int64, p *Page, _ [][]atomic.Uint64) { visit(offset, p) })
		return
	}
	for index := range a.pages {
		if p := a.pages[index].Load(); p != nil {
			visit(int64(index)*device.PageSize, p)
		}
	}
	if a.sparse == nil {
		return
	}
	touched := map[int64]*Page{}
	for index, p := range a.sparsePages.Range {
		touched[index.(int64)] = p.(*Page)
	}
	for _, index := range slices.Sorted(maps.Keys(touched)) {
		visit(index*device.PageSize, touched[index])
	}
}

func (s *Space) touchedInOrder() []*Region {
	slices.SortFunc(s.touched, func(a, b *Region) int { return cmp.Compare(a.Address, b.Address) })
	return s.touched
}

// EachUndefinedResult visits the undefined bytes that the launch stored in buffers that are its results,
// each with the plain write that put it there, or 0.
func (s *Space) EachUndefinedResult(visit func(Undefined, race.Stamp)) {
	for _, r := range s.touchedInOrder() {
		if !r.allocation.isResult {
			continue
		}
		r.allocation.eachPage(func(offset int64, p *Page) {
			for at, from := range p.origins {
				if from != nil && p.Undefined[at] != 0 && !r.allocation.keeps(from) {
					visit(Undefined{r, offset + int64(at), from}, p.Shadow.LastWrite(at))
				}
			}
		})
	}
}

// keeps reports whether a buffer can go on following bits that were merely copied into it, as padding is.
func (a *allocation) keeps(from *Origin) bool {
	return a.bufferBits != nil && !from.IsComputed && (from.Cause == Unwritten || from.Cause == UnsetRegister)
}

// Commit makes what the launch did last, with the help of so many goroutines.
func (s *Space) Commit(workers int) {
	var copiers sync.WaitGroup
	for _, r := range s.touched {
		switch a := r.allocation; {
		case r.Input || a.inPlace != nil:
		case a.sparse != nil:
			a.sparse.Touched = map[int64][]byte{}
			a.eachPage(func(offset int64, p *Page) { a.sparse.Touched[offset], p.Data = p.Data, nil })
		default:
			a.version++
			share := max(pagesPerCopier, len(a.pages)/workers+1)
			for first := share; first < len(a.pages); first += share {
				copiers.Go(func() { a.commitPages(first, share) })
			}
			a.commitPages(0, share)
		}
	}
	copiers.Wait()
	s.Discard()
}

func (a *allocation) commitPages(first, count int) {
	for index := first; index < min(first+count, len(a.pages)); index++ {
		p := a.pages[index].Load()
		if p == nil {
			continue
		}
		a.store(index, p)
		switch {
		case a.undefined == nil:
		case p.Defined(0, len(p.Data)):
			a.undefined[index] = lastingTaint{}
		default:
			a.undefined[index] = lastingTaint{slices.Clone(p.Undefined), p.origins}
		}
		if a.bufferBits != nil {
			bits := a.bufferBits[index*device.PageSize:][:len(p.Data)]
			clear(bits[copy(bits, p.Undefined):])
		}
		// Given back here, the pages spread over the cores' pools.
		a.pages[index].Store(nil)
		pagePool.Put(p)
	}
}

func (a *allocation) store(index int, p *Page) {
	data := a.data[index*device.PageSize:]
	if !a.shared {
		copy(data, p.Data)
		return
	}
	// A thread of the host may have changed the rest of the page meanwhile.
	p.Shadow.EachRun(func(run race.Run) {
		if run.Writes {
			copy(data[run.At:], p.Data[run.At:run.End])
		}
	})
}

// Discard forgets what the launch did.
func (s *Space) Discard() {
	for _, r := range s.touched {
		a := r.allocation
		a.state.Store(untouched)
		if a.inPlace != nil {
			a.inPlace, a.frozenBy, a.footprints = nil, nil, nil
			continue
		}
		a.eachPage(func(_ int64, p *Page) { pagePool.Put(p) })
		clear(a.pages)
		clear(a.recent)
		a.sparsePages.Clear()
		a.sparseCount.Store(0)
	}
	s.touched = nil
	s.touchedPages.Store(0)
}
