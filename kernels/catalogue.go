package kernels

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
)

// Entry is a shipped kernel in a form that is the same for all of them.
type Entry struct {
	// Name is unique, and Operation is the name of what the kernel computes.
	Name, Operation string
	// DType is the one in which the kernel is usually run.
	DType fixtures.DType
	// Forward takes the inputs that Sample makes, and returns the first output.
	Forward func(ctx context.Context, device *gpu.Device, inputs ...*fixtures.Tensor) (*fixtures.Tensor, error)
}

// All lists the shipped kernels. Add and Tanh are there with their larger block.
func All() []Entry {
	var all []Entry
	add := func(operation string, dtype fixtures.DType, functions ...Function) {
		for _, f := range functions {
			all = append(all, Entry{f.name, operation, dtype, f.Forward})
		}
	}
	half := fixtures.Float16
	add("softmax", half, Softmaxes()...)
	for _, f := range []Function{LogSoftmax(), Add(256), Tanh(256), Gelu(), GeluTanh(), Silu(), Relu(), Exp()} {
		operation, _, _ := strings.Cut(f.name, "-")
		add(operation, half, f)
	}
	for _, t := range Tilings() {
		add("sin", half, Sin(t))
		add("fmin", half, FMin(t))
		add("fma", fixtures.Float32, FMA(t))
	}
	add("ffs", fixtures.Int32, FFS())
	return append(all, calls()...)
}

// calls are the kernels that are no Function, with their operation's default scalars.
func calls() []Entry {
	type body = func(ctx context.Context, device *gpu.Device, in tensors, scalars map[string]float64) (*fixtures.Tensor, error)
	entry := func(name string, run body) Entry {
		return Entry{name, name, fixtures.Float16, func(ctx context.Context, device *gpu.Device, inputs ...*fixtures.Tensor) (*fixtures.Tensor, error) {
			op, err := fixtures.ParseOperation(name)
			if err != nil {
				return nil, err
			}
			// An input that is left out is nil, which the kernel takes or refuses.
			return run(ctx, device, slices.Concat(inputs, make(tensors, len(op.Inputs))), op.Scalars)
		}}
	}
	unary := func(run func(context.Context, *gpu.Device, *fixtures.Tensor) (*fixtures.Tensor, error)) body {
		return func(ctx context.Context, device *gpu.Device, in tensors, _ map[string]float64) (*fixtures.Tensor, error) {
			return run(ctx, device, in[0])
		}
	}
	return []Entry{
		entry("scaled_softmax", func(ctx context.Context, device *gpu.Device, in tensors, s map[string]float64) (*fixtures.Tensor, error) {
			return ScaledSoftmax(ctx, device, in[0], in[1], s["scale"])
		}),
		entry("layernorm", func(ctx context.Context, device *gpu.Device, in tensors, s map[string]float64) (*fixtures.Tensor, error) {
			y, _, _, err := LayerNorm(ctx, device, in[0], in[1], in[2], s["eps"])
			return y, err
		}),
		entry("rmsnorm", func(ctx context.Context, device *gpu.Device, in tensors, s map[string]float64) (*fixtures.Tensor, error) {
			return RMSNorm(ctx, device, in[0], in[1], s["eps"])
		}),
		entry("row_sum", unary(RowSum)), entry("row_max", unary(RowMax)), entry("transpose", unary(Transpose)),
		entry("matmul", func(ctx context.Context, device *gpu.Device, in tensors, _ map[string]float64) (*fixtures.Tensor, error) {
			return Matmul(ctx, device, in[0], in[1])
		}),
		entry("matmul_nt", func(ctx context.Context, device *gpu.Device, in tensors, _ map[string]float64) (*fixtures.Tensor, error) {
			return MatmulNT(ctx, device, in[0], in[1])
		}),
		entry("attention", func(ctx context.Context, device *gpu.Device, in tensors, s map[string]float64) (*fixtures.Tensor, error) {
			return Attention(ctx, device, in[0], in[1], in[2], s["scale"], false)
		}),
	}
}

// Sample makes plain inputs for the sizes of the entry's operation, and returns them with the reference for Forward.
func (e Entry) Sample(dtype fixtures.DType, sizes fixtures.Shape, seed uint64) ([]*fixtures.Tensor, *fixtures.Reference, error) {
	op, err := fixtures.ParseOperation(e.Operation)
	if err != nil {
		return nil, nil, err
	}
	if len(sizes) != len(op.Sizes) {
		return nil, nil, fmt.Errorf("%s takes shapes of the form %s, not %s", op.Name, strings.Join(op.Sizes, " x "), sizes)
	}
	inputs := make(tensors, len(op.Inputs))
	for i, name := range op.Inputs {
		// No shipped kernel takes an addend, such as matmul's c, or indices, such as attention's lengths.
		if operand := op.Operands[name]; operand.ScaledBy == "" && operand.Limit == nil {
			family := cmp.Or(operand.Family, op.Families[0])
			inputs[i] = fixtures.MakeTensor(dtype, op.ShapeOf(name, sizes), fixtures.Seed(seed), fixtures.Position(i), fixtures.From(family))
		}
	}
	return inputs, op.References(inputs, op.Scalars)[0], nil
}
