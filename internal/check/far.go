package check

import (
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// runFar runs every block over small tensors whose rows or columns lie so far apart that a 32-bit product with
// a stride overflows. It finds that even in a kernel whose few blocks could not get through a huge tensor.
func (r *rig) runFar(v *verdict) error {
	inputs, err := r.inputs(v.trial)
	if err != nil {
		return err
	}
	buffers := map[string]any{}
	for _, o := range r.operands {
		view, fill := r.view(v.trial, o), fillUnwritten
		if o.input {
			fill = scatter(inputs[o.position], view)
		}
		// Sparse memory has no gaps, so the device sees the whole storage.
		buffers[o.name] = sparseBuffer(o, view.storage(), fill)
	}
	if finished, err := r.launch(v, buffers, nil); !finished {
		return err
	}
	references, err := r.referencesFor(v.sizes, inputs)
	for i, name := range r.Op.Outputs {
		for _, o := range r.operands {
			if o.name == name && err == nil {
				err = r.compare(v, name, gather(buffers[name].(*device.Buffer), o.dtype, r.view(v.trial, o)), 0, references[i])
			}
		}
	}
	return err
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

// overflow restates a fault that shows only in a huge tensor.
func (s *space) overflow(f result.Finding) result.Finding {
	where := fmt.Sprintf("%s<%d", strings.Join(s.Op.Sizes, "*"), overflowElements)
	for _, condition := range s.Where.Conjuncts() {
		text := strings.ReplaceAll(condition.String(), " ", "")
		if strings.Contains(text, "||") || strings.Contains(text, "?") {
			text = "(" + text + ")"
		}
		where += "&&" + text
	}
	f.Details = append([]string{f.Headline()}, f.Details...)
	f.Kind, f.Warning = result.IndexOverflow, true
	f.Message = "the kernel fails on tensors of 2^31 elements or more; compute offsets in 64 bits, or exclude them with where=" + where
	return f
}
