package triton

import (
	"cmp"
	"math"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
)

// views are the tensors of one storage that a kernel was given. One with no ItemSize is a bare pointer.
type views []device.View

// firstOutside returns the first of some bytes of the storage that is in no view. With no views, all are allowed.
func (vs views) firstOutside(offset, size int64) (outside int64, found bool) {
	if len(vs) == 0 {
		return 0, false
	}
	for end := offset + size; offset < end; {
		var longest int64
		for _, v := range vs {
			longest = max(longest, room(v, offset))
		}
		if longest == 0 {
			return offset, true
		}
		offset += min(longest, end-offset)
	}
	return 0, false
}

// axis has its stride in bytes.
type axis struct{ extent, stride int64 }

// room counts some bytes in a row, from an offset on, that a view has. It is 0 only if it lacks that at the offset.
func room(v device.View, offset int64) int64 {
	if v.ItemSize == 0 {
		return math.MaxInt64
	}
	row, outer := rowsOf(v)
	offset -= v.Start
	if offset < 0 {
		return 0
	}
	for _, a := range slices.Backward(outer) {
		offset -= min(offset/a.stride, a.extent-1) * a.stride
	}
	return max(row-offset, 0)
}

// rowsOf divides a view into rows of so many bytes, which the other axes repeat, by rising stride.
// Axes that overlap or interleave count as one row, gaps and all.
func rowsOf(v device.View) (row int64, outer []axis) {
	row = int64(v.ItemSize)
	var axes []axis
	for i, extent := range v.Shape {
		if extent > 1 && v.Strides[i] > 0 {
			axes = append(axes, axis{extent, v.Strides[i] * row})
		}
	}
	slices.SortFunc(axes, func(a, b axis) int { return cmp.Compare(a.stride, b.stride) })
	span := row
	for _, a := range axes {
		joins := a.stride < span || a.stride == span && len(outer) == 0
		span += (a.extent - 1) * a.stride
		if joins {
			row, outer = span, nil
		} else {
			outer = append(outer, a)
		}
	}
	return row, outer
}
