package launch

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/kspec-go/kspec/internal/device"
)

// axis is a dimension of a view, with its step in bytes.
type axis struct{ count, step int64 }

// region is the set of bytes that a view covers, in the form that is quickest to walk:
// axes from the smallest step up, with neighbours merged where they are dense.
type region struct {
	start, item int64
	axes        []axis
}

func regionOf(v device.View) region {
	r := region{start: v.Start, item: int64(v.ItemSize)}
	var axes []axis
	for i, n := range v.Shape {
		if n == 0 {
			r.axes = []axis{{0, r.item}}
			return r
		}
		if n > 1 && v.Strides[i] > 0 {
			axes = append(axes, axis{n, v.Strides[i] * r.item})
		}
	}
	slices.SortFunc(axes, func(a, b axis) int { return cmp.Compare(a.step, b.step) })
	for _, a := range axes {
		if last := len(r.axes) - 1; last >= 0 && a.step == r.axes[last].count*r.axes[last].step {
			r.axes[last].count *= a.count
		} else {
			r.axes = append(r.axes, a)
		}
	}
	if r.axes == nil {
		r.axes = []axis{{1, r.item}}
	}
	return r
}

func (r region) dense() bool { return len(r.axes) == 1 && r.axes[0].step == r.item }

// end is one past the last byte.
func (r region) end() int64 {
	end := r.start + r.item
	for _, a := range r.axes {
		end += (a.count - 1) * a.step
	}
	return end
}

// lines calls visit with the first byte of each line along the innermost axis.
func (r region) lines(visit func(at int64)) {
	var walk func(depth int, at int64)
	walk = func(depth int, at int64) {
		if depth == 0 {
			visit(at)
			return
		}
		for i := range r.axes[depth].count {
			walk(depth-1, at+i*r.axes[depth].step)
		}
	}
	if r.axes[0].count > 0 {
		walk(len(r.axes)-1, r.start)
	}
}

// copy moves the region's bytes between two slices. Byte i of the region is at i-dstBase in dst and i-srcBase in src.
func (r region) copy(dst []byte, dstBase int64, src []byte, srcBase int64) {
	line := r.axes[0]
	r.lines(func(at int64) {
		to, from := dst[at-dstBase:], src[at-srcBase:]
		if line.step == r.item {
			copy(to, from[:line.count*r.item])
		} else {
			strided[r.item].copy(to, from, line, line.step)
		}
	})
}

// fill sets each element to item.
func (r region) fill(dst, item []byte) {
	line := r.axes[0]
	r.lines(func(at int64) {
		if to := dst[at:]; line.step == r.item {
			repeat(to[:line.count*r.item], item)
		} else {
			strided[r.item].copy(to, item, line, 0)
		}
	})
}

// contains reports whether any element equals item.
func (r region) contains(data, item []byte) bool {
	found := false
	r.lines(func(at int64) { found = found || strided[r.item].contains(data[at:], item, r.axes[0]) })
	return found
}

func repeat(dst, item []byte) {
	for n := copy(dst, item); n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}

// strided holds the inner loops by item size, so that each moves a machine word and not a slice.
var strided = [...]struct {
	copy     func(dst, src []byte, line axis, srcStep int64)
	contains func(data, item []byte, line axis) bool
}{
	1: {copyItems[[1]byte], containsItem[[1]byte]},
	2: {copyItems[[2]byte], containsItem[[2]byte]},
	4: {copyItems[[4]byte], containsItem[[4]byte]},
	8: {copyItems[[8]byte], containsItem[[8]byte]},
}

func items[T any](data []byte) []T {
	var item T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(item)))
}

func copyItems[T any](dst, src []byte, line axis, srcStep int64) {
	to, from := items[T](dst), items[T](src)
	size := int64(unsafe.Sizeof(to[0]))
	toStep, fromStep := line.step/size, srcStep/size
	for i := range line.count {
		to[i*toStep] = from[i*fromStep]
	}
}

func containsItem[T comparable](data, item []byte, line axis) bool {
	all, want := items[T](data), items[T](item)[0]
	step := line.step / int64(unsafe.Sizeof(want))
	for i := range line.count {
		if all[i*step] == want {
			return true
		}
	}
	return false
}

// elements calls visit with the byte at which each element of a view lies, in row-major order. It serves reports only.
func elements(v device.View, visit func(at int64)) {
	var walk func(depth int, at int64)
	walk = func(depth int, at int64) {
		if depth == len(v.Shape) {
			visit(at)
			return
		}
		for i := range v.Shape[depth] {
			walk(depth+1, at+i*v.Strides[depth]*int64(v.ItemSize))
		}
	}
	walk(0, v.Start)
}
