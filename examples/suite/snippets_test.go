package kernels_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/kernels"
	"github.com/kspec-go/kspec/reporters"
)

// The manual quotes these.

func Example_fixtures() {
	x := fixtures.MakeTensor(fixtures.Float16, fixtures.Shape{1823, 781}, fixtures.From(fixtures.Normal))
	y := fixtures.EmptyLike(x)  // blank: a launch takes it for an output
	want := fixtures.Softmax(x) // exact values, and a bound for each
	fmt.Println(y.Blank(), want)
	// Output: true float16 reference 1823x781 for softmax
}

func Example_tolerances() {
	table := fixtures.Tolerances{
		{Op: "sin", DType: fixtures.Float32}: {Abs: 1e-6},
		{DType: fixtures.BFloat16}:           {Abs: 1e-5, Rel: 2e-2},
	}
	fmt.Println(table.Lookup("sin", fixtures.BFloat16))
	// Output: atol=1e-05 rtol=0.02 true
}

func Example_reference() {
	x := fixtures.FromFloat64s(fixtures.Float32, []float64{1, 2.5})
	values := fixtures.Values(x)
	double := &fixtures.Reference{Op: "double", DType: x.DType, Shape: x.Shape, Eval: func(start int, out fixtures.Expected) {
		values.Eval(start, out)
		for i := range out.Value {
			out.Value[i], out.Bound[i] = 2*out.Value[i], 0
		}
	}}
	fmt.Println(double.Tensor().Float64s())
	// Output: [2 5]
}

func TestShippedKernels(t *testing.T) {
	g, ctx := NewWithT(t), context.Background()
	device, err := gpu.Open(ctx, "emu")
	g.Expect(err).NotTo(HaveOccurred())
	defer device.Close()
	x := fixtures.FromFloat64s(fixtures.Float32, []float64{3, 3}, 1, 2)
	a, b := x, x
	y, err := kernels.Fast().Forward(ctx, device, x)
	g.Expect(y.Float64s(), err).To(Equal([]float64{0.5, 0.5}))
	sum, err := kernels.Add(256).Forward(ctx, device, a, b)
	g.Expect(sum.Float64s(), err).To(Equal([]float64{6, 6}))
}

func TestReportsFromJSON(t *testing.T) {
	g, data := NewWithT(t), []byte(`{"schema": 1, "cases": [{"name": "add", "device": "emu", "status": "pass"}]}`)
	t.Chdir(t.TempDir())
	var report result.Report
	err := json.Unmarshal(data, &report)
	g.Expect(err).NotTo(HaveOccurred())
	err = reporters.WriteFile("junit.xml", reporters.JUnit, &report)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadFile("junit.xml")).To(ContainSubstring("<testcase"))
}

var _ = Describe("add", func() {
	add := gpu.FromFile("../../kernels/cuda/add.cu")

	Matrix(Shapes("21"), DTypes(fixtures.Float32), Constant("BLOCK", 8)).It("is called like a function", func(c *Case) {
		a, b, n := c.MakeTensor(), c.MakeTensor(), c.Shape[0]
		grid := gpu.GridOf(func(k gpu.Constants) []int { return []int{CeilDiv(n, k["BLOCK"])} })
		y, err := c.Call(add, grid, Block(8), a, b, gpu.Returns(fixtures.Float32, n), n)
		Expect(y, err).To(BeCloseTo(fixtures.Add(a, b)))
	})
})

var _ = Describe("my kernels", func() {
	ItConforms("softmax_tiled.cu", "--dtype=float16", "--shape=5x70", "--set=TILE=2")
})
