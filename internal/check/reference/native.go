package reference

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/kspec-go/kspec/fixtures"
)

var errHang = fmt.Errorf("it did not return within %v", timeout)

// Native calls a function in Go. One that hangs is left running, since nothing can stop a goroutine.
func Native(ctx context.Context, f *fixtures.Function) Function {
	return func(call Call) ([]*fixtures.Tensor, error) {
		if f.Float64 == nil || f.Float32 == nil {
			return nil, errors.New("a Function needs both Float64 and Float32")
		}
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, errHang)
		defer cancel()
		var outputs []*fixtures.Tensor
		done := make(chan error, 1)
		go func() {
			var err error
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("it panicked: %v", cause)
				}
				done <- err
			}()
			if call.Precision == fixtures.Float64 {
				outputs = callNative(f.Float64, call)
			} else {
				outputs = callNative(f.Float32, call)
			}
		}()
		select {
		case err := <-done:
			return outputs, err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func callNative[T float32 | float64](f func(fixtures.Call[T]), call Call) (outputs []*fixtures.Tensor) {
	args := fixtures.Call[T]{Floats: map[string][]T{}, Ints: map[string][]int64{}, Sizes: map[string]int{}, Scalars: map[string]T{}}
	for name, size := range call.Sizes {
		args.Sizes[name] = size
	}
	for name, scalar := range call.Scalars {
		args.Scalars[name] = T(scalar)
	}
	for _, out := range call.Outputs {
		if out.DType.IsFloat() {
			args.Floats[out.Name] = make([]T, out.Shape.Len())
		} else {
			args.Ints[out.Name] = make([]int64, out.Shape.Len())
		}
	}
	for _, in := range call.Inputs {
		if in.DType.IsFloat() {
			args.Floats[in.Name] = converted[T](in.Float64s())
		} else {
			args.Ints[in.Name] = in.Int64s()
		}
	}
	f(args)
	for _, out := range call.Outputs {
		var t *fixtures.Tensor
		if out.DType.IsFloat() {
			values := converted[float64](args.Floats[out.Name])
			t = fixtures.FromFloat64s(fixtures.Float64, values, len(values))
		} else {
			data, _ := binary.Append(nil, binary.LittleEndian, args.Ints[out.Name]) // It takes any []int64.
			t = fixtures.FromBytes(fixtures.Int64, data, len(args.Ints[out.Name]))
		}
		if t.Len() == out.Shape.Len() {
			t = fixtures.FromBytes(t.DType, t.Storage, out.Shape...)
		}
		outputs = append(outputs, t)
	}
	return outputs
}

func converted[To, From float32 | float64](values []From) []To {
	result := make([]To, len(values))
	for i, value := range values {
		result[i] = To(value)
	}
	return result
}
