package specs_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/kernels"
	"github.com/kspec-go/kspec/kernels/faulty"
)

var _ = Describe("Triton Ascend's softmax", Label("scenario:ascend"), func() {
	// More rows than blocks; then one, exactly one, and more than one chunk of 4096.
	Matrix(Axis("kernel", kernels.ThreePass()), Shapes("137x33", "5x781", "2x4096", "3x5000"), DTypes(fixtures.Floats...), Layouts(fixtures.Layouts()...)).
		It("is right on any strides", func(c *Case) {
			x := c.MakeTensor()
			Expect(forward(c, x)).To(BeCloseTo(fixtures.Softmax(x)))
		})

	Describe("in Triton's own PTX", func() {
		const blocks = 40
		dtypes := DTypes(fixtures.Float16, fixtures.Float32)

		Matrix(Shapes("137x33", "2x4096", "3x5000"), dtypes).It("is right where masked lanes load -inf", func(c *Case) {
			x := c.MakeTensor()
			Expect(tritonSoftmax(c, "softmax_three_pass", blocks, x)).To(BeCloseTo(fixtures.Softmax(x)))
		}, Label("kernel:triton-softmax"))

		Matrix(Shapes("4x781", "4x5000"), dtypes, Inputs(fixtures.Normal)).It("is caught where they load 0", func(c *Case) {
			x := c.MakeTensor()
			Expect(tritonSoftmax(c, "softmax_three_pass_zero_fill", blocks, x)).NotTo(BeCloseTo(fixtures.Softmax(x)))
		}, Label("kernel:triton-zero-fill"))
	})

	// The original loads 0 in masked lanes, each of which then adds exp(0 - max) to the sum.
	Describe("as first published", Label("kernel:zero-fill"), func() {
		Matrix(Shapes("4x128", "4x781", "4x5000"), DTypes(fixtures.Floats...), Inputs(fixtures.Normal)).
			It("is caught where the last chunk is not full", func(c *Case) {
				x := c.MakeTensor()
				Expect(faulty.ZeroFillSoftmax(c.Context(), c.Device, x)).NotTo(BeCloseTo(fixtures.Softmax(x)))
			})

		Matrix(Shapes("4x4096"), DTypes(fixtures.Float32), Inputs(fixtures.Normal)).
			It("is right where it is full", func(c *Case) {
				x := c.MakeTensor()
				Expect(faulty.ZeroFillSoftmax(c.Context(), c.Device, x)).To(BeCloseTo(fixtures.Softmax(x)))
			})

		Matrix(Shapes("4x5000"), DTypes(fixtures.Float32), Inputs(fixtures.Normal)).
			It("slips through a tolerance of 1e-2, which is reported as weak", func(c *Case) {
				x := c.MakeTensor()
				Expect(faulty.ZeroFillSoftmax(c.Context(), c.Device, x)).To(BeCloseTo(fixtures.Softmax(x), fixtures.Tolerance{Abs: 1e-2, Rel: 1e-2}))
				Expect(c).To(HaveFinding(result.WeakTolerance))
			})
	})
})
