// Package memory holds the emulator's memory: its addresses, its bounds, and which of its bits are undefined.
//
// A Space is global memory, and outlives launches. A launch works on copies of the pages that it touches, which it
// commits or discards as a whole. Shared and local variables are Regions that belong to no Space.
package memory

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	// WideGuard is a guard that no offset made from a 32-bit index can cross.
	WideGuard = 1 << 39

	maxVariableBytes   = 1 << 30
	maxAllocationBytes = 1 << 34
	maxBufferBytes     = 1 << 38
	// An allocation's address is a multiple of this but not of twice as much, the least that a kernel may assume.
	allocationAlignment = 256
)

// Space is global memory. An address is never used twice. Its methods must not be called while a launch runs.
type Space struct {
	guard uint64
	// regions are in order of address. Each has a window that ends where that of the next begins.
	regions    []*Region
	windowEnds []uint64

	followsUndefined bool
	mu               sync.Mutex
	touched          []*Region
}

// allocation is the lasting contents of a region of a Space, and the running launch's copies of them.
type allocation struct {
	space                       *Space
	isVariable, isResult, freed bool
	data                        []byte
	// undefined has an element for each page. It is nil for a buffer, which serves one launch.
	undefined []lastingTaint
	sparse    *device.Sparse

	touched     atomic.Bool
	pages       []atomic.Pointer[Page]
	sparsePages sync.Map
	sparseCount atomic.Int64
}

// lastingTaint is the undefined bits of a page between launches, as in Page. It is replaced, never changed.
type lastingTaint struct {
	bits    []byte
	origins []*Origin
}

// NewSpace returns an empty space that leaves guard bytes unused on each side of an allocation, so that an overrun
// lands in no neighbour. The guard is a power of two, of at least 512.
func NewSpace(guard uint64) *Space { return &Space{guard: guard} }

func pagesFor(size int64) int64 { return (size + device.PageSize - 1) / device.PageSize }

// add gives a region its address, and the means to be worked on.
func (s *Space) add(r *Region, a *allocation) error {
	start := uint64(firstGlobal)
	if count := len(s.windowEnds); count > 0 {
		start = s.windowEnds[count-1]
	}
	if start > math.MaxInt64 {
		return fmt.Errorf("%w: the emulator has no addresses left", device.ErrTooLarge)
	}
	a.space, r.allocation = s, a
	r.Address = start + s.guard + allocationAlignment
	s.regions = append(s.regions, r)
	s.windowEnds = append(s.windowEnds, (r.Address+uint64(r.size)+2*s.guard-1)&^(s.guard-1))
	switch {
	case a.sparse != nil:
	case r.ReadOnly:
		r.whole = &Page{Data: a.data}
	default:
		a.pages = make([]atomic.Pointer[Page], pagesFor(r.size))
	}
	return nil
}

func (s *Space) allocate(name string, space ptx.Space, size int64) (*Region, error) {
	if size < 0 || size > maxAllocationBytes {
		return nil, fmt.Errorf("%w: %s has %d bytes, and the most is %d",
			device.ErrTooLarge, name, size, int64(maxAllocationBytes))
	}
	r := &Region{Name: name, Space: space, End: size, size: size, ReadOnly: space != ptx.Global}
	return r, s.add(r, &allocation{data: make([]byte, size), undefined: make([]lastingTaint, pagesFor(size))})
}

// Alloc returns the address of size undefined bytes. Name is what findings call them.
func (s *Space) Alloc(name string, size int64) (uint64, error) {
	r, err := s.allocate(name, ptx.Global, size)
	if err != nil {
		return 0, err
	}
	for index := range r.allocation.undefined {
		r.allocation.undefined[index].bits = ones[:r.pageSize(int64(index))]
	}
	return r.Address, nil
}

