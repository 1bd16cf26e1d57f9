package memory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
)

// sourceName is a variable's own name in a mangled one, such as red in _ZZ7softmaxPfE3red.
func sourceName(symbol string) string {
	qualified := demangle.Filter(symbol, demangle.NoTemplateParams)
	return qualified[strings.LastIndex(qualified, ":")+1:]
}

// Rename changes what findings call an allocation. A view that has an ItemSize words its places, but bounds nothing.
func (r *Region) Rename(name string, view device.View) {
	r.Name, r.view = name, device.View{}
	// Indices would mislead where the view leaves bytes out.
	items := int64(1)
	for _, axis := range axesByStride(view) {
		if view.Strides[axis] != items {
			return
		}
		items *= view.Shape[axis]
	}
	if view.Start == 0 && items*int64(view.ItemSize) == r.size {
		r.view = view
	}
}

// Title is what a finding calls the region.
func (r *Region) Title() string {
	if r.allocation != nil && !r.allocation.isVariable || strings.Contains(r.Name, " ") {
		return r.Name
	}
	return fmt.Sprintf("%v variable %s", r.Space, sourceName(r.Name))
}

// Describe names a place within the region.
func (r *Region) Describe(offset int64) string {
	view := r.view
	if view.ItemSize == 0 {
		return fmt.Sprintf("byte %d of %s", offset-r.Start, r.Title())
	}
	if len(view.Shape) == 0 {
		return r.Name
	}
	item, index := (offset-r.Start)/int64(view.ItemSize), slices.Repeat([]string{"0"}, len(view.Shape))
	for _, axis := range slices.Backward(axesByStride(view)) {
		index[axis] = strconv.FormatInt(item/view.Strides[axis], 10)
		item %= view.Strides[axis]
	}
	return fmt.Sprintf("%s[%s]", r.Name, strings.Join(index, ","))
}

// DescribeOverrun says how an access of size bytes misses the region.
func (r *Region) DescribeOverrun(offset, size int64) string {
	unit, units, extent := int64(1), "byte", fmt.Sprintf("%d bytes", r.End-r.Start)
	if r.view.ItemSize != 0 {
		unit, units = int64(r.view.ItemSize), "element"
		extent = "shape " + strings.ReplaceAll(strings.Trim(fmt.Sprint(r.view.Shape), "[]"), " ", "x")
	}
	count := func(bytes int64) string {
		if n := (bytes + unit - 1) / unit; n != 1 {
			return fmt.Sprintf("%d %ss", n, units)
		}
		return "1 " + units
	}
	switch {
	case r.allocation != nil && r.allocation.freed:
		return r.Describe(offset) + ", which has been freed"
	case offset < r.Start:
		return fmt.Sprintf("%s before the start of %s (%s)", count(r.Start-offset), r.Title(), extent)
	case offset+size > r.End:
		return fmt.Sprintf("%s past the end of %s (%s)", count(offset+size-r.End), r.Title(), extent)
	}
	gap := r.Describe(offset + r.Room(offset, size))
	return fmt.Sprintf("in a gap of the view %s (%s, strides %v), at %s", r.Name, extent, r.view.Strides, gap)
}

// AdviseOnOverrun says what to do about an access of size bytes that misses the region.
func (r *Region) AdviseOnOverrun(offset, size int64) string {
	switch {
	case r.allocation != nil && r.allocation.freed:
		return "free it only after its last use"
	case offset < r.Start:
		return "the index is negative; look for a subtraction, or an int that overflows"
	case offset+size <= r.End:
		return "the tensor is not contiguous, so index it with its strides"
	case offset < r.End:
		return "the access starts inside; use narrower ones for the last elements"
	case r.Space != ptx.Global:
		return "make it larger, or keep the index below its size"
	}
	return "skip the access where the index is past the end, even if its value goes unused"
}

// ItemSize is that of the region's elements, or 0 if it is no tensor.
func (r *Region) ItemSize() int { return r.view.ItemSize }
