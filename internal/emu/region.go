package emu

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
)

// region is one variable or buffer: all that an address in its window may reach.
type region struct {
	name  string
	space ptx.Space
	// The bytes from start up to end may be accessed, but for the gaps of a view. Size is that of the storage.
	start, end, size int64
	// gaps has a bit for each item from start on that is no element of the view.
	gaps []uint64
	// buffer is nil for a variable.
	buffer *device.Buffer
	// A blank region starts undefined, and a tracked one is checked for races.
	readOnly, blank, tracked, input bool

	// A region has one whole page, which is reset on first use if stale,
	whole *page
	stale bool
	// or pages that are copied from initial, or computed, on first use.
	initial     []byte
	pages       []atomic.Pointer[page]
	sparse      *sync.Map
	sparsePages atomic.Int64
}

func variableRegion(v *ptx.Variable) *region {
	return &region{name: v.Name, space: v.Space, end: v.Size, size: v.Size, whole: &page{}}
}

func bufferRegion(b *device.Buffer) (*region, error) {
	view := b.View
	r := &region{name: b.Name, space: ptx.Global, buffer: b, size: b.Size(), start: view.Start, end: view.Start, readOnly: b.Role == device.Input}
	if view.ItemSize == 0 {
		r.start, r.end = 0, r.size
		return r, nil
	}
	if slices.Contains(view.Shape, 0) {
		return r, nil
	}
	items, dense := int64(1), true
	for _, axis := range axesByStride(view) {
		dense = dense && view.Strides[axis] <= items
		items += (view.Shape[axis] - 1) * view.Strides[axis]
	}
	r.end += items * int64(view.ItemSize)
	if r.start < 0 || r.end > r.size || !dense && b.Sparse != nil {
		return nil, fmt.Errorf("the view of %s does not fit its buffer", b.Name)
	}
	if !dense {
		r.gaps = slices.Repeat([]uint64{^uint64(0)}, int(items+63)/64)
		r.claim(view, axesByStride(view), 0)
	}
	return r, nil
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
func (r *region) claim(view device.View, axes []int, item int64) {
	outer := axes[len(axes)-1]
	for range view.Shape[outer] {
		if len(axes) == 1 {
			r.gaps[item/64] &^= 1 << (item % 64)
		} else {
			r.claim(view, axes[:len(axes)-1], item)
		}
		item += view.Strides[outer]
	}
}

// room is how many bytes from offset on, up to most, may be accessed.
func (r *region) room(offset, most int64) int64 {
	if offset < r.start || offset >= r.end {
		return 0
	}
	most = min(most, r.end-offset)
	if r.gaps == nil {
		return most
	}
	size := int64(r.buffer.View.ItemSize)
	for item := (offset - r.start) / size; item*size < offset-r.start+most; item++ {
		if word := r.gaps[item/64] >> (item % 64); word == 0 {
			item |= 63
		} else if word&1 != 0 {
			return max(r.start+item*size-offset, 0)
		}
	}
	return most
}

var mangledPart = regexp.MustCompile(`[1-9][0-9]*`)

// sourceName finds a variable's own name at the end of a mangled one, such as _ZZ7softmaxPfE3red.
func sourceName(symbol string) string {
	if !strings.HasPrefix(symbol, "_Z") {
		return symbol
	}
	name := symbol
	for rest := symbol; ; {
		digits := mangledPart.FindStringIndex(rest)
		if digits == nil {
			return name
		}
		length, _ := strconv.Atoi(rest[digits[0]:digits[1]])
		if rest = rest[digits[1]:]; length <= len(rest) && strings.Trim(rest[length:], "E_0123456789") == "" {
			name, rest = rest[:length], rest[length:]
		}
	}
}

// title is what a finding calls the region.
func (r *region) title() string {
	switch {
	case r.buffer != nil || strings.Contains(r.name, " "):
		return r.name
	case strings.HasPrefix(r.name, "__local_depot"):
		return "the thread's local arrays"
	}
	return fmt.Sprintf("%v %s", r.space, sourceName(r.name))
}

// describe names a place within the region.
func (r *region) describe(offset int64) string {
	if r.buffer == nil || r.buffer.View.ItemSize == 0 {
		return fmt.Sprintf("byte %d of %s", offset, r.title())
	}
	view := r.buffer.View
	item, index := (offset-r.start)/int64(view.ItemSize), slices.Repeat([]string{"0"}, len(view.Shape))
	for _, axis := range slices.Backward(axesByStride(view)) {
		index[axis], item = strconv.FormatInt(item/view.Strides[axis], 10), item%view.Strides[axis]
	}
	return fmt.Sprintf("%s[%s]", r.name, strings.Join(index, ","))
}

// describeOverrun says how an access of size bytes misses the region.
func (r *region) describeOverrun(offset, size int64) string {
	unit, units, extent := int64(1), "byte", fmt.Sprintf("%d bytes", r.end-r.start)
	if r.buffer != nil && r.buffer.View.ItemSize != 0 {
		unit, units = int64(r.buffer.View.ItemSize), "element"
		extent = "shape " + strings.ReplaceAll(strings.Trim(fmt.Sprint(r.buffer.View.Shape), "[]"), " ", "x")
	}
	count := func(bytes int64) string {
		if n := (bytes + unit - 1) / unit; n != 1 {
			return fmt.Sprintf("%d %ss", n, units)
		}
		return "1 " + units
	}
	switch {
	case offset < r.start:
		return fmt.Sprintf("%s before the start of %s (%s)", count(r.start-offset), r.title(), extent)
	case offset+size > r.end:
		return fmt.Sprintf("%s past the end of %s (%s)", count(offset+size-r.end), r.title(), extent)
	}
	return fmt.Sprintf("in a gap of the view %s (%s, strides %v), at %s", r.name, extent, r.buffer.View.Strides, r.describe(offset+r.room(offset, size)))
}
