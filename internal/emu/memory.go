package emu

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	mostSparsePages = 1 << 18
	mostBufferBytes = 1 << 38
	// pagesPerWorker is how many pages are worth a goroutine to copy.
	pagesPerWorker = 256
)

// mapMemory makes the regions of the global address space: the program's variables, then the buffers.
// The kernel works on copies of their pages, so that an attempt can be given up.
func (l *launch) mapMemory() error {
	if err := l.bindArguments(); err != nil {
		return err
	}
	for _, v := range l.program.Globals {
		r := variableRegion(v)
		r.readOnly, r.initial = v.Space != ptx.Global, l.program.InitialBytes(v)
		if param := slices.Index(l.Entry.Params, v); param >= 0 {
			r.initial = l.arguments[param]
		}
		l.globals = append(l.globals, r)
	}
	for _, b := range l.Buffers {
		r, err := bufferRegion(b)
		if err != nil {
			return err
		}
		r.input = r.readOnly
		r.readOnly = r.input && !l.writesInputs
		r.initial, r.blank = b.Data, l.checked && b.Role == device.Output
		l.globals = append(l.globals, r)
	}
	for _, r := range l.globals {
		r.tracked, r.whole = l.checked && !r.readOnly, nil
		switch {
		case r.size > mostBufferBytes:
			return &device.UnsupportedError{What: fmt.Sprintf("a buffer of more than %d bytes", int64(mostBufferBytes))}
		case r.buffer != nil && r.buffer.Sparse != nil:
			r.sparse = new(sync.Map)
		case r.readOnly:
			r.whole = &page{data: r.initial}
		default:
			r.pages = make([]atomic.Pointer[page], (r.size+device.PageSize-1)/device.PageSize)
		}
	}
	return nil
}

func (l *launch) bindArguments() error {
	if len(l.Args) != len(l.Entry.Params) {
		return fmt.Errorf("%s takes %d arguments, and was given %d", l.Entry.Name, len(l.Entry.Params), len(l.Args))
	}
	for i, arg := range l.Args {
		value := slices.Clone(arg.Bytes)
		if int64(len(value)) != l.Entry.Params[i].Size {
			return fmt.Errorf("argument %d of %s has %d bytes, and needs %d", i+1, l.Entry.Name, len(value), l.Entry.Params[i].Size)
		}
		for _, p := range arg.Pointers {
			binary.LittleEndian.PutUint64(value[p.At:], program.GlobalAddress(len(l.program.Globals)+p.Buffer)+uint64(p.Offset))
		}
		l.arguments = append(l.arguments, value)
	}
	return nil
}

// pageAt returns the page that starts at index*PageSize in a region that has no whole page.
func (r *region) pageAt(index int64) *page {
	if r.sparse != nil {
		return r.sparsePageAt(index)
	}
	slot := &r.pages[index]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, r.newPage(index, r.initial[index*device.PageSize:]))
	}
	return slot.Load()
}

func (r *region) newPage(index int64, initial []byte) *page {
	p := pagePool.Get().(*page)
	p.reset(int(min(device.PageSize, r.size-index*device.PageSize)), initial, r.blank)
	return p
}

func (r *region) sparsePageAt(index int64) *page {
	found, ok := r.sparse.Load(index)
	if !ok {
		if r.sparsePages.Add(1) > mostSparsePages {
			panic(halt{fmt.Errorf("%w: it touched more than %d pages of %s", device.ErrTooLarge, mostSparsePages, r.name)})
		}
		p := r.newPage(index, nil)
		r.buffer.Sparse.Fill(index*device.PageSize, p.data)
		found, _ = r.sparse.LoadOrStore(index, p)
	}
	return found.(*page)
}

// eachPage visits the pages that were touched, in order.
func (r *region) eachPage(visit func(offset int64, p *page)) {
	for index := range r.pages {
		if p := r.pages[index].Load(); p != nil {
			visit(int64(index)*device.PageSize, p)
		}
	}
	if r.sparse != nil {
		touched := map[int64]*page{}
		for index, p := range r.sparse.Range {
			touched[index.(int64)] = p.(*page)
		}
		for _, index := range slices.Sorted(maps.Keys(touched)) {
			visit(index*device.PageSize, touched[index])
		}
	}
}

func (l *launch) storeResults() {
	var copiers sync.WaitGroup
	for _, r := range l.globals {
		switch {
		case r.buffer == nil || r.input:
		case r.sparse != nil:
			touched := map[int64][]byte{}
			r.eachPage(func(offset int64, p *page) { touched[offset] = slices.Clone(p.data) })
			r.buffer.Sparse.Touched = touched
		default:
			share := max(pagesPerWorker, len(r.pages)/l.config.Workers+1)
			for first := share; first < len(r.pages); first += share {
				copiers.Go(func() { r.storePages(first, share) })
			}
			r.storePages(0, share)
		}
	}
	copiers.Wait()
}

func (r *region) storePages(first, count int) {
	for index := first; index < min(first+count, len(r.pages)); index++ {
		if p := r.pages[index].Load(); p != nil {
			copy(r.buffer.Data[index*device.PageSize:], p.data)
			// Given back here, the pages spread over the cores' pools.
			r.pages[index].Store(nil)
			pagePool.Put(p)
		}
	}
}

func (l *launch) releaseMemory() {
	for _, r := range l.globals {
		r.eachPage(func(_ int64, p *page) { pagePool.Put(p) })
	}
}

func (m *machine) unlock() {
	if m.locked != nil {
		m.locked.mu.Unlock()
		m.locked = nil
	}
}

// loadBytes reads a little-endian value of 1, 2, 4 or 8 bytes.
func loadBytes(data []byte, size int) uint64 {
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
