package specs_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/kernels"
)

var _ = Describe("cuTile's softmax", Label("scenario:cutile"), func() {
	const tile = 16
	var x, y *fixtures.Tensor
	BeforeEach(func() {
		x = CurrentCase().MakeTensor()
		y = fixtures.EmptyLike(x)
	})

	launch := func(c *Case, f kernels.Function, blocks int) error {
		plan, err := f.Plan(c.Device.Info(), c.DType, c.Shape...)
		Expect(err).To(Succeed())
		plan.Grid = blocks
		return c.Launch(plan.Kernel, plan.Args(y, x)...)
	}

	// In the 16-bit types its tolerance also passes a result that is 10% too large, so those cases
	// get a weak-tolerance warning. The default bound is the real test.
	beRight := func() OmegaMatcher {
		return And(BeCloseTo(fixtures.Softmax(x), fixtures.CuTileTolerances()), BeCloseTo(fixtures.Softmax(x)))
	}
	matrix := Matrix(Shapes("512x128"), DTypes(fixtures.Floats...))

	matrix.It("is right with a block for each tile", func(c *Case) {
		Expect(launch(c, kernels.Tiled(tile), c.Shape[0]/tile)).To(Succeed())
		Expect(y).To(beRight())
	}, Label("kernel:tiled-16"))

	matrix.It("is right when two persistent blocks take 16 tiles each", func(c *Case) {
		Expect(launch(c, kernels.Persistent(tile), 2)).To(Succeed())
		Expect(y).To(beRight())
	}, Label("kernel:persistent-16"))

	matrix.It("is caught on two blocks without the persistent loop", func(c *Case) {
		Expect(launch(c, kernels.Tiled(tile), 2)).To(HaveFinding(result.UnwrittenOutput))
	}, Label("kernel:tiled-16"))
})
