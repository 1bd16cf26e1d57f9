// Package memory holds the emulator's memory: its addresses, its bounds, and which of its bits are undefined.
//
// A Space is global memory, and outlives launches. A launch works on copies of the pages that it touches, which it
// commits or discards as a whole. Shared and local variables are Regions that belong to no Space.
package memory

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	// WideGuard is a guard that no offset made from a 32-bit index can cross.
	WideGuard = 1 << 39

	// AllocationAlignment is the least that a kernel may assume. An allocation starts so far into a guard's multiple.
	AllocationAlignment = 256

	maxVariableBytes = 1 << 30
	maxBufferBytes   = 1 << 38
)

// Space is global memory. An address is never used twice. Its methods must not be called while a launch runs.
type Space struct {
	// Launch is given to the origins of undefined bits, so that the caller can tell which launch made them.
	Launch any
	// OnRead, if set, learns of each read of global memory that goes to a shadow, which keeps only a byte's last access.
	// Several goroutines may call it at once.
	OnRead func(site *race.Site, address uint64, size int)
	// MostTouched bounds the bytes of the pages that one launch works on, unless it is 0.
	MostTouched int64
	// FollowsConstants has constant variables checked as global ones are. Writes to them are then the caller's to report.
	FollowsConstants bool

	// Its addresses go from first up to end. The guard is 0 where it narrows as allocations are made.
	first, end, guard uint64
	// regions are in order of address. Each has a window that ends where that of the next begins.
	regions    []*Region
	windowEnds []uint64
	// placed are the regions at addresses of the host's own, which have no guards.
	placed []*Region

	followsUndefined bool
	mu               sync.Mutex
	touched          []*Region
	touchedPages     atomic.Int64
}

// allocation is the lasting contents of a region of a Space, and the running launch's copies of them.
type allocation struct {
	space                       *Space
	isVariable, isResult, freed bool
	data                        []byte
	// undefined has an element for each page. It is nil for a buffer, unless that has bufferBits, its Undefined.
	undefined  []lastingTaint
	bufferBits []byte
	sparse     *device.Sparse
	// The host can change shared data unseen. Otherwise version counts its changes.
	shared  bool
	version uint64

	state       atomic.Uint32
	pages       []atomic.Pointer[Page]
	sparsePages sync.Map
	sparseCount atomic.Int64
	// recent is a cache of sparsePages.
	recent []atomic.Pointer[Page]
	// These are set while it is frozen.
	inPlace    *Page
	frozenBy   any
	footprints []*Footprint
}

// NewSpace returns an empty space that leaves guard bytes unused on each side of an allocation, so that an overrun
// lands in no neighbour. The guard is a power of two, of at least 512.
func NewSpace(guard uint64) *Space {
	return &Space{first: firstGlobal, end: math.MaxInt64, guard: guard}
}

// NewArena returns a space whose addresses go from first up to end, so that a process can have the same.
// Its guards start at 1 GiB, and narrow so that millions of allocations fit.
func NewArena(first, end uint64) *Space { return &Space{first: first, end: end} }

func (s *Space) nextGuard() uint64 {
	if s.guard != 0 {
		return s.guard
	}
	const widest, narrowest, perDoubling = 1 << 30, 1 << 16, 1 << 38
	return min(max(uint64(perDoubling)>>bits.Len(uint(len(s.regions))), narrowest), widest)
}

func pagesFor(size int64) int64 { return (size + device.PageSize - 1) / device.PageSize }

// add gives a region its address, and the means to be worked on.
func (s *Space) add(r *Region, a *allocation) error {
	start, guard := s.first, s.nextGuard()
	if count := len(s.windowEnds); count > 0 {
		start = s.windowEnds[count-1]
	}
	r.Address = start + guard + AllocationAlignment
	end := (r.Address + uint64(r.size) + 2*guard - 1) &^ (guard - 1)
	if end > s.end {
		return fmt.Errorf("%w: the emulator has no addresses left", device.ErrTooLarge)
	}
	s.regions, s.windowEnds = append(s.regions, r), append(s.windowEnds, end)
	s.attach(r, a)
	return nil
}

