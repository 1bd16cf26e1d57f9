package benchmarks_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/kernels"
)

func TestBenchmarks(t *testing.T) { RunKernelSpecs(t, "benchmarks") }

const baseline = "../../../specs/testdata/counts.json"

func gate(text, shape string, kernel kernels.Function, percentage ...float64) {
	Matrix(Shapes(shape), DTypes(fixtures.Float16)).It(text, func(c *Case) {
		renamed := c.Provider("fast", func(c *Case, x ...*fixtures.Tensor) (*fixtures.Tensor, error) {
			return kernel.Forward(c.Context(), c.Device, x...)
		})
		Expect(c.Benchmark(fixtures.Softmax(c.MakeTensor()), renamed)).To(BeNoSlowerThan(baseline, percentage...))
	})
}

var _ = Describe("gate", func() {
	gate("same", "64x781", kernels.Fast())
	gate("slower", "64x781", kernels.Naive())
	gate("tolerated", "64x781", kernels.Naive(), 1e6)
	gate("wrong", "64x781", kernels.Tanh(256))
	gate("unknown", "2x2", kernels.Fast())
})
