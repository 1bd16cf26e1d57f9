package specs_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
)

// The kernel is compiled for each dtype and tile, as T and TILE. That needs NVRTC, which this suite has made optional.
var _ = Describe("tiled softmax from source", func() {
	tiled := gpu.FromFile("../kernels/cuda/softmax_tiled.cu")

	Matrix(Shapes("512x128", "37x781"), Tiles(4, 16), DTypes(fixtures.Floats...)).
		It("matches the reference", func(c *Case) {
			x := c.MakeTensor()
			y := c.EmptyLike(x)
			rows, cols := c.Shape[0], c.Shape[1]
			Expect(c.Launch(tiled, Grid(CeilDiv(rows, c.Tile)), Block(256), x, y, rows, cols)).To(Succeed())
			Expect(y).To(BeCloseTo(fixtures.Softmax(x)))
		})
})