func (s *Space) attach(r *Region, a *allocation) {
	a.space, r.allocation = s, a
	switch {
	case a.sparse != nil:
		a.recent = make([]atomic.Pointer[Page], recentPages)
	case r.ReadOnly:
		r.whole = &Page{Data: a.data}
	default:
		a.pages = make([]atomic.Pointer[Page], pagesFor(r.size))
	}
}

func newAllocation(name string, space ptx.Space, data []byte) (*Region, *allocation) {
	size := int64(len(data))
	r := &Region{Name: name, Space: space, End: size, size: size, ReadOnly: space != ptx.Global}
	return r, &allocation{data: data, undefined: make([]lastingTaint, pagesFor(size))}
}

// Alloc returns the region of an allocation that is kept in data, and that counts as defined. Name is what findings
// call it. The host may change shared data between launches without telling.
func (s *Space) Alloc(name string, data []byte, shared bool) (*Region, error) {
	r, a := newAllocation(name, ptx.Global, data)
	a.shared = shared
	return r, s.add(r, a)
}

// Place is Alloc at a given address, which lies outside the space's own.
func (s *Space) Place(name string, address uint64, data []byte) *Region {
	r, a := newAllocation(name, ptx.Global, data)
	r.Address = address
	s.attach(r, a)
	s.placed = append(s.placed, r)
	return r
}

// Define returns the address of a new variable that holds zeros. Kernels can change only one in global memory.
func (s *Space) Define(v *ptx.Variable) (uint64, error) {
	if v.Size > maxVariableBytes {
		return 0, &device.UnsupportedError{What: fmt.Sprintf("the variable %s of %d bytes", v.Name, v.Size)}
	}
	r, a := newAllocation(v.Name, v.Space, make([]byte, v.Size))
	a.isVariable = true
	r.ReadOnly = r.ReadOnly && (v.Space != ptx.Const || !s.FollowsConstants)
	err := s.add(r, a)
	return r.Address, err
}

// Map returns an address at which one launch can work on a buffer, as its role and view allow.
func (s *Space) Map(b *device.Buffer) (uint64, error) {
	if b.Size() > maxBufferBytes {
		return 0, fmt.Errorf("%w: %s has more than %d bytes", device.ErrTooLarge, b.Name, int64(maxBufferBytes))
	}
	input := b.Role == device.Input
	r := &Region{
		Name: b.Name, Space: ptx.Global, End: b.Size(), ReadOnly: input, Input: input,
		size: b.Size(), blank: b.Role == device.Output,
	}
	if b.View.ItemSize != 0 {
		if err := r.restrict(b.View, b.Sparse == nil); err != nil {
			return 0, err
		}
	}
	a := &allocation{data: b.Data, sparse: b.Sparse, isResult: !input && b.Role != device.Scratch, bufferBits: b.Undefined}
	for bits := range slices.Chunk(b.Undefined, device.PageSize) {
		// Only pages that a launch copies have undefined bits.
		r.ReadOnly, a.undefined = false, append(a.undefined, lastingTaint{bits: bits}.slice(0, len(bits)))
	}
	err := s.add(r, a)
	return r.Address, err
}

// Free ends an allocation. Its addresses stay known, so that a later use is told by name, unless it was placed.
func (s *Space) Free(r *Region) {
	r.End, r.whole, r.allocation = r.Start, nil, &allocation{space: s, freed: true}
	s.placed = slices.DeleteFunc(s.placed, func(other *Region) bool { return other == r })
}

// Find returns the region that an address lies in or near, or nil. Launches may call it.
func (s *Space) Find(address uint64) *Region {
	index, atEnd := slices.BinarySearch(s.windowEnds, address)
	if atEnd {
		index++
	}
	if index < len(s.regions) && address >= s.first {
		return s.regions[index]
	}
	for _, r := range s.placed {
		if address-r.Address < uint64(r.size) {
			return r
		}
	}
	return nil
}

// Write copies data to an address, which is then defined.
func (s *Space) Write(address uint64, data []byte) error {
	r := s.Find(address)
	if r == nil || r.allocation.sparse != nil {
		return fmt.Errorf("writes %#x, which lies in no allocation", address)
	}
	offset, size := int64(address-r.Address), int64(len(data))
	if !r.Holds(offset, size) {
		return fmt.Errorf("writes %s", r.DescribeOverrun(offset, size))
	}
	r.Write(offset, data)
	return nil
}
