// Package reference makes references of a function that gives only values: one in Python (python.go), one in Go
// (native.go), or a plain kernel. Their bounds are measured (measure.go), in the same way for all.
package reference

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kspec-go/kspec/fixtures"
)

// timeout is how long one call may take, with the imports of a first one.
const timeout = time.Minute

// Function computes each output of a call.
type Function func(Call) ([]*fixtures.Tensor, error)

// Call is the arguments of a Function.
type Call struct {
	// Precision is Float32 or Float64. The function gets all inputs that hold floats in that dtype.
	Precision fixtures.DType
	Inputs    []Input
	Outputs   []Output
	// Sizes also has the constants.
	Sizes   map[string]int
	Scalars map[string]float64
}

// Input is a contiguous tensor.
type Input struct {
	Name string
	*fixtures.Tensor
}

// Output describes a tensor as the kernel under test writes it.
type Output struct {
	Name  string
	DType fixtures.DType
	Shape fixtures.Shape
}

// verify returns an error unless got can stand for the output. Axes of length 1 do not count.
func (o Output) verify(got *fixtures.Tensor) error {
	squeezed := func(shape fixtures.Shape) fixtures.Shape {
		return slices.DeleteFunc(slices.Clone(shape), func(length int) bool { return length == 1 })
	}
	isFraction := func(x float64) bool { return x != math.Trunc(x) && !math.IsNaN(x) }
	switch {
	case !slices.Equal(squeezed(got.Shape), squeezed(o.Shape)):
		return fmt.Errorf("it gives %s the shape %v, but the directive declares %v", o.Name, got.Shape, o.Shape)
	case o.DType.IsFloat() && (!got.DType.IsFloat() || got.DType.ULP(1) > o.DType.ULP(1)):
		return fmt.Errorf("it gives %s as %v, which cannot stand for %v; keep the dtype of the inputs", o.Name, got.DType, o.DType)
	case !o.DType.IsFloat() && got.DType.IsFloat() && slices.ContainsFunc(got.Float64s(), isFraction):
		return fmt.Errorf("it gives %s fractions, but the kernel writes %v; round them as the kernel should", o.Name, o.DType)
	}
	return nil
}
