package specs_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/kernels"
)

var _ = Describe("NineToothed's softmax benchmark", Label("scenario:ninetoothed", "benchmark"), Serial, func() {
	dtype, input := DTypes(fixtures.Float16), Inputs(fixtures.Normal)

	var ladder []string
	for cols := 1 << 5; cols <= 1<<14; cols *= 2 {
		ladder = append(ladder, fmt.Sprint("4096x", cols))
	}
	Matrix(Shapes(ladder...), dtype, input).It("times the providers that are right", func(c *Case) {
		if c.Emulated() {
			Skip("needs a GPU: the emulator gives no times")
		}
		timed := c.Benchmark(fixtures.Softmax(c.MakeTensor()), kernels.Online(), kernels.Warp(), kernels.Fast())
		Expect(timed.Providers).To(HaveEach(HaveField("Samples", Not(BeEmpty()))))
	})

	// A gate that needs no GPU. After a change that is meant, write the file again with
	//   kspec bench --counts --kernel fast --shape 64x781,16x8192 --json specs/testdata/counts.json
	Matrix(Shapes("64x781", "16x8192"), dtype, input).It("does no more work than it did", func(c *Case) {
		if !c.Emulated() {
			Skip("only the emulator counts")
		}
		Expect(c.Benchmark(fixtures.Softmax(c.MakeTensor()), kernels.Fast())).To(BeNoSlowerThan("testdata/counts.json"))
	})
})
