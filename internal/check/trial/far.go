package trial

import (
	"context"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
)

// runFar runs every block over small tensors whose rows or columns lie so far apart that a 32-bit product with
// a stride overflows. It finds that even in a kernel whose few blocks could not get through a huge tensor.
func (r *Runner) runFar(ctx context.Context, v *Verdict) error {
	s := r.Space
	inputs, err := r.Inputs(v.Trial)
	if err != nil {
		return err
	}
	buffers := map[string]any{}
	for _, o := range s.operands {
		view, fill := s.view(v.Trial, o), fillUnwritten
		if o.input {
			fill = scatter(inputs[o.position], view)
		}
		// Sparse memory has no gaps, so the device sees the whole storage.
		buffers[o.name] = sparseBuffer(o, view.storage(), fill)
	}
	if finished, err := r.launch(ctx, v, buffers, device.Emulation{}); !finished || !s.JudgesValues(v.Sizes) {
		return err
	}
	for _, name := range s.Op.Outputs {
		v.written = append(v.written, writtenRuns(buffers[name].(*device.Buffer)))
	}
	references, err := r.References(v, inputs)
	if err != nil {
		return err
	}
	for _, o := range s.operands {
		if i := slices.Index(s.Op.Outputs, o.name); i >= 0 {
			got := gather(buffers[o.name].(*device.Buffer), o.dtype, s.view(v.Trial, o))
			if err := r.compare(v, o.name, got, 0, references[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v view) storage() view { return view{shape: fixtures.Shape{v.extent()}, strides: []int{1}} }

// places lists the byte at which each element lies, in row-major order.
func (v view) places(item int) []int64 {
	places := make([]int64, v.shape.Len())
	for flat := range places {
		for axis, index := range v.shape.Index(flat) {
			places[flat] += int64(index * v.strides[axis] * item)
		}
	}
	return places
}

func scatter(t *fixtures.Tensor, v view) func(int64, []byte) {
	item := t.DType.Size()
	places := v.places(item)
	return func(offset int64, page []byte) {
		fillUnwritten(offset, page)
		for flat, at := range places {
			if at >= offset && at < offset+int64(len(page)) {
				copy(page[at-offset:], t.Storage[flat*item:][:item])
			}
		}
	}
}

func gather(b *device.Buffer, dtype fixtures.DType, v view) *fixtures.Tensor {
	var data []byte
	for _, at := range v.places(dtype.Size()) {
		page, touched := b.Sparse.Touched[at/device.PageSize*device.PageSize]
		if !touched {
			page = unwrittenPage
		}
		data = append(data, page[at%device.PageSize:][:dtype.Size()]...)
	}
	return fixtures.FromBytes(dtype, data, v.shape...)
}
