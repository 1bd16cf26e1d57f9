package kernels_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
)

var _ = Describe("a sum in two launches", func() {
	file := gpu.FromFile("sum.cu")
	var x *fixtures.Tensor
	var want float64

	BeforeEach(func() {
		c := CurrentCase()
		x, want = c.MakeTensor(fixtures.Low(0)), 0
		for _, value := range x.Float64s() {
			want += value
		}
	})

	Matrix(Shapes("5", "300"), DTypes(fixtures.Float16, fixtures.Float32)).It("reads only the partial sums that were written", func(c *Case) {
		partials, y := c.Empty(fixtures.Float32, 64), c.Empty(fixtures.Float32, 1)
		Expect(c.Launch(file.Named("partial_sums"), Grid(8), Block(1), x, gpu.InOut(partials), x.Len())).To(Succeed())
		Expect(c.Launch(file.Named("total"), Grid(1), Block(1), partials, y, 8)).To(Succeed())
		Expect(y).To(BeCloseTo(want))
	})
})
