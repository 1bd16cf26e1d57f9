package kernels_test

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels"
)

func TestOperationsMatchTheirReferences(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		ctx := t.Context()
		must := func(y *fixtures.Tensor, err error) *fixtures.Tensor {
			if err != nil {
				t.Fatal(err)
			}
			return y
		}
		for _, dtype := range fixtures.Floats {
			data := func(family fixtures.Family, position int, shape ...int) *fixtures.Tensor {
				return fixtures.MakeTensor(dtype, shape, fixtures.From(family), fixtures.Position(position), fixtures.InLayout(fixtures.Padded))
			}
			all := data("exhaustive", 0, 1<<16)
			expectMatch(t, forward(t, device, kernels.Gelu(), all), fixtures.Gelu(all))
			expectMatch(t, forward(t, device, kernels.GeluTanh(), all), fixtures.GeluTanh(all))
			expectMatch(t, forward(t, device, kernels.Silu(), all), fixtures.Silu(all))
			expectMatch(t, forward(t, device, kernels.Relu(), all), fixtures.Relu(all))
			expectMatch(t, forward(t, device, kernels.Exp(), all), fixtures.Exp(all))

			x, mask := data(fixtures.RowScales, 0, 37, 301), data("mask", 1, 37, 301)
			weight, bias, b := data(fixtures.Normal, 1, 301), data(fixtures.Normal, 2, 301), data(fixtures.Normal, 1, 301, 19)
			expectMatch(t, forward(t, device, kernels.LogSoftmax(), x), fixtures.LogSoftmax(x))
			expectMatch(t, must(kernels.ScaledSoftmax(ctx, device, x, mask, 0.3)), fixtures.ScaledSoftmax(x, mask, 0.3))
			expectMatch(t, must(kernels.RMSNorm(ctx, device, x, weight, 1e-6)), fixtures.RMSNorm(x, weight, 1e-6))
			expectMatch(t, must(kernels.RMSNorm(ctx, device, x, nil, 1e-6)), fixtures.RMSNorm(x, nil, 1e-6))
			expectMatch(t, must(kernels.RowSum(ctx, device, x)), fixtures.RowSum(x))
			expectMatch(t, must(kernels.RowMax(ctx, device, x)), fixtures.RowMax(x))
			expectMatch(t, must(kernels.Transpose(ctx, device, x)), fixtures.Transpose(x))
			expectMatch(t, must(kernels.Matmul(ctx, device, x, b)), fixtures.Matmul(x, b))

			y, mean, rstd, err := kernels.LayerNorm(ctx, device, x, weight, bias, 1e-5)
			wantY, wantMean, wantRstd := fixtures.LayerNorm(x, weight, bias, 1e-5)
			expectMatch(t, must(y, err), wantY)
			expectMatch(t, mean, wantMean)
			expectMatch(t, rstd, wantRstd)
		}
	})
}

func TestOperationsRefuseWhatDoesNotFit(t *testing.T) {
	x := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{2, 3})
	errorOf := func(_ *fixtures.Tensor, err error) error { return err }
	for want, err := range map[string]error{
		"b must have the shape 3x3": errorOf(kernels.Matmul(t.Context(), nil, x, x)),
		"the tensor is nil":         errorOf(kernels.RowSum(t.Context(), nil, nil)),
		"must have one dtype":       errorOf(kernels.RMSNorm(t.Context(), nil, x, fixtures.MakeTensor(fixtures.Float16, fixtures.Shape{3}), 0)),
		"1 to 2^30 elements":        errorOf(kernels.Transpose(t.Context(), nil, fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{0, 3}))),
		"not shipped":               errorOf(kernels.RowMax(t.Context(), nil, fixtures.MakeTensor(fixtures.Int8, fixtures.Shape{3}))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
