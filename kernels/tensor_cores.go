package kernels

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

// The sizes that matmul_hopper.cu and attention.cu are written for.
const (
	matmulRows, matmulCols, matmulSlice = 128, 256, 64
	matmulThreads, matmulShared         = 288, 226 << 10

	attentionQueries, attentionKeys, attentionThreads = 128, 64, 128

	// alignedElements is the 16 bytes that a tensor map's rows must be a multiple of.
	alignedElements = 8
)

// MatmulNT returns the product of an m x k matrix and the transpose of an n x k one, in float16 or bfloat16.
// It uses Hopper's tensor cores and TMA, and so needs sm_90 or the emulator.
func MatmulNT(ctx context.Context, device *gpu.Device, a, b *fixtures.Tensor) (*fixtures.Tensor, error) {
	kernel, err := tensorCoreKernel("matmul_hopper", catalog.Constants{"CLUSTER": catalog.MatmulCluster}, 2, a, b)
	if err != nil {
		return nil, err
	}
	if a.Shape[1] != b.Shape[1] {
		return nil, fmt.Errorf("matmul_hopper: the rows must have one length, but the inputs are a %s and a %s", a, b)
	}
	if arch := device.Info().Arch; arch != catalog.ArchClusters {
		return nil, fmt.Errorf("matmul_hopper runs on sm_90 alone, and the device is sm_%d; use Matmul", arch)
	}
	const cluster = catalog.MatmulCluster
	m, n, k := a.Shape[0], b.Shape[0], a.Shape[1]
	tiles := gpu.CeilDiv(m, matmulRows*cluster) * gpu.CeilDiv(n, matmulCols)
	y := fixtures.Empty(a.DType, m, aligned(n))
	err = device.Launch(ctx, kernel,
		gpu.Grid(min(tiles, device.Info().SMs/cluster)*cluster), gpu.Cluster(cluster),
		gpu.Block(matmulThreads), gpu.Shared(matmulShared),
		inBoxes(a, matmulRows), inBoxes(b, matmulCols/cluster), gpu.TensorMap(y, swizzledBox(matmulRows/2)), m, n, k)
	if err != nil {
		return nil, err
	}
	return y.Slice(1, 0, n).Contiguous(), nil
}

func aligned(cols int) int { return gpu.CeilDiv(cols, alignedElements) * alignedElements }

func swizzledBox(rows int) gpu.Tiling { return gpu.Tiling{Box: []int{rows, matmulSlice}, Swizzle: 128} }

// inBoxes is the tensor map of a copy of a matrix whose rows are padded as TMA needs.
func inBoxes(matrix *fixtures.Tensor, rows int) any {
	return gpu.TensorMap(matrix.WithStrides([]int{aligned(matrix.Shape[1]), 1}, 0), swizzledBox(rows))
}

// Attention returns softmax(scale*q*kᵀ)*v, in float16 or bfloat16. q is batch x heads x queries x dim, where dim is 64
// or 128. k and v are batch x kv_heads x keys x dim, where kv_heads divides heads. A scale of 0 means 1/sqrt(dim).
// With causal, the last query sees every key and each earlier one sees one fewer. It needs sm_80 or later.
func Attention(
	ctx context.Context, device *gpu.Device, q, k, v *fixtures.Tensor, scale float64, causal bool,
) (*fixtures.Tensor, error) {
	if err := q.Err(); err != nil {
		return nil, err
	}
	dim := q.Shape.Cols()
	kernel, err := tensorCoreKernel("attention", catalog.Constants{"DIM": dim}, 4, q, k, v)
	if err != nil {
		return nil, err
	}
	batch, heads, queries, keys := q.Shape[0], q.Shape[1], q.Shape[2], k.Shape[2]
	if !slices.Equal(k.Shape, v.Shape) || k.Shape[0] != batch || heads%k.Shape[1] != 0 || k.Shape[3] != dim {
		return nil, fmt.Errorf("attention: the shapes %v, %v and %v of q, k and v do not fit together", q.Shape, k.Shape, v.Shape)
	}
	if scale == 0 {
		scale = 1 / math.Sqrt(float64(dim))
	}
	return device.Call(ctx, kernel,
		gpu.Grid(batch*heads*gpu.CeilDiv(queries, attentionQueries)), gpu.Block(attentionThreads),
		gpu.Shared((attentionQueries+2*attentionKeys)*dim*q.DType.Size()),
		q.Contiguous(), k.Contiguous(), v.Contiguous(), gpu.Returns(q.DType, q.Shape...),
		heads/k.Shape[1], queries, keys, scale, causal)
}

// tensorCoreKernel returns the build for some inputs, which must all have one dtype and the given rank.
func tensorCoreKernel(source string, constants catalog.Constants, rank int, inputs ...*fixtures.Tensor) (*gpu.Kernel, error) {
	for _, t := range inputs {
		switch {
		case t.Err() != nil:
			return nil, fmt.Errorf("%s: %w", source, t.Err())
		case t.Blank():
			return nil, fmt.Errorf("%s: an input is blank: it has no values yet", source)
		case t.DType != inputs[0].DType:
			return nil, fmt.Errorf("%s: the inputs must have one dtype, but are %s and %s", source, inputs[0], t)
		case len(t.Shape) != rank || t.Len() == 0 || slices.Max(t.Shape) > maxExtent:
			return nil, fmt.Errorf("%s: an input must have %d axes of 1 to 2^30 elements, unlike a %s", source, rank, t)
		}
	}
	return library().Kernel(catalog.Key{Source: source, DType: inputs[0].DType, Constants: constants})
}
