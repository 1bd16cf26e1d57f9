package memory

import (
	"bytes"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
)

// This file has what the host does to an allocation between launches. The caller has checked the bounds.

// LineBytes is the unit in which writes that the host makes unseen are noticed.
// It is wide so that no data will look unchanged by chance.
const LineBytes = 64

// poison fills shared memory that nothing wrote. It is a NaN in every float format of 16 bits or more.
var poison = bytes.Repeat([]byte{0xfb, 0xff}, device.PageSize/2)

// lastingTaint is the undefined bits of a page between launches, as in Page. It is replaced, never changed.
type lastingTaint struct {
	bits    []byte
	origins []*Origin
}

func (t lastingTaint) originAt(at int) *Origin {
	if t.origins == nil {
		return nil
	}
	return t.origins[at]
}

func (t lastingTaint) slice(from, to int) lastingTaint {
	switch {
	case t.bits == nil || bytes.Equal(t.bits[from:to], zeros[:to-from]):
		return lastingTaint{}
	case t.origins == nil:
		return lastingTaint{bits: t.bits[from:to]}
	}
	return lastingTaint{t.bits[from:to], t.origins[from:to]}
}

// with returns the taint of a page of size bytes, in which those from one up to another have the taint of part.
func (t lastingTaint) with(size, from, to int, part lastingTaint) lastingTaint {
	if to-from == size || t.bits == nil && part.bits == nil {
		return part
	}
	changed := lastingTaint{bits: make([]byte, size)}
	copy(changed.bits, t.bits)
	clear(changed.bits[from:to])
	copy(changed.bits[from:], part.bits)
	if t.origins != nil || part.origins != nil {
		changed.origins = make([]*Origin, size)
		copy(changed.origins, t.origins)
		clear(changed.origins[from:to])
		copy(changed.origins[from:], part.origins)
	}
	return changed.slice(0, size)
}

// taintOf returns a page's taint. In shared memory, the host has defined each line whose poison it has disturbed.
func (a *allocation) taintOf(index int64) lastingTaint {
	t := a.undefined[index]
	if !a.shared || t.bits == nil {
		return t
	}
	data := a.data[index*device.PageSize:][:len(t.bits)]
	if bytes.Equal(data, poison[:len(data)]) {
		return t
	}
	t.bits = slices.Clone(t.bits)
	for at, undefined := range t.bits {
		if undefined != 0 && data[at] != poison[at] && t.originAt(at) == nil {
			line := at &^ (LineBytes - 1)
			clear(t.bits[line:min(line+LineBytes, len(t.bits))])
		}
	}
	return t.slice(0, len(data))
}

// eachPart visits the pages that size bytes lie in, with the range of those bytes within each.
func eachPart(offset, size int64, visit func(index int64, from, to int)) {
	for end := offset + size; offset < end; {
		from := offset % device.PageSize
		length := min(end-offset, device.PageSize-from)
		visit(offset/device.PageSize, int(from), int(from+length))
		offset += length
	}
}

func (r *Region) retaint(index int64, from, to int, part lastingTaint) {
	a := r.allocation
	a.undefined[index] = a.taintOf(index).with(r.pageSize(index), from, to, part)
	a.version++
}

// Bytes returns some of an allocation's bytes, which must not be changed.
func (r *Region) Bytes(offset, size int64) []byte { return r.allocation.data[offset : offset+size] }

// Write stores defined bytes, and reports whether that changed anything.
func (r *Region) Write(offset int64, data []byte) (changed bool) {
	size := int64(len(data))
	if bytes.Equal(r.Bytes(offset, size), data) && !r.HasUndefined(offset, size) {
		return false
	}
	r.Define(offset, size)
	copy(r.allocation.data[offset:], data)
	return true
}

// Define makes bytes count as defined, whatever they hold.
func (r *Region) Define(offset, size int64) {
	eachPart(offset, size, func(index int64, from, to int) { r.retaint(index, from, to, lastingTaint{}) })
}

// Undefine makes bytes as if nothing had written them, or else as if they had come from an origin.
func (r *Region) Undefine(offset, size int64, origin *Origin) {
	whole := lastingTaint{bits: ones}
	if origin != nil {
		whole.origins = slices.Repeat([]*Origin{origin}, int(min(size, device.PageSize)))
	}
	eachPart(offset, size, func(index int64, from, to int) {
		r.retaint(index, from, to, whole.slice(0, to-from))
		if a := r.allocation; a.shared && origin == nil {
			copy(a.data[index*device.PageSize:][from:to], poison[from:])
		}
	})
}

// Move copies size bytes of a region, undefined bits and all, and reports whether that changed any value.
func (r *Region) Move(offset int64, source *Region, sourceOffset, size int64) (changed bool) {
	type part struct {
		offset int64
		taint  lastingTaint
	}
	var parts []part
	eachPart(sourceOffset, size, func(index int64, from, to int) {
		if t := source.allocation.taintOf(index).slice(from, to); t.bits != nil {
			parts = append(parts, part{offset + index*device.PageSize + int64(from) - sourceOffset, t})
		}
	})
	changed = r.Write(offset, source.Bytes(sourceOffset, size))
	for _, p := range parts {
		done := 0
		eachPart(p.offset, int64(len(p.taint.bits)), func(index int64, from, to int) {
			r.retaint(index, from, to, p.taint.slice(done, done+to-from))
			done += to - from
		})
	}
	return changed
}

// HasUndefined reports whether any of size bytes has undefined bits.
func (r *Region) HasUndefined(offset, size int64) (found bool) {
	eachPart(offset, size, func(index int64, from, to int) {
		found = found || r.allocation.taintOf(index).slice(from, to).bits != nil
	})
	return found
}

// Undefined is a byte with undefined bits.
type Undefined struct {
	Region *Region
	Offset int64
	// Origin is nil if nothing wrote the byte, and otherwise says where a kernel got what it wrote.
	Origin *Origin
}

// EachUndefined visits, among size bytes, each run of undefined ones that lie in one page and come from one line.
func (r *Region) EachUndefined(offset, size int64, visit func(first Undefined, length int)) {
	eachPart(offset, size, func(index int64, from, to int) {
		t := r.allocation.taintOf(index)
		for at := from; at < to && t.bits != nil; {
			first := at
			for at < to && t.bits[at] != 0 && t.originAt(at).IsLike(t.originAt(first)) {
				at++
			}
			if at == first {
				at++
				continue
			}
			visit(Undefined{r, index*device.PageSize + int64(first), t.originAt(first)}, at-first)
		}
	})
}

// IsLike reports whether two origins, which may be nil, would give the same finding but for the thread and place.
func (o *Origin) IsLike(other *Origin) bool {
	if o == other || o == nil || other == nil {
		return o == other
	}
	return o.Cause == other.Cause && o.IsComputed == other.IsComputed && o.At == other.At
}
