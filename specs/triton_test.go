package specs_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels"
)

var _ = Describe("Triton's library calls", Label("scenario:triton"), func() {
	tolerance := fixtures.Tolerance{Abs: 1e-7, Rel: 1e-7}
	tilings := Axis("tiling", kernels.Tiling{Warps: 4, Block: 256, Step: 1}, kernels.Tiling{Warps: 4, Block: 1024, Step: 256})
	tiling := func(c *Case) kernels.Tiling { return c.Value("tiling").(kernels.Tiling) }
	shapes, normal := Shapes("1024", "2500"), Inputs(fixtures.Normal)

	// The original compares two GPU results at 1e-7. CUDA's sinf does not promise that against the exact value,
	// so this uses the documented bound.
	Matrix(tilings, shapes, DTypes(fixtures.Float32), normal).
		It("give sin", func(c *Case) {
			a := c.MakeTensor()
			Expect(kernels.Sin(tiling(c)).Forward(c.Context(), c.Device, a)).To(BeCloseTo(fixtures.Sin(a)))
		}, Label("kernel:sin"))

	Matrix(tilings, shapes, DTypes(fixtures.Float32), normal).
		It("give fmin", func(c *Case) {
			a, b := c.MakeTensor(), c.MakeTensor()
			Expect(kernels.FMin(tiling(c)).Forward(c.Context(), c.Device, a, b)).To(BeCloseTo(fixtures.Fmin(a, b), tolerance))
		}, Label("kernel:fmin"))

	Matrix(tilings, shapes, DTypes(fixtures.Float64), normal).
		It("give fma", func(c *Case) {
			a, b, addend := c.MakeTensor(), c.MakeTensor(), c.MakeTensor()
			Expect(kernels.FMA(tiling(c)).Forward(c.Context(), c.Device, a, b, addend)).To(BeCloseTo(fixtures.Fma(a, b, addend), tolerance))
		}, Label("kernel:fma"))

	Describe("in Triton's own PTX", func() {
		Matrix(shapes, DTypes(fixtures.Float32), normal).It("give sin", func(c *Case) {
			a := c.MakeTensor()
			Expect(tritonElementwise(c, "sin", a)).To(BeCloseTo(fixtures.Sin(a)))
		}, Label("kernel:triton-sin"))

		Matrix(shapes, DTypes(fixtures.Float32), normal).It("give fmin", func(c *Case) {
			a, b := c.MakeTensor(), c.MakeTensor()
			Expect(tritonElementwise(c, "fmin", a, b)).To(BeCloseTo(fixtures.Fmin(a, b), tolerance))
		}, Label("kernel:triton-fmin"))

		Matrix(shapes, DTypes(fixtures.Float64), normal).It("give fma", func(c *Case) {
			a, b, addend := c.MakeTensor(), c.MakeTensor(), c.MakeTensor()
			Expect(tritonElementwise(c, "fma", a, b, addend)).To(BeCloseTo(fixtures.Fma(a, b, addend), tolerance))
		}, Label("kernel:triton-fma"))

		Matrix(Shapes("128"), DTypes(fixtures.Int32), Inputs(fixtures.Arange, fixtures.LowZeros)).It("give ffs", func(c *Case) {
			a := c.MakeTensor()
			Expect(tritonElementwise(c, "ffs", a)).To(BeBitIdenticalTo(fixtures.Ffs(a)))
		}, Label("kernel:triton-ffs"))
	})

	Describe("give ffs", Label("kernel:ffs"), func() {
		shape, dtype, inputs := Shapes("128"), DTypes(fixtures.Int32), Inputs(fixtures.Arange, fixtures.LowZeros)

		Matrix(shape, dtype, inputs).
			It("as shipped", func(c *Case) {
				a := c.MakeTensor()
				Expect(kernels.FFS().Forward(c.Context(), c.Device, a)).To(BeBitIdenticalTo(fixtures.Ffs(a)))
			})

		Matrix(Axis("library", "default", "by-path"), shape, dtype, inputs).
			It("from source that is built at run time", func(c *Case) {
				kernel := gpu.FromSource("ffs.cu", fmt.Sprintf(`
					extern "C" __device__ int __nv_ffs(int);
					extern "C" __global__ void first_set(const int* a, int* y) {
						for (int i = threadIdx.x; i < %d; i += blockDim.x) y[i] = __nv_ffs(a[i]);
					}`, c.Shape.Len()))
				if c.Value("library") == "by-path" {
					kernel = kernel.Link("../kernels/cuda/library/bits.cu")
				}
				a := c.MakeTensor()
				Expect(c.Call(kernel, Grid(1), Block(32), a, gpu.Returns(a.DType, a.Shape...))).To(BeBitIdenticalTo(fixtures.Ffs(a)))
			})
	})
})
