package formula_test

import (
	"errors"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/numeric/estimate"
	"github.com/kspec-go/kspec/internal/numeric/floats"
	"github.com/kspec-go/kspec/internal/numeric/formula"
)

var context = formula.Context{
	Scalars: []string{"alpha"}, Constants: map[string]string{"TILE": "2", "TILES": "cdiv(n,TILE)", "LOOP": "LOOP+1"},
	IsInteger: func(dtype string) (bool, error) {
		if !slices.Contains([]string{"int32", "float32"}, dtype) {
			return false, errors.New("unknown dtype")
		}
		return strings.HasPrefix(dtype, "int"), nil
	},
}

// evaluate gives up to 4096 elements of the first output. alpha is 0.5.
func evaluate(f *formula.Formula, stored *floats.Format, sizes []int, at func(input, flat int) float64) ([]estimate.Estimate, error) {
	length := 1.0
	for _, axis := range f.Outputs[0].Shape(sizes) {
		length *= float64(axis)
	}
	values, errs := make([]float64, int(min(length, 4096))), make([]float64, int(min(length, 4096)))
	err := f.Bind(f.Outputs[0].Result, formula.Values{
		Arithmetic: estimate.New(estimate.Formats{Working: &floats.Single, Stored: stored}), Sizes: sizes, Scalars: []float64{0.5},
		Read: func(t *formula.Tensor, start int, dst []float64) {
			for i := range dst {
				dst[i] = at(slices.Index(f.Inputs, t), start+i)
			}
		},
	}).Eval(0, values, errs)
	var all []estimate.Estimate
	for i, value := range values {
		all = append(all, estimate.Estimate{Value: value, Error: errs[i]})
	}
	return all, err
}
