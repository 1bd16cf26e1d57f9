package kernels_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
)

var _ = Describe("softmax", func() {
	kernel := gpu.FromFile("softmax_tiled.cu").Define("TILE", 4)

	Matrix(Shapes("8x128", "37x781"), DTypes(fixtures.Float16, fixtures.Float32)).It("is close to the exact result", func(c *Case) {
		x := c.MakeTensor(fixtures.Low(-2), fixtures.High(2))
		y := c.EmptyLike(x)
		rows, cols := c.Shape[0], c.Shape[1]
		Expect(c.Launch(kernel, Grid(CeilDiv(rows, 4)), Block(256), x, y, rows, cols)).To(Succeed())
		Expect(y).To(BeCloseTo(fixtures.Softmax(x)))
	})

	Matrix(Shapes("3x5"), DTypes(fixtures.Float32)).It("cannot launch 2048 threads in a block", func(c *Case) {
		x := c.MakeTensor()
		Expect(c.Launch(kernel, Grid(1), Block(2048), x, c.EmptyLike(x), 3, 5)).To(HaveFinding("bad-launch"))
	})
})
