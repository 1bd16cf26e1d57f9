package specs_test

import (
	. "github.com/onsi/ginkgo/v2"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
)

// gather is y[row] = table[index[row]].
var gather = fixtures.Operation{
	Name:    "gather",
	Inputs:  []string{"table", "index"},
	Outputs: []string{"y"},
	Sizes:   []string{"entries", "rows", "cols"},
	Operands: map[string]fixtures.Operand{
		"table": {Shape: func(s fixtures.Shape) fixtures.Shape { return fixtures.Shape{s[0], s[2]} }},
		"index": {Shape: func(s fixtures.Shape) fixtures.Shape { return s[1:2] }, DType: fixtures.Int64, Indexes: "entries"},
		"y":     {Shape: func(s fixtures.Shape) fixtures.Shape { return s[1:] }},
	},
	DTypes:   []fixtures.DType{fixtures.Float32, fixtures.Float8E4M3},
	Families: []fixtures.Family{fixtures.Normal, fixtures.AnyBits},
	References: func(in []*fixtures.Tensor, _ map[string]float64) []*fixtures.Reference {
		table, index, cols := in[0], in[1], in[0].Shape.Cols()
		return []*fixtures.Reference{{
			Op: "gather", DType: table.DType, Shape: fixtures.Shape{index.Len(), cols},
			Eval: fixtures.RowByRow(cols, func(row int, out fixtures.Expected) {
				copy(out.Value, table.Row(int(index.At(row))))
				clear(out.Bound)
			}),
		}}
	},
}

var _ = Describe("gather", Label("search"), func() {
	ItConformsTo(gather, "testdata/gather.cu", "--dtype=e4m3")
})
