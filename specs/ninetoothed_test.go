package specs_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/kernels"
)

var _ = Describe("NineToothed's softmax", Label("scenario:ninetoothed"), func() {
	shape, dtype, input := Shapes("1823x781"), DTypes(fixtures.Float16), Inputs(fixtures.Normal)

	// The data depends on the point and not on the provider, so all get the same.
	Matrix(Axis("kernel", kernels.Online(), kernels.Warp(), kernels.Fast()), shape, dtype, input).
		It("is within 1e-3 of the reference", func(c *Case) {
			x := c.MakeTensor()
			Expect(forward(c, x)).To(BeCloseTo(fixtures.Softmax(x), fixtures.Tolerance{Abs: 1e-3}))
		})

	// The original wants the same bits from two kernels that are written apart, and that both go through Triton.
	Describe("against Triton's", Label("kernel:triton-softmax"), func() {
		var x, byRow *fixtures.Tensor
		BeforeEach(func() {
			c := CurrentCase()
			x = c.MakeTensor()
			var err error
			byRow, err = tritonSoftmax(c, "softmax_row", c.Shape[0], x)
			Expect(byRow, err).To(BeCloseTo(fixtures.Softmax(x), fixtures.Tolerance{Abs: 1e-3}))
		})

		Matrix(shape, dtype, input).It("agrees bit for bit if it adds in the same order", func(c *Case) {
			Expect(tritonSoftmax(c, "softmax_three_pass", 40, x)).To(BeBitIdenticalTo(byRow))
		})

		Matrix(shape, dtype, input).It("does not if it rounds otherwise, though it is as right", func(c *Case) {
			Expect(kernels.Online().Forward(c.Context(), c.Device, x)).To(And(BeCloseTo(fixtures.Softmax(x)), Not(BeBitIdenticalTo(byRow))))
		})
	})
})
