// Package verdicts_test is a suite with every outcome, which the framework's tests run.
// Each container's name is the status that its cases must get.
package verdicts_test

import (
	"math"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
)

func TestVerdicts(t *testing.T) { RunKernelSpecs(t, "verdicts (all)") }

var (
	kernel = gpu.FromFile("scale.ptx")
	point  = Matrix(Shapes("32"), DTypes(fixtures.Float32))
)

func scale(c *Case, x *fixtures.Tensor, factor float64) (*fixtures.Tensor, error) {
	return c.Call(kernel, Grid(1), Block(x.Len()), x, gpu.Returns(x.DType, x.Shape...), factor)
}

func overrun(c *Case) error {
	x := c.MakeTensor()
	return c.Launch(kernel, Grid(1), Block(x.Len()+1), x, c.EmptyLike(x), 1)
}

var _ = Describe("pass", func() {
	Matrix(Shapes("8", "4x8"), Tiles(4, 16), DTypes(fixtures.Float32), Axis("note", "a/b", "it's")).
		Except(func(p Point) bool { return p.Tile == 16 && p.Value("note") == "a/b" }).
		It("doubles", func(c *Case) {
			x := c.MakeTensor()
			Expect(scale(c, x, 2)).To(And(BeCloseTo(fixtures.Add(x, x)), BeWithinULP(0, fixtures.Add(x, x)), BeBitIdenticalTo(fixtures.Add(x, x))))
			Expect(c.MakeTensor()).NotTo(BeCloseTo(x))
			Expect(x).To(BeBitIdenticalTo(fixtures.MakeTensor(c.DType, c.Shape, fixtures.Seed(c.Seed))))
		}, Label("kernel:scale"))
	point.It("expects a fault", func(c *Case) { Expect(overrun(c)).To(HaveFinding(result.OutOfBounds)) })
	point.It("has a weak tolerance", func(c *Case) {
		x := c.MakeTensor()
		Expect(c).NotTo(HaveFinding())
		Expect(scale(c, x, 0)).To(BeCloseTo(fixtures.Add(x, x), fixtures.Tolerance{Abs: 100}))
		Expect(c).To(HaveFinding(result.WeakTolerance))
	})
	It("is no case", func() {
		Expect(fixtures.MakeTensor(fixtures.Int32, nil)).To(BeCloseTo(fixtures.MakeTensor(fixtures.Int32, nil)))
	})
})

var _ = Describe("fail", func() {
	point.It("gives NaN", func(c *Case) {
		x := c.MakeTensor()
		Expect(scale(c, x, math.NaN())).To(BeCloseTo(fixtures.Add(x, x)))
	})
	Matrix(Shapes("32"), DTypes(fixtures.Float32), Axis("name", "it's $HOME (a|b)*", "other")).It("is 1% off", func(c *Case) {
		x := c.MakeTensor()
		Expect(scale(c, x, 2.02)).To(BeWithinULP(4, fixtures.Add(x, x)))
	})
	point.It("overruns", func(c *Case) { Expect(overrun(c)).To(Succeed()) })
	point.It("drops a fault", func(c *Case) { _ = overrun(c) })
	point.It("expects another fault", func(c *Case) { Expect(overrun(c)).To(HaveFinding(result.Race)) })
	point.It("denies its fault", func(c *Case) { Expect(overrun(c)).NotTo(HaveFinding()) })
	point.It("skips after a fault", func(c *Case) { _ = overrun(c); Skip("hush") })
	point.It("asserts something else", func(c *Case) { Expect(scale(c, c.MakeTensor(), 1)).To(BeNil()) })
	point.It("does not time out", func(c *Case) {
		_, err := scale(c, c.MakeTensor(), 1)
		Expect(err).To(TimeOut())
	})
})

var _ = Describe("error", func() {
	point.It("lacks arguments", func(c *Case) { Expect(c.Launch(kernel, Grid(1), Block(1))).To(Succeed()) })
	point.It("takes misuse for a fault", func(c *Case) { Expect(c.Launch(kernel)).NotTo(Succeed()) })
	point.It("seeks a finding in misuse", func(c *Case) { Expect(c.Launch(kernel)).NotTo(HaveFinding()) })
	point.It("compares other shapes", func(c *Case) {
		Expect(c.MakeTensor()).NotTo(BeCloseTo(c.MakeTensorOf(c.DType, fixtures.Shape{3})))
	})
	point.It("gives a bare tolerance", func(c *Case) { Expect(c.MakeTensor()).NotTo(BeCloseTo(c.MakeTensor(), 1e-3)) })
	point.It("fails before any launch", func(c *Case) { Expect(c.Tile).To(Equal(3)) })
	point.It("panics", func(c *Case) { c.Value("missing") })
	Matrix().It("lacks axes", func(c *Case) { c.MakeTensor() })
	Context("set-up", func() {
		BeforeEach(func() { Fail("no fixture") })
		point.It("fails", func(*Case) {})
	})
})

var _ = Describe("error", func() {
	point.It("needs NVRTC", func(c *Case) {
		Expect(c.Launch(gpu.FromSource("k.cu", "__global__ void k() {}"), Grid(1), Block(1))).To(Succeed())
	})
})

var _ = Describe("skip", func() {
	point.It("is pending", func(*Case) {}, Pending)
})
