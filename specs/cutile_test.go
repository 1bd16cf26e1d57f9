package specs_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/kernels"
)

var _ = Describe("cuTile's softmax", Label("scenario:cutile"), func() {
	// In the 16-bit types its tolerance also passes a result that is 10% too large, so those cases
	// get a weak-tolerance warning. The default bound is the real test.
	Matrix(Axis("kernel", kernels.Tiled(16), kernels.Persistent(16)), Shapes("512x128"), DTypes(fixtures.Floats...)).
		It("is within cuTile's tolerance and the default bound", func(c *Case) {
			x := c.MakeTensor()
			Expect(forward(c, x)).To(And(
				BeCloseTo(fixtures.Softmax(x), fixtures.CuTileTolerances()),
				BeCloseTo(fixtures.Softmax(x)),
			))
		})
})
