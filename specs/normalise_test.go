package specs_test

import (
	"math"

	. "github.com/onsi/ginkgo/v2"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
)

// normalise gives each row a length of 1.
func normalise[T float32 | float64](c fixtures.Call[T]) {
	x, y, cols := c.Floats["x"], c.Floats["y"], c.Sizes["cols"]
	for start := 0; start < len(x); start += cols {
		squares := T(1e-6)
		for _, value := range x[start : start+cols] {
			squares += value * value
		}
		for i := start; i < start+cols; i++ {
			y[i] = x[i] / T(math.Sqrt(float64(squares)))
		}
	}
}

var _ = Describe("normalise", Label("search"), func() {
	ItConformsTo(fixtures.Operation{
		Name: "normalise", Inputs: []string{"x"}, Outputs: []string{"y"}, Sizes: []string{"rows", "cols"},
		DTypes: []fixtures.DType{fixtures.Float32}, Families: []fixtures.Family{fixtures.Normal, fixtures.RowScales},
		Function: &fixtures.Function{Float64: normalise[float64], Float32: normalise[float32]},
	}, "testdata/normalise.cu", "--shape=3x100")
})
