package trial

import (
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
)

// Placement is one way to put a trial's tensors in memory. A layout has several, since a kernel can confuse
// the strides of two tensors only where they differ, and may claim only some strides.
type Placement struct {
	Layout fixtures.Layout
	// inputs and outputs give the strides of the tensor at a position. Nil means contiguous.
	inputs, outputs arrangement
	// inputOffset and outputOffset are in elements.
	inputOffset, outputOffset int
	// Far is true if the elements are so far apart that the storage can only be sparse.
	Far bool
}

type arrangement func(shape fixtures.Shape, position int) []int

// Contiguous is the plainest placement.
var Contiguous = &Placement{Layout: fixtures.Contiguous}

// The first of farStrides does not fit in 16 bits. The second takes a product with a small index past 32 bits, and itself fits in them.
var farStrides = []int{1<<16 + 1<<12, 1<<29 + 1<<12}

var placements = func() []*Placement {
	all := []*Placement{Contiguous}
	add := func(layout fixtures.Layout, pairs ...[2]arrangement) {
		for _, pair := range pairs {
			all = append(all, &Placement{Layout: layout, inputs: pair[0], outputs: pair[1]})
		}
	}
	alike := func(a arrangement) arrangement { return func(shape fixtures.Shape, _ int) []int { return a(shape, 0) } }
	transposed := func(shape fixtures.Shape, _ int) []int { return columnMajor(shape) }
	add(fixtures.Transposed, [2]arrangement{transposed, nil}, [2]arrangement{transposed, transposed}, [2]arrangement{nil, transposed},
		[2]arrangement{slicedColumns, slicedColumns}, [2]arrangement{outerSwapped, nil}, [2]arrangement{outerSwapped, outerSwapped})
	add(fixtures.Padded, [2]arrangement{padded(1), nil}, [2]arrangement{nil, padded(1)}, [2]arrangement{alike(padded(1)), alike(padded(1))},
		[2]arrangement{padded(1), padded(1)}, [2]arrangement{padded(2), padded(2)}, [2]arrangement{padded(4), padded(4)},
		[2]arrangement{padded(8), padded(8)}, [2]arrangement{padded(128), padded(128)}, [2]arrangement{alike(padded(128)), alike(padded(128))})
	add(fixtures.Strided, [2]arrangement{spaced, spaced}, [2]arrangement{alike(spaced), alike(spaced)})
	for _, offsets := range [][2]int{{1, 0}, {0, 1}, {1, 1}, {2, 2}, {4, 8}} {
		all = append(all, &Placement{Layout: fixtures.Offset, inputOffset: offsets[0], outputOffset: offsets[1]})
	}
	for _, stride := range farStrides {
		all = append(all,
			&Placement{Layout: fixtures.Padded, inputs: farRows(stride), outputs: farRows(stride), Far: true},
			&Placement{Layout: fixtures.Transposed, inputs: farColumns(stride), outputs: farColumns(stride), Far: true})
	}
	return all
}()

// rowMajor gives the strides of a contiguous tensor.
func rowMajor(shape fixtures.Shape) []int {
	strides, stride := make([]int, len(shape)), 1
	for axis, length := range slices.Backward(shape) {
		strides[axis], stride = stride, stride*max(length, 1)
	}
	return strides
}

// columnMajor gives those of a tensor whose last two axes lie the other way round.
func columnMajor(shape fixtures.Shape) []int {
	last := len(shape) - 1
	if last < 1 {
		return rowMajor(shape)
	}
	strides := rowMajor(With(With(shape, last, shape[last-1]), last-1, shape[last]))
	strides[last-1], strides[last] = strides[last], strides[last-1]
	return strides
}

// outerSwapped gives those of a tensor whose two axes before the last lie the other way round, as heads and tokens often do.
func outerSwapped(shape fixtures.Shape, _ int) []int {
	if len(shape) < 3 {
		return rowMajor(shape)
	}
	strides := columnMajor(shape[:len(shape)-1])
	for axis := range strides {
		strides[axis] *= shape.Cols()
	}
	return append(strides, 1)
}

// pitched gives the strides of a tensor whose rows start pitch elements apart.
func pitched(shape fixtures.Shape, pitch int) []int {
	if len(shape) == 0 {
		return nil
	}
	return rowMajor(append(slices.Clone(shape[:len(shape)-1]), pitch))
}

// padded starts rows an odd number of units apart, so that they are aligned to a unit and no better.
// Each further axis gets a gap too, so that no stride follows from another.
func padded(unit int) arrangement {
	return func(shape fixtures.Shape, position int) []int {
		for axis := 1; axis < len(shape)-1; axis++ {
			shape = With(shape, axis, shape[axis]+2)
		}
		return pitched(shape, ((CeilDiv(shape.Cols(), unit)+1)|1+2*position)*unit)
	}
}

// slicedColumns is some of the rows of a transposed tensor.
func slicedColumns(shape fixtures.Shape, position int) []int {
	if len(shape) < 2 {
		return columnMajor(shape)
	}
	return columnMajor(With(shape, len(shape)-2, shape[len(shape)-2]+3+position))
}

func spaced(shape fixtures.Shape, position int) []int {
	strides := rowMajor(shape)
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
		strides := columnMajor(shape)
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

func (o *operand) role() device.Role {
	switch {
	case o.input && o.output:
		return device.InOut
	case o.output:
		return device.Output
	}
	return device.Input
}

// arranged treats the last axes as one if the kernel is given none of their strides, since they must then stay dense.
func (o *operand) arranged(arrange arrangement, shape fixtures.Shape) []int {
	dense := len(shape)
	for dense > 0 && !o.takes[dense-1] {
		dense--
	}
	if dense >= len(shape)-1 {
		return arrange(shape, o.position)
	}
	strides := arrange(append(slices.Clone(shape[:dense]), Volume(shape[dense:])), o.position)
	step := strides[dense]
	strides = strides[:dense]
	for _, stride := range rowMajor(shape[dense:]) {
		strides = append(strides, stride*step)
	}
	return strides
}

// place leaves a tensor contiguous where the kernel could not know otherwise.
func (p *Placement) place(o *operand, shape fixtures.Shape) view {
	v := view{shape: shape, strides: rowMajor(shape)}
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
	wanted := o.arranged(arrange, shape)
	for axis, stride := range wanted {
		if stride != v.strides[axis] && !o.takes[axis] {
			return v
		}
	}
	v.strides = wanted
	return v
}
