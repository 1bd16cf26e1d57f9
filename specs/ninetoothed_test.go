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

	Matrix(Axis("kernel", kernels.Persistent(16)), shape, dtype, input).
		It("agrees bit for bit with the tiled kernel, which adds in the same order", func(c *Case) {
			x := c.MakeTensor()
			tiled, err := kernels.Tiled(16).Forward(c.Context(), c.Device, x)
			Expect(err).To(Succeed())
			Expect(tiled).To(BeCloseTo(fixtures.Softmax(x), fixtures.Tolerance{Abs: 1e-3}))
			Expect(forward(c, x)).To(BeBitIdenticalTo(tiled))
		})
})
