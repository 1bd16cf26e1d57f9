package kernels

import (
	"context"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

// The kernels of this file take float16, bfloat16 or float32. All the inputs of a call have one dtype, and any layout.

const activationBlock, rowBlock = 256, 128

// Gelu is x/2*(1+erf(x/sqrt(2))).
func Gelu() Function { return masked("gelu", 1, activationBlock) }

// GeluTanh is the form of gelu that has tanh in place of erf.
func GeluTanh() Function { return masked("gelu_tanh", 1, activationBlock) }

// Silu is x/(1+exp(-x)).
func Silu() Function { return masked("silu", 1, activationBlock) }

// Relu is max(x,0).
func Relu() Function { return masked("relu", 1, activationBlock) }

// Exp is e^x.
func Exp() Function { return masked("exp", 1, activationBlock) }

// LogSoftmax is the logarithm of softmax along the last axis.
func LogSoftmax() Function {
	return Function{name: "log_softmax", inputs: 1, sizes: rowsAndCols, rule: func(p problem) launch {
		return launch{source: "log_softmax", grid: p.rows, blockX: rowBlock}
	}}
}

// ScaledSoftmax returns softmax(scale*x+mask) along the last axis. mask may be nil.
func ScaledSoftmax(ctx context.Context, device *gpu.Device, x, mask *fixtures.Tensor, scale float64) (*fixtures.Tensor, error) {
	return first(call{"scaled_softmax", tensors{x, mask}, references{fixtures.ScaledSoftmax(x, mask, scale)}}.byRow(ctx, device, scale))
}

// LayerNorm normalises along the last axis, and also returns each row's mean and 1/sqrt(variance+eps) in float32. weight and bias may be nil.
func LayerNorm(ctx context.Context, device *gpu.Device, x, weight, bias *fixtures.Tensor, eps float64) (y, mean, rstd *fixtures.Tensor, err error) {
	wantY, wantMean, wantRstd := fixtures.LayerNorm(x, weight, bias, eps)
	out, err := call{"layernorm", tensors{x, weight, bias}, references{wantY, wantMean, wantRstd}}.byRow(ctx, device, eps)
	if err != nil {
		return nil, nil, nil, err
	}
	return out[0], out[1], out[2], nil
}

// RMSNorm returns x/sqrt(mean(x*x)+eps)*weight along the last axis. weight may be nil.
func RMSNorm(ctx context.Context, device *gpu.Device, x, weight *fixtures.Tensor, eps float64) (*fixtures.Tensor, error) {
	return first(call{"rmsnorm", tensors{x, weight}, references{fixtures.RMSNorm(x, weight, eps)}}.byRow(ctx, device, eps))
}

// RowSum returns the sums along the last axis.
func RowSum(ctx context.Context, device *gpu.Device, x *fixtures.Tensor) (*fixtures.Tensor, error) {
	return first(call{"row_sum", tensors{x}, references{fixtures.RowSum(x)}}.byRow(ctx, device))
}

// RowMax returns the maxima along the last axis.
func RowMax(ctx context.Context, device *gpu.Device, x *fixtures.Tensor) (*fixtures.Tensor, error) {
	return first(call{"row_max", tensors{x}, references{fixtures.RowMax(x)}}.byRow(ctx, device))
}

// Transpose returns a matrix with its axes swapped.
func Transpose(ctx context.Context, device *gpu.Device, x *fixtures.Tensor) (*fixtures.Tensor, error) {
	return first(call{"transpose", tensors{x}, references{fixtures.Transpose(x)}}.run(ctx, device, func() []any {
		rows, cols := x.Shape[0], x.Shape[1]
		return []any{tileGrid(rows, cols, 32), gpu.Block(32, 8), rows, cols}
	}))
}

// Matmul returns the product of an m x k and a k x n matrix, accumulated in float32.
func Matmul(ctx context.Context, device *gpu.Device, a, b *fixtures.Tensor) (*fixtures.Tensor, error) {
	return first(call{"matmul", tensors{a, b}, references{fixtures.Matmul(a, b)}}.run(ctx, device, func() []any {
		m, n, k := a.Shape[0], b.Shape[1], a.Shape[1]
		return []any{tileGrid(m, n, 16), gpu.Block(16, 16), m, n, k}
	}))
}

func tileGrid(rows, cols, side int) gpu.Option {
	return gpu.Grid(gpu.CeilDiv(rows, side) * gpu.CeilDiv(cols, side))
}

type (
	tensors    = []*fixtures.Tensor
	references = []*fixtures.Reference
)

// call is one launch. The references are never evaluated: they check the inputs' shapes, and give those of the outputs.
type call struct {
	source  string
	inputs  tensors
	outputs references
}

func first(outputs tensors, err error) (*fixtures.Tensor, error) {
	if err != nil {
		return nil, err
	}
	return outputs[0], nil
}

func (c call) byRow(ctx context.Context, device *gpu.Device, scalars ...any) (tensors, error) {
	return c.run(ctx, device, func() []any {
		cols := c.inputs[0].Shape.Cols()
		rows := c.inputs[0].Len() / cols
		return append([]any{gpu.Grid(rows), gpu.Block(rowBlock), rows, cols}, scalars...)
	})
}

// run passes the inputs, the outputs, and then the rest, which it asks for once the inputs are known to be sound.
func (c call) run(ctx context.Context, device *gpu.Device, rest func() []any) (outputs tensors, err error) {
	if err := c.outputs[0].Err(); err != nil {
		return nil, err
	}
	dtype := c.inputs[0].DType
	var args []any
	for _, t := range c.inputs {
		switch {
		case t == nil:
			args = append(args, nil)
		case t.DType != dtype:
			return nil, fmt.Errorf("%s: the inputs must have one dtype, but are %s and %s", c.source, c.inputs[0], t)
		case t.Len() == 0 || slices.ContainsFunc(t.Shape, func(n int) bool { return n > maxExtent }):
			return nil, fmt.Errorf("%s: each axis must have 1 to 2^30 elements, but there is a %s", c.source, t)
		default:
			args = append(args, t.Contiguous())
		}
	}
	for _, want := range c.outputs {
		output := fixtures.Empty(want.DType, want.Shape...)
		outputs, args = append(outputs, output), append(args, output)
	}
	kernel, err := library().Kernel(catalog.Key{Source: c.source, DType: dtype})
	if err != nil {
		return nil, err
	}
	return outputs, device.Launch(ctx, kernel, append(args, rest()...)...)
}
