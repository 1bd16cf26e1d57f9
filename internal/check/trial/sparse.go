package trial

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
)

// unwrittenByte makes NaN in every float type, and an unlikely integer.
const unwrittenByte = 0xff

func sparseBuffer(o *operand, v view, fill func(int64, []byte)) *device.Buffer {
	b := &device.Buffer{Name: o.name, Role: o.role(), View: device.View{ItemSize: o.dtype.Size()}}
	for axis, length := range v.shape {
		b.View.Shape, b.View.Strides = append(b.View.Shape, int64(length)), append(b.View.Strides, int64(v.strides[axis]))
	}
	b.Sparse = &device.Sparse{Size: int64(v.extent() * o.dtype.Size()), Fill: fill}
	return b
}

var unwrittenPage = bytes.Repeat([]byte{unwrittenByte}, device.PageSize)

func fillUnwritten(_ int64, page []byte) { copy(page, unwrittenPage) }

func fillFrom(t *fixtures.Tensor) func(int64, []byte) {
	// The buffer has the tensor's size, so every page is in range.
	return func(offset int64, page []byte) { _ = t.ReadBytes(int(offset)/t.DType.Size(), page) }
}

// run is neighbouring elements that were all written.
type run struct {
	offset int64
	data   []byte
}

// writtenRuns lists what differs from a sparse buffer's first contents, in order.
func writtenRuns(b *device.Buffer) (runs []run) {
	// A block may write little of each page, so what is unchanged is passed over a stretch at a time.
	const stretch = 64
	item, before := b.View.ItemSize, make([]byte, device.PageSize)
	for _, offset := range slices.Sorted(maps.Keys(b.Sparse.Touched)) {
		page := b.Sparse.Touched[offset]
		b.Sparse.Fill(offset, before[:len(page)])
		for at := 0; at < len(page); at += item {
			for at+stretch < len(page) && [stretch]byte(page[at:]) == [stretch]byte(before[at:]) {
				at += stretch
			}
			start := at
			for at < len(page) && (page[at+item-1] != before[at+item-1] || !bytes.Equal(page[at:at+item], before[at:at+item])) {
				at += item
			}
			switch last := len(runs) - 1; {
			case at == start:
			case last >= 0 && runs[last].offset+int64(len(runs[last].data)) == offset+int64(start):
				runs[last].data = append(runs[last].data, page[start:at]...)
			default:
				runs = append(runs, run{offset + int64(start), page[start:at:at]})
			}
		}
	}
	return runs
}

// pageCounter counts the distinct pages that a launch touches, which does not depend on how many cores fill them.
type pageCounter struct {
	mu   sync.Mutex
	seen map[[2]int64]bool
}

func (p *pageCounter) counting(buffer int, fill func(int64, []byte)) func(int64, []byte) {
	return func(offset int64, page []byte) {
		p.mu.Lock()
		p.seen[[2]int64{int64(buffer), offset}] = true
		p.mu.Unlock()
		fill(offset, page)
	}
}
