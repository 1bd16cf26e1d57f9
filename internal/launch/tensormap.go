package launch

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/tensormap"
)

// TensorMap is an argument that passes a CUtensorMap: by value or through a pointer, as the parameter takes it.
type TensorMap struct {
	// Of is what could be passed as a pointer. A sparse buffer also needs a DType.
	Of    any
	DType fixtures.DType
	Tiling
}

// Tiling is as gpu.Tiling.
type Tiling struct {
	Box            []int
	Swizzle        int
	Shape, Strides []int
	FillNaN        bool
}

var (
	swizzles = map[int]tensormap.Swizzle{
		0: tensormap.NoSwizzle, 32: tensormap.Swizzle32, 64: tensormap.Swizzle64, 128: tensormap.Swizzle128,
	}
	// mapTypes lacks the dtypes of one byte, which are all copied as Uint8.
	mapTypes = map[fixtures.DType]tensormap.Type{
		fixtures.Float16: tensormap.Float16, fixtures.BFloat16: tensormap.BFloat16, fixtures.Float32: tensormap.Float32,
		fixtures.Float64: tensormap.Float64, fixtures.Int32: tensormap.Int32, fixtures.Int64: tensormap.Int64,
	}
)

// HoldsTensorMaps reports whether a parameter is a tensor map, or a struct that is aligned as those with one are.
func (k *Kernel) HoldsTensorMaps(position int) bool { return k.params[position].holdsTensorMaps() }

func (p parameter) holdsTensorMaps() bool {
	return p.Size == tensormap.Size || p.Size > tensormap.Size && p.Align >= tensormap.Alignment
}

// appendTensorMap adds room for a map, or for its address, to the bytes of an argument.
func (e *encoder) appendTensorMap(data []byte, arg int, name string, m TensorMap, p parameter) ([]byte, error) {
	size, byValue := pointerSize, p.holdsTensorMaps()
	if byValue {
		size = tensormap.Size
		data = pad(data, min(p.Align, tensormap.Size))
	}
	before := len(e.references)
	if !e.pointer(arg, len(data), name, m.Of) || len(e.references) == before {
		return nil, fmt.Errorf("it is a tensor map of a %T, not of a tensor", m.Of)
	}
	ref := &e.references[before]
	var err error
	if ref.tensorMap, err = m.describe(*ref); err != nil {
		return nil, fmt.Errorf("the tensor map of %s cannot be made: %w", ref.Name, err)
	}
	ref.indirect = !byValue
	return append(data, make([]byte, size)...), nil
}

// describe gives the arguments of cuTensorMapEncodeTiled, which have the innermost dimension first.
func (m TensorMap) describe(ref reference) (*tensormap.Map, error) {
	view, dtype, err := m.view(ref)
	if err != nil {
		return nil, err
	}
	swizzle, isSwizzle := swizzles[m.Swizzle]
	switch rank := len(view.Shape); {
	case !isSwizzle:
		return nil, fmt.Errorf("the swizzle is %d bytes; it must be 0, 32, 64 or 128", m.Swizzle)
	case rank == 0 || len(view.Strides) != rank || len(m.Box) != rank:
		return nil, fmt.Errorf("it has %d dimensions, %d strides and a box of %d sides", rank, len(view.Strides), len(m.Box))
	case view.Strides[rank-1] != 1:
		return nil, errors.New("the last stride must be 1")
	}
	described := &tensormap.Map{Type: mapTypes[dtype], Address: uint64(view.Start), Swizzle: swizzle}
	if m.FillNaN {
		described.Fill = tensormap.NaNFill
	}
	for axis, length := range slices.Backward(view.Shape) {
		described.Extents = append(described.Extents, uint64(length))
		described.Box = append(described.Box, uint32(min(max(int64(m.Box[axis]), 0), math.MaxUint32)))
		described.Strides = append(described.Strides, uint64(view.Strides[axis])*uint64(dtype.Size()))
	}
	described.Strides = described.Strides[1:]
	if err := described.Check(); err != nil {
		return nil, fmt.Errorf("%w (the driver counts dimensions from the last)", err)
	}
	return described, nil
}

// view is the tensor as the map sees it.
func (m TensorMap) view(ref reference) (view device.View, dtype fixtures.DType, err error) {
	switch t := ref.Tensor.Tensor; {
	case ref.sparse != nil:
		view, dtype = ref.sparse.View, m.DType
	case t.Err() != nil:
		return view, 0, t.Err()
	default:
		view, dtype = viewOf(t), t.DType
	}
	if m.Shape != nil {
		view.Shape, view.Strides = widened(m.Shape), denseStrides(m.Shape)
	}
	if m.Strides != nil {
		view.Strides = widened(m.Strides)
	}
	return view, dtype, nil
}

func widened(values []int) (wide []int64) {
	for _, value := range values {
		wide = append(wide, int64(value))
	}
	return wide
}

func denseStrides(shape []int) []int64 {
	strides, step := make([]int64, len(shape)), int64(1)
	for axis, length := range slices.Backward(shape) {
		strides[axis] = step
		step *= int64(length)
	}
	return strides
}

// storeTensorMap gives a map a buffer of its own, which the kernel may change, and returns a pointer to that.
func (p *Plan) storeTensorMap(name string, pointer device.Pointer) device.Pointer {
	at := pointer.At
	pointer.At = 0
	p.Launch.Buffers = append(p.Launch.Buffers, &device.Buffer{
		Name: "the tensor map of " + name, Role: device.Scratch, Data: make([]byte, tensormap.Size),
		Pointers: []device.Pointer{pointer},
	})
	return device.Pointer{At: at, Buffer: len(p.Launch.Buffers) - 1}
}
