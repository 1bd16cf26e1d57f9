package check

import (
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// placement is one way to put a trial's tensors in memory. A layout has several, since a kernel can confuse
// the strides of two tensors only where they differ, and may claim only some strides.
type placement struct {
	layout fixtures.Layout
	// inputs and outputs give the strides of the tensor at a position. Nil means contiguous.
	inputs, outputs arrangement
	// inputOffset and outputOffset are in elements.
	inputOffset, outputOffset int
	// far is true if the elements are so far apart that the storage can only be sparse.
	far bool
}

type arrangement func(shape fixtures.Shape, position int) []int

var contiguous = &placement{layout: fixtures.Contiguous}

// The first of farStrides does not fit in 16 bits. The second takes a product with a small index past 32 bits, and itself fits in them.
var farStrides = []int{1<<16 + 1<<12, 1<<29 + 1<<12}

var placements = func() []*placement {
	all := []*placement{contiguous}
	add := func(layout fixtures.Layout, pairs ...[2]arrangement) {
		for _, pair := range pairs {
			all = append(all, &placement{layout: layout, inputs: pair[0], outputs: pair[1]})
		}
	}
	alike := func(a arrangement) arrangement { return func(shape fixtures.Shape, _ int) []int { return a(shape, 0) } }
	transposed := func(shape fixtures.Shape, _ int) []int { return strides(fixtures.Transposed, shape) }
	add(fixtures.Transposed, [2]arrangement{transposed, nil}, [2]arrangement{transposed, transposed}, [2]arrangement{nil, transposed},
		[2]arrangement{slicedColumns, slicedColumns})
	add(fixtures.Padded, [2]arrangement{padded(1), nil}, [2]arrangement{nil, padded(1)}, [2]arrangement{alike(padded(1)), alike(padded(1))},
		[2]arrangement{padded(1), padded(1)}, [2]arrangement{padded(2), padded(2)}, [2]arrangement{padded(4), padded(4)},
		[2]arrangement{padded(8), padded(8)}, [2]arrangement{padded(128), padded(128)}, [2]arrangement{alike(padded(128)), alike(padded(128))})
	add(fixtures.Strided, [2]arrangement{spaced, spaced}, [2]arrangement{alike(spaced), alike(spaced)})
	for _, offsets := range [][2]int{{1, 0}, {0, 1}, {1, 1}, {2, 2}, {4, 8}} {
		all = append(all, &placement{layout: fixtures.Offset, inputOffset: offsets[0], outputOffset: offsets[1]})
	}
	for _, stride := range farStrides {
		all = append(all,
			&placement{layout: fixtures.Padded, inputs: farRows(stride), outputs: farRows(stride), far: true},
			&placement{layout: fixtures.Transposed, inputs: farColumns(stride), outputs: farColumns(stride), far: true})
	}
	return all
}()

func strides(layout fixtures.Layout, shape fixtures.Shape) []int {
	// Only an unknown layout is an error.
	strides, _, _ := layout.Place(shape)
	return strides
}

// pitched gives the strides of a tensor whose rows start pitch elements apart.
func pitched(shape fixtures.Shape, pitch int) []int {
	if len(shape) == 0 {
		return nil
	}
	return strides(fixtures.Contiguous, append(slices.Clone(shape[:len(shape)-1]), pitch))
}

// padded starts rows an odd number of units apart, so that they are aligned to a unit and no better.
func padded(unit int) arrangement {
	return func(shape fixtures.Shape, position int) []int {
		return pitched(shape, ((ceilDiv(shape.Cols(), unit)+1)|1+2*position)*unit)
	}
}

// slicedColumns is some of the rows of a transposed tensor.
func slicedColumns(shape fixtures.Shape, position int) []int {
	if len(shape) < 2 {
		return strides(fixtures.Transposed, shape)
	}
	return strides(fixtures.Transposed, with(shape, len(shape)-2, shape[len(shape)-2]+3+position))
}

func spaced(shape fixtures.Shape, position int) []int {
	strides := strides(fixtures.Contiguous, shape)
	for axis := range strides {
		strides[axis] *= 2 + position
	}
	return strides
}

func farRows(stride int) arrangement {
	return func(shape fixtures.Shape, _ int) []int { return pitched(shape, max(stride, shape.Cols())) }
}

func farColumns(stride int) arrangement {
	return func(shape fixtures.Shape, _ int) []int {
		strides := strides(fixtures.Transposed, shape)
		if last := len(strides) - 1; last >= 0 {
			strides[last] = max(stride, strides[last])
		}
		return strides
	}
}

// view is where a tensor lies in its storage.
type view struct {
	shape   fixtures.Shape
	strides []int
	offset  int
}

// extent is the number of elements in the storage.
func (v view) extent() int {
	last := v.offset
	for axis, length := range v.shape {
		last += (length - 1) * v.strides[axis]
	}
	return last + 1
}

// operand is one of the operation's tensors.
type operand struct {
	name          string
	position      int
	input, output bool
	dtype         fixtures.DType
	// takes says, for each axis, whether the kernel is given the stride.
	takes []bool
}

// place leaves a tensor contiguous where the kernel could not know otherwise.
func (p *placement) place(o *operand, shape fixtures.Shape) view {
	v := view{shape: shape, strides: strides(fixtures.Contiguous, shape)}
	arrange, offset := p.inputs, p.inputOffset
	if !o.input {
		arrange, offset = p.outputs, p.outputOffset
	}
	if slices.Contains(o.takes, true) {
		v.offset = offset
	}
	if arrange == nil {
		return v
	}
	wanted := arrange(shape, o.position)
	for axis, stride := range wanted {
		if stride != v.strides[axis] && !o.takes[axis] {
			return v
		}
	}
	v.strides = wanted
	return v
}
