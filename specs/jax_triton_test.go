package specs_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels"
)

var _ = Describe("jax-triton's calls", Label("scenario:jax-triton"), func() {
	// 8 elements fill one block. With 11, the mask has work to do.
	shapes, block, arange := Shapes("8", "11"), Constant("BLOCK", 8), Inputs(fixtures.Arange)

	// call makes the output from a shape and a dtype, and the grid from the constants.
	call := func(c *Case, f kernels.Function, inputs ...any) (*fixtures.Tensor, error) {
		plan, err := f.Plan(c.Device.Info(), c.DType, c.Shape...)
		Expect(err).To(Succeed())
		n := c.Shape.Len()
		grid := gpu.GridOf(func(constants gpu.Constants) []int { return []int{CeilDiv(n, constants["BLOCK"])} })
		return c.Call(plan.Kernel, append(inputs, gpu.Returns(c.DType, c.Shape...), n, grid, Block(c.Int("BLOCK")))...)
	}

	Matrix(shapes, block, DTypes(fixtures.Int32, fixtures.Float32), arange).
		It("add to NumPy's tolerance", func(c *Case) {
			a, b := c.MakeTensor(), c.MakeTensor()
			Expect(call(c, kernels.Add(c.Int("BLOCK")), a, b)).To(BeCloseTo(fixtures.Add(a, b), fixtures.NumPyTolerances()))
		}, Label("kernel:add"))

	// The original compares two GPU results at rtol 1e-7. Against the exact value that is as little as one ULP,
	// which CUDA's tanhf does not promise, so this uses the documented bound.
	Matrix(shapes, block, DTypes(fixtures.Float32), arange).
		It("take tanh to 4 ULP", func(c *Case) {
			a := c.MakeTensor()
			Expect(call(c, kernels.Tanh(c.Int("BLOCK")), a)).To(BeWithinULP(4, fixtures.Tanh(a)))
		}, Label("kernel:tanh"))

	Describe("in Triton's own PTX", func() {
		matrix := Matrix(shapes, DTypes(fixtures.Float32), arange)

		matrix.It("add to NumPy's tolerance", func(c *Case) {
			a, b := c.MakeTensor(), c.MakeTensor()
			Expect(tritonElementwise(c, "add", a, b)).To(BeCloseTo(fixtures.Add(a, b), fixtures.NumPyTolerances()))
		}, Label("kernel:triton-add"))

		matrix.It("take tanh to 4 ULP", func(c *Case) {
			a := c.MakeTensor()
			Expect(tritonElementwise(c, "tanh", a)).To(BeWithinULP(4, fixtures.Tanh(a)))
		}, Label("kernel:triton-tanh"))
	})
})
