package judge

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// CompareWith judges got against whatever a user may expect: a reference, a tensor of got's dtype or of float64,
// a slice of Go numbers, which may be nested, or one number for all elements.
func CompareWith(got *fixtures.Tensor, want any, rule Rule) (*Comparison, error) {
	if err := got.Err(); err != nil {
		return nil, fmt.Errorf("cannot compare: %w", err)
	}
	switch want := want.(type) {
	case *fixtures.Reference:
		return Compare(got, want, rule)
	case *fixtures.Tensor:
		if want.Err() != nil || want.DType == got.DType {
			return CompareTensors(got, want, rule)
		}
		if want.DType != fixtures.Float64 {
			return nil, fmt.Errorf("cannot compare: got %v, but want %v; to compare the values all the same, pass its Float64s()", got.DType, want.DType)
		}
		return Compare(got, exactValues(want, got.DType), rule)
	}
	exact, err := tensorOf(reflect.ValueOf(want), got.Shape)
	if err != nil {
		return nil, fmt.Errorf("cannot compare with a %T: %w", want, err)
	}
	return Compare(got, exactValues(exact, got.DType), rule)
}

// exactValues takes a wide tensor for the exact results of an output in dtype. The bound is torch's tolerance for that.
func exactValues(wide *fixtures.Tensor, dtype fixtures.DType) *fixtures.Reference {
	values := fixtures.Values(wide)
	if values.Err() != nil {
		return values
	}
	tolerance, _ := fixtures.TorchTolerances().Lookup("", dtype)
	return &fixtures.Reference{DType: dtype, Shape: wide.Shape, Eval: func(start int, out fixtures.Expected) {
		values.Eval(start, out)
		for i := range out.Bound {
			out.Bound[i] = tolerance.Bound(out.Value[i])
		}
	}}
}

// tensorOf holds Go numbers exactly. A flat slice, or a single number, takes the shape of what it is compared with.
func tensorOf(v reflect.Value, like fixtures.Shape) (*fixtures.Tensor, error) {
	n := numbers{dtype: fixtures.Float64}
	if err := n.add(v, 0); err != nil {
		return nil, err
	}
	switch {
	case len(n.shape) == 0:
		n.data, n.shape = slices.Repeat(n.data, like.Len()), like
	case len(n.shape) == 1 && n.shape[0] == like.Len():
		n.shape = like
	}
	return fixtures.FromBytes(n.dtype, n.data, n.shape...), nil
}

// numbers gathers the elements of nested slices.
type numbers struct {
	dtype fixtures.DType
	shape fixtures.Shape
	data  []byte
}

func (n *numbers) add(v reflect.Value, depth int) error {
	switch kind := v.Kind(); {
	case v.CanFloat():
		n.data = binary.LittleEndian.AppendUint64(n.data, math.Float64bits(v.Float()))
	case v.CanInt() || v.CanUint():
		n.dtype, n.data = fixtures.Int64, binary.LittleEndian.AppendUint64(n.data, uint64(v.Convert(reflect.TypeFor[int64]()).Int()))
	case kind != reflect.Slice && kind != reflect.Array:
		return errNoNumbers
	default:
		if depth == len(n.shape) {
			n.shape = append(n.shape, v.Len())
		} else if v.Len() != n.shape[depth] {
			return fmt.Errorf("one of its rows has the length %d, and another %d", n.shape[depth], v.Len())
		}
		for i := range v.Len() {
			if err := n.add(v.Index(i), depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

var errNoNumbers = errors.New("pass a reference such as fixtures.Softmax(x), a tensor, or a slice of numbers")
