// Package hooks_test is a suite whose fixtures depend on the case. Each outer container's name is the status that its cases must get.
package hooks_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
)

func TestHooks(t *testing.T) { RunKernelSpecs(t, "hooks") }

var (
	kernel = gpu.FromFile("../verdicts/scale.ptx").WithSource("scale.cu", "__global__ void scale(const float* x, float* scaled, float factor) {}")
	point  = Matrix(Shapes("32"), DTypes(fixtures.Float32))
	x, y   *fixtures.Tensor
)

func prepare() {
	c := CurrentCase()
	x, y = c.MakeTensor(), c.Empty(c.DType, c.Shape...)
}

func scale(threads int, output any) error {
	return CurrentCase().Launch(kernel, Grid(1), Block(threads), x, output, 1)
}

var _ = Describe("pass", func() {
	BeforeEach(prepare)
	// These specs have the same text and line, and differ only in their container.
	for name, length := range map[string]int{"short": 4, "long": 8} {
		Context(name, func() {
			AfterEach(func() { Expect(y).To(BeCloseTo(x.Float64s())) })
			Matrix(Shapes("8", "2x4"), DTypes(fixtures.Float32)).It("has the fixtures of its point", func(c *Case) {
				Expect(CurrentCase()).To(BeIdenticalTo(c))
				Expect(x.Shape).To(Equal(c.Shape))
				Expect(c.MakeTensor()).NotTo(BeCloseTo(x))
				Expect(scale(length, gpu.InOut(y))).To(Succeed())
				Expect(scale(8, gpu.InOut(y))).To(Succeed())
				Expect(y).To(BeBitIdenticalTo(x))
			})
		})
	}
})

var _ = Describe("fail", func() {
	BeforeEach(prepare)
	point.It("drops a fault in its clean-up", func(*Case) { DeferCleanup(func() { _ = scale(33, y) }) })
	point.It("compares what was never written", func(*Case) {
		Expect(scale(30, gpu.InOut(y))).To(Succeed())
		Expect(y).NotTo(BeCloseTo(x))
	})
	point.It("uses Equal", func(*Case) {
		Expect(scale(32, y)).To(Succeed())
		Expect(y).To(Equal(x)) // The case is placed here.
	})
	Context("after the body", func() {
		AfterEach(func() { Expect(y).To(BeCloseTo(100)) })
		point.It("mismatches", func(*Case) { Expect(scale(32, y)).To(Succeed()) })
	})
})

var _ = Describe("skip", func() {
	BeforeEach(func() { CurrentCase(); Fail("a fixture was made") })
	point.Requires("sm_999").It("comes before its fixtures", func(*Case) {})
})

var _ = Describe("error", func() {
	BeforeEach(prepare)
	It("has no matrix", func() {})
})
