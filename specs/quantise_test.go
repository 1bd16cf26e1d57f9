package specs_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
)

// matrix has the fields of the kernels' struct Matrix, at the same widths.
type matrix struct {
	Data       *fixtures.Tensor
	Rows, Cols int32
}

var _ = Describe("int8 quantisation", func() {
	file := gpu.FromFile("testdata/quantise.cu")

	Matrix(Shapes("37x781"), DTypes(fixtures.Float16, fixtures.Float32)).
		It("feeds one launch's scales to the next", func(c *Case) {
			x := c.MakeTensor(fixtures.From(fixtures.RowScales))
			rows, cols := c.Shape[0], c.Shape[1]
			m := matrix{x, int32(rows), int32(cols)}
			scales, q := fixtures.Empty(fixtures.Float32, rows), fixtures.Empty(fixtures.Int8, rows, cols)

			Expect(c.Launch(file.Named("find_scales"), Grid(CeilDiv(rows, 32)), Block(32), m, scales)).To(Succeed())
			Expect(c.Launch(file.Named("quantise"), Grid(rows), Block(128), m, scales, q)).To(Succeed())

			tops := fixtures.RowMax(fixtures.Formula("abs(x)", x).Tensor()).Tensor()
			Expect(scales).To(BeCloseTo(fixtures.Formula("top/127", tops).As(fixtures.Float32)))
			Expect(q).To(BeCloseTo(fixtures.Formula("rint(x/scale[row])", x, scales).As(fixtures.Int8)))
			Expect(q).NotTo(BeCloseTo(fixtures.Formula("trunc(x/scale[row])", x, scales).As(fixtures.Int8)))
		})
})
