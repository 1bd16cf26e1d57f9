package specs_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/kernels"
)

var _ = Describe("softmax", func() {
	everyKernel := Axis("kernel", kernels.Softmaxes()...)
	floats := DTypes(fixtures.Floats...)

	matchesTheReference := func(c *Case) {
		x := c.MakeTensor()
		Expect(forward(c, x)).To(BeCloseTo(fixtures.Softmax(x)))
	}

	Matrix(Axis("kernel", kernels.Tiled(16), kernels.ThreePass(), kernels.Fast()), Shapes("512x128", "1823x781"), floats, Inputs(fixtures.Normal)).
		It("is right at the usual sizes", matchesTheReference, Label("smoke"))

	// One element; both sides of a warp; rows that fill no tile; more tiles than a persistent grid has blocks;
	// widths that leave rows misaligned; one column past a chunk of 4096.
	Matrix(everyKernel, Shapes("1x1", "3x31", "5x32", "17x33", "67x7", "2567x3", "19x255", "7x1001", "3x4097"), floats).
		It("is right on ragged shapes", matchesTheReference)

	// Each breaks a usual shortcut: no maximum, a maximum that starts at 0 or misses the tail, padding with zeros,
	// or rescaling by exp(-inf - -inf).
	Matrix(everyKernel, Shapes("6x333"), floats, Inputs(
		fixtures.Large, fixtures.Negative, fixtures.Constant, fixtures.PeakLast, fixtures.Ascending,
		fixtures.NegInfPrefix, fixtures.NegInfRagged, fixtures.NegInfScattered,
	)).It("is right on hard inputs", matchesTheReference)

	// A peak makes the sum add many small terms to a large one.
	Matrix(everyKernel, Shapes("2x20011"), DTypes(fixtures.Float32), Inputs(fixtures.Peaked)).
		It("keeps its accuracy on long rows", matchesTheReference)

	// These widths keep a row in registers, in shared memory, in a cluster, and nowhere.
	Matrix(Axis("kernel", kernels.Fast()), Shapes("9x64", "9x512", "5x1024", "3x2048", "3x8191", "2x50257", "1x1000003"), floats).
		Except(func(p Point) bool { return p.Shape.Cols() > 1e6 && p.DType == fixtures.BFloat16 }). // It is launched just as float16 is.
		It("is right at every width for which it has a way of its own", matchesTheReference)
})

// forward calls the shipped kernel that is on the case's axis "kernel".
func forward(c *Case, inputs ...*fixtures.Tensor) (*fixtures.Tensor, error) {
	return c.Value("kernel").(kernels.Function).Forward(c.Context(), c.Device, inputs...)
}
