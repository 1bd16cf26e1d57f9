package specs_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels"
)

var narrow = DTypes(fixtures.Float16, fixtures.BFloat16)

var _ = Describe("matmul on Hopper", Label("kernel:matmul_nt"), func() {
	matchesTheReference := func(c *Case) {
		m, n, k := c.Shape[0], c.Shape[1], c.Shape[2]
		a, b := c.MakeTensorOf(c.DType, fixtures.Shape{m, k}), c.MakeTensorOf(c.DType, fixtures.Shape{n, k})
		Expect(kernels.MatmulNT(c.Context(), c.Device, a, b)).To(BeCloseTo(fixtures.Matmul(a, b.Transpose())))
	}

	// m x n x k: one element; one whole tile for each block of a cluster; ragged on every side; two laps of the ring.
	Matrix(Shapes("1x1x1", "256x256x64", "131x259x67", "17x9x600"), narrow, Inputs(fixtures.Normal)).Requires("sm_90a").
		It("is right on ragged shapes", matchesTheReference)

	// These have more tiles than any device has clusters, and the first more than one band of them.
	Matrix(Shapes("17500x8x8", "8x17500x8"), DTypes(fixtures.Float16)).Requires("sm_90a").
		It("is right when a block takes several tiles", matchesTheReference)
})

var _ = Describe("fused attention", Label("kernel:attention"), func() {
	causal := Axis("causal", 0.0, 1.0)

	matchesTheReference := func(c *Case) {
		batch, heads, kvHeads, queries, dim, keys := c.Shape[0], c.Shape[1], c.Shape[2], c.Shape[3], c.Shape[4], c.Shape[5]
		q := c.MakeTensorOf(c.DType, fixtures.Shape{batch, heads, queries, dim})
		k := c.MakeTensorOf(c.DType, fixtures.Shape{batch, kvHeads, keys, dim})
		v := c.MakeTensorOf(c.DType, k.Shape)
		isCausal := c.Value("causal").(float64)

		attention, err := fixtures.ParseOperation("attention")
		Expect(err).NotTo(HaveOccurred())
		want := attention.References([]*fixtures.Tensor{q, k, v, nil}, map[string]float64{"causal": isCausal})[0]
		// Only the weights are rounded to 16 bits before the output is.
		want = want.For(fixtures.Arithmetic{Wide: true, Operands: c.DType})
		Expect(kernels.Attention(c.Context(), c.Device, q, k, v, 0, isCausal == 1)).To(BeCloseTo(want))
	}

	// batch x heads x kv_heads x queries x dim x keys: one of each; shared heads; several tiles; queries that see no key.
	Matrix(Shapes("1x1x1x1x64x1", "2x4x2x5x128x70", "1x1x1x131x64x195", "1x1x1x150x128x9"), narrow, causal, Inputs(fixtures.Normal)).
		Requires("sm_80").It("is right on ragged shapes", matchesTheReference)

	// The maximum of a row keeps growing, is far from that of other rows, or is everywhere.
	Matrix(Shapes("1x1x1x20x64x140"), narrow, causal, Inputs(fixtures.Ascending, fixtures.RowScales, fixtures.Constant)).
		Requires("sm_80").It("is right on hard inputs", matchesTheReference)
})

var _ = Describe("a tensor map", func() {
	file := gpu.FromFile("testdata/copy_box.cu")

	Matrix(Axis("entry", "by_value", "by_pointer", "in_struct"), Shapes("5x12"), DTypes(fixtures.Float32)).Requires("sm_90").
		It("reaches the kernel in the form that it takes", func(c *Case) {
			x, entry := c.MakeTensor(), c.Value("entry").(string)
			tiles := gpu.TensorMap(x, gpu.Tiling{Box: []int{4, 8}})
			if entry == "in_struct" {
				tiles = struct {
					Unused int32
					Map    any
				}{Map: tiles}
			}
			Expect(c.Call(file.Named(entry), Grid(1), Block(32), tiles, gpu.Returns(c.DType, 4, 8))).
				To(BeBitIdenticalTo(x.Slice(0, 1, 5).Slice(1, 4, 12)))
		})
})
