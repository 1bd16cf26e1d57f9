package launch

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
)

const (
	// alignment is that of every allocation on a device. A tensor's place modulo it is the same there as in its storage.
	alignment = 256
	guardSize = 16 * alignment
)

// allocation lays out one buffer: the part of a storage that some tensors use, between two guard bands.
type allocation struct {
	members []member
	storage []byte
	// shift is added to a byte's place in the storage to give its place in the buffer.
	shift, size int64
	guard       []byte
	// undefined is the buffer's Undefined before the launch.
	undefined []byte
}

// member is a tensor in an allocation. Its view and region are in the buffer's terms.
type member struct {
	reference
	view   device.View
	region region
}

// allocate groups the tensors by storage.
func allocate(references []reference) ([]*allocation, error) {
	var all []*allocation
	for _, ref := range references {
		if ref.sparse != nil {
			continue
		}
		t := ref.Tensor.Tensor
		if err := t.Err(); err != nil {
			return nil, fmt.Errorf("%s: %w", ref.Name, err)
		}
		if t.Storage == nil && t.Len() > 0 {
			return nil, fmt.Errorf("%s is computed on demand, and has no storage; pass its Contiguous copy", ref.Name)
		}
		i := slices.IndexFunc(all, func(a *allocation) bool { return sameStorage(a.storage, t.Storage) })
		if i < 0 {
			i, all = len(all), append(all, &allocation{guard: guardPattern(t.DType.Size(), len(all))})
		}
		if len(t.Storage) > len(all[i].storage) {
			all[i].storage = t.Storage
		}
		all[i].members = append(all[i].members, member{reference: ref, view: viewOf(t)})
	}
	for _, a := range all {
		a.place()
	}
	return all, nil
}

func sameStorage(a, b []byte) bool {
	return len(a) > 0 && len(b) > 0 && unsafe.SliceData(a) == unsafe.SliceData(b)
}

func viewOf(t *fixtures.Tensor) device.View {
	v := device.View{Start: int64(t.Offset) * int64(t.DType.Size()), ItemSize: t.DType.Size()}
	for i, n := range t.Shape {
		v.Shape, v.Strides = append(v.Shape, int64(n)), append(v.Strides, int64(t.Strides[i]))
	}
	return v
}

func (a *allocation) place() {
	first, _ := a.span()
	a.shift = guardSize - first/alignment*alignment
	for i := range a.members {
		m := &a.members[i]
		m.view.Start += a.shift
		m.region = regionOf(m.view)
	}
	_, end := a.span()
	a.size = (end+alignment-1)/alignment*alignment + guardSize
}

// span is the range of bytes from the first that a member covers to the last.
func (a *allocation) span() (first, end int64) {
	first = math.MaxInt64
	for _, m := range a.members {
		first, end = min(first, m.view.Start), max(end, regionOf(m.view).end())
	}
	return first, end
}

// dense reports whether one tensor covers every byte between the guard bands.
func (a *allocation) dense() bool { return len(a.members) == 1 && a.members[0].region.dense() }

// buffer makes fresh memory. Where an output overlaps a tensor that has values, as for an in-place kernel, the values win.
func (a *allocation) buffer(with poison) *device.Buffer {
	data := dirtyBytes(a.size)
	if first, end := a.span(); a.dense() {
		repeat(data[:first], a.guard)
		repeat(data[end:], a.guard)
	} else {
		repeat(data, a.guard)
	}
	for _, m := range a.members {
		if m.Role == device.Output {
			m.region.fill(data, with(m.view.ItemSize))
		}
	}
	for _, m := range a.members {
		if m.Role != device.Output {
			m.region.copy(data, 0, a.storage, a.shift)
		}
	}
	a.poisonUndefined(data, with)
	b := a.describe()
	b.Data, b.Undefined = data, slices.Clone(a.undefined)
	return b
}

// describe gives the device one role and one view for all members. Where they differ it allows
// whatever any of them does, and leaves the rest to the inspection.
func (a *allocation) describe() *device.Buffer {
	lead := a.members[0]
	b := &device.Buffer{Role: lead.Role, View: lead.view}
	var names []string
	for _, m := range a.members {
		names = append(names, m.Name)
		sameView := m.view.Start == lead.view.Start && m.view.ItemSize == lead.view.ItemSize &&
			slices.Equal(m.view.Shape, lead.view.Shape) && slices.Equal(m.view.Strides, lead.view.Strides)
		if m.Role != lead.Role || !sameView && m.Role == device.Output {
			b.Role = device.InOut
		}
		if !sameView {
			first, end := a.span()
			item := min(b.View.ItemSize, m.view.ItemSize)
			b.View = device.View{Start: first, ItemSize: item, Shape: []int64{(end - first) / int64(item)}, Strides: []int64{1}}
		}
	}
	b.Name = strings.Join(names, "/")
	return b
}

// store copies the results from a buffer into their tensors.
func (a *allocation) store(b *device.Buffer, followsUndefined bool) {
	for _, m := range a.members {
		if m.Role != device.Output && m.Role != device.InOut {
			continue
		}
		if m.region.copy(a.storage, a.shift, b.Data, 0); followsUndefined {
			a.storeUndefined(m, b)
		} else {
			m.Tensor.Tensor.MarkFilled()
		}
	}
}