// Define returns the address of a new variable that holds zeros. Kernels can change only one in global memory.
func (s *Space) Define(v *ptx.Variable) (uint64, error) {
	if v.Size > maxVariableBytes {
		return 0, &device.UnsupportedError{What: fmt.Sprintf("the variable %s of %d bytes", v.Name, v.Size)}
	}
	r, err := s.allocate(v.Name, v.Space, v.Size)
	if err != nil {
		return 0, err
	}
	r.allocation.isVariable = true
	return r.Address, nil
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
	err := s.add(r, &allocation{data: b.Data, sparse: b.Sparse, isResult: !input && b.Role != device.Scratch})
	return r.Address, err
}

// Free ends an allocation. Its addresses stay known, so that a later use is told by name.
func (s *Space) Free(address uint64) error {
	r := s.Find(address)
	if r == nil || r.Address != address || r.allocation.isVariable {
		return fmt.Errorf("frees %#x, where no allocation starts", address)
	}
	if r.allocation.freed {
		return fmt.Errorf("frees %s twice", r.Name)
	}
	r.End, r.whole, r.allocation = r.Start, nil, &allocation{space: s, freed: true}
	return nil
}

// Find returns the region that an address lies in or near, or nil. Launches may call it.
func (s *Space) Find(address uint64) *Region {
	index, atEnd := slices.BinarySearch(s.windowEnds, address)
	if atEnd {
		index++
	}
	if index == len(s.regions) || !IsGlobal(address) {
		return nil
	}
	return s.regions[index]
}

// locate finds the bytes of a copy by the host.
func (s *Space) locate(verb string, address uint64, size int) (*Region, int64, error) {
	r := s.Find(address)
	if r == nil || r.allocation.sparse != nil {
		return nil, 0, fmt.Errorf("%s %#x, which lies in no allocation", verb, address)
	}
	offset := int64(address - r.Address)
	if !r.Holds(offset, int64(size)) {
		return nil, 0, fmt.Errorf("%s %s", verb, r.DescribeOverrun(offset, int64(size)))
	}
	return r, offset, nil
}

// eachTaint visits the pages with undefined bits among size bytes, with the range of those bytes within each.
func (r *Region) eachTaint(offset int64, size int, visit func(t *lastingTaint, pageStart int64, from, to int)) {
	taints, end := r.allocation.undefined, offset+int64(size)
	for index := offset / device.PageSize; index < min(pagesFor(end), int64(len(taints))); index++ {
		if start := index * device.PageSize; taints[index].bits != nil {
			visit(&taints[index], start, int(max(offset-start, 0)), int(min(end-start, device.PageSize)))
		}
	}
}

// Write copies data to an address, which is then defined.
func (s *Space) Write(address uint64, data []byte) error {
	r, offset, err := s.locate("writes", address, len(data))
	if err != nil {
		return err
	}
	copy(r.allocation.data[offset:], data)
	r.eachTaint(offset, len(data), func(t *lastingTaint, _ int64, from, to int) {
		if to-from == len(t.bits) {
			*t = lastingTaint{}
			return
		}
		t.bits = slices.Clone(t.bits)
		clear(t.bits[from:to])
	})
	return nil
}

// Undefined is a byte with undefined bits.
type Undefined struct {
	Region *Region
	Offset int64
	// Origin is nil if nothing wrote the byte, and otherwise says where a kernel got what it wrote.
	Origin *Origin
}

// Read copies from an address into data. If that has undefined bytes, it returns the first that a kernel wrote,
// or else the first.
func (s *Space) Read(address uint64, data []byte) (*Undefined, error) {
	r, offset, err := s.locate("reads", address, len(data))
	if err != nil {
		return nil, err
	}
	copy(data, r.allocation.data[offset:])
	var found *Undefined
	r.eachTaint(offset, len(data), func(t *lastingTaint, pageStart int64, from, to int) {
		for at := from; at < to && (found == nil || found.Origin == nil && t.origins != nil); at++ {
			switch {
			case t.bits[at] == 0:
			case t.origins != nil && t.origins[at] != nil:
				found = &Undefined{r, pageStart + int64(at), t.origins[at]}
			case found == nil:
				found = &Undefined{r, pageStart + int64(at), nil}
			}
		}
	})
	return found, nil
}
