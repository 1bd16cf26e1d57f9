package estimate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kspec-go/kspec/internal/numeric/floats"
)

func TestAddProductsIsAddOfEachTerm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rare := []Estimate{{}, NaN, Undefined, {Value: math.Inf(1)}, {Value: 0x1p-20}, {Value: 0.3, Error: 1e-3}}
	draw := func(whole bool) Estimate {
		switch {
		case random.IntN(20) == 0:
			return rare[random.IntN(len(rare))]
		case whole:
			return Estimate{Value: float64(random.IntN(9) - 4)}
		}
		return Estimate{Value: random.NormFloat64()}
	}
	isClose := func(x, y float64) bool {
		return x == y || math.Abs(x-y) <= 1e-12*math.Abs(x) || math.IsNaN(x) && math.IsNaN(y)
	}
	cores := []TensorCores{{}, {Inputs: &floats.Half}, {Operands: &TF32}, {Operands: &floats.Half, HalfSums: true}}
	for round := range 4000 {
		a := New(Formats{Working: &floats.Single, TensorCores: cores[round%len(cores)]})
		how, whole := Summation{Truncated: true, Scaled: random.IntN(2) == 0, Rescaled: random.IntN(2) == 0}, random.IntN(2) == 0
		var singly, together Terms
		singly.Reset(how)
		together.Reset(how)
		var xs, ys []Estimate
		for range random.IntN(12) {
			x, y := draw(whole), draw(whole)
			singly.Add(a.Term(x, y))
			xs, ys = append(xs, a.Factor(x)), append(ys, a.Factor(y))
		}
		together.AddProducts(a, xs, ys)
		got, want := together.Total(a, together.Roundings(a)), singly.Total(a, singly.Roundings(a))
		if !isClose(got.Value, want.Value) || !isClose(got.Error, want.Error) || got.Exact != want.Exact {
			t.Fatalf("%v times %v, %+v: got %+v, want %+v", xs, ys, how, got, want)
		}
	}
}
