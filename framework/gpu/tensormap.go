package gpu

import "github.com/kspec-go/kspec/internal/launch"

// Tiling says how a tensor map cuts its tensor up. Its lists are in the order of a tensor's shape, the last axis
// innermost, which is the reverse of cuTensorMapEncodeTiled's.
type Tiling struct {
	// Box is the elements that one copy moves along each axis.
	Box []int
	// Swizzle is 0, 32, 64 or 128 bytes.
	Swizzle int
	// Shape and Strides, in elements, are the tensor's own unless they are given. A Shape alone is dense.
	Shape, Strides []int
	// FillNaN loads NaN from outside the tensor, in place of 0.
	FillNaN bool
}

// TensorMap passes a CUtensorMap of a tensor, which Out, InOut or Scratch may wrap. A parameter that is a pointer gets
// the address of a map in global memory.
func TensorMap(tensor any, tiling Tiling) any {
	return launch.TensorMap{Of: tensor, Tiling: launch.Tiling(tiling)}
}
