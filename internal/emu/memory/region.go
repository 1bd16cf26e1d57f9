package memory

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Region is one allocation or variable: all that a pointer into it may reach.
type Region struct {
	Name  string
	Space ptx.Space
	// Address is that of offset 0. Local variables have none.
	Address uint64
	// The bytes from Start up to End may be accessed, but for the gaps of a view.
	Start, End int64
	// ReadOnly memory cannot change. An Input must not.
	ReadOnly, Input bool
	// PerLaunch memory is set before each launch, so what one does to it concerns no other.
	PerLaunch bool
	// Screen takes the place of a shared variable's shadow, unless it is nil.
	Screen *race.Screen

	size int64
	// gaps has a bit for each item from Start on that is no element of the view.
	gaps []uint64
	// view has no ItemSize unless the region is a tensor.
	view device.View
	// A blank region starts undefined.
	blank bool

	// A region is one whole page, which is reset on first use if stale, or has the pages of its allocation.
	whole      *Page
	stale      bool
	allocation *allocation
}

// NewShared returns a shared variable for one block after another, which is kept in a page.
func NewShared(v SharedVariable, page *Page, blank bool) *Region {
	return &Region{
		Name: v.Name, Space: ptx.Shared, Address: uint64(v.Address), Start: v.Skew, End: v.Skew + v.Size,
		size: v.Skew + v.Size, blank: blank, whole: page, stale: true,
	}
}

// NewLocal returns the storage of a local variable for so many threads, which lie End bytes apart in its page.
func NewLocal(name string, start, end int64, threads int, blank bool) *Region {
	return &Region{
		Name: name, Space: ptx.Local, Start: start, End: end,
		size: end * int64(threads), blank: blank, whole: &Page{}, stale: true,
	}
}

// Clear makes a shared or local variable as it is when a block starts.
func (r *Region) Clear() { r.stale = true }

// CanRace reports whether threads can race for it.
func (r *Region) CanRace() bool { return !r.ReadOnly && r.Space != ptx.Local && r.Frozen() == nil }

// Whole returns the region as one page, or nil if it has pages of device.PageSize.
func (r *Region) Whole() *Page {
	if r.stale {
		r.refresh()
	}
	return r.whole
}

func (r *Region) refresh() {
	r.stale = false
	r.whole.reset(int(r.size), nil, r.blank, false)
}

// restrict lets only the elements of a view be accessed.
func (r *Region) restrict(view device.View, mayHaveGaps bool) error {
	r.view, r.Start, r.End = view, view.Start, view.Start
	if slices.Contains(view.Shape, 0) {
		return nil
	}
	items, dense := int64(1), true
	for _, axis := range axesByStride(view) {
		dense = dense && view.Strides[axis] <= items
		items += (view.Shape[axis] - 1) * view.Strides[axis]
	}
	r.End += items * int64(view.ItemSize)
	if r.Start < 0 || r.End > r.size || !dense && !mayHaveGaps {
		return fmt.Errorf("the view of %s does not fit its buffer", r.Name)
	}
	if !dense {
		r.gaps = slices.Repeat([]uint64{^uint64(0)}, int(items+63)/64)
		r.claim(axesByStride(view), 0)
	}
	return nil
}

// axesByStride lists the axes that have several elements, the one with the smallest stride first.
func axesByStride(view device.View) []int {
	var axes []int
	for axis, extent := range view.Shape {
		if extent > 1 && view.Strides[axis] > 0 {
			axes = append(axes, axis)
		}
	}
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(view.Strides[a], view.Strides[b]) })
	return axes
}

// claim takes the view's elements out of the gaps.
func (r *Region) claim(axes []int, item int64) {
	outer := axes[len(axes)-1]
	for range r.view.Shape[outer] {
		if len(axes) == 1 {
			r.gaps[item/64] &^= 1 << (item % 64)
		} else {
			r.claim(axes[:len(axes)-1], item)
		}
		item += r.view.Strides[outer]
	}
}

// IsDense reports whether it has no gaps.
func (r *Region) IsDense() bool { return r.gaps == nil }

// Holds reports whether size bytes from offset on may be accessed.
func (r *Region) Holds(offset, size int64) bool {
	return offset >= r.Start && offset <= r.End && r.Room(offset, size) == size
}

// Room is how many bytes from offset on, up to most, may be accessed.
func (r *Region) Room(offset, most int64) int64 {
	if offset < r.Start || offset >= r.End {
		return 0
	}
	most = min(most, r.End-offset)
	if r.gaps == nil {
		return most
	}
	size := int64(r.view.ItemSize)
	for item := (offset - r.Start) / size; item*size < offset-r.Start+most; item++ {
		if word := r.gaps[item/64] >> (item % 64); word == 0 {
			item |= 63
		} else if word&1 != 0 {
			return max(r.Start+item*size-offset, 0)
		}
	}
	return most
}

// IsResult reports whether the region is a buffer that holds a result of the launch.
func (r *Region) IsResult() bool { return r.allocation != nil && r.allocation.isResult }

// IsLasting reports whether the region is an allocation whose accesses may matter after the launch, unlike a buffer's.
func (r *Region) IsLasting() bool { return r.allocation != nil && r.allocation.undefined != nil }
