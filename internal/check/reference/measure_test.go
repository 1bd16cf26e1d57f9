package reference

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/judge"
)

var figures = flag.Bool("figures", false, "try more inputs, and log how the measured bounds compare with the derived ones")

var families = []fixtures.Family{
	"randn", "constant", "positive", "peaked", "row_scales", "spread", "ties", "ascending", "levels", "sparse", "scales", "large",
}

func overRows[T number](f func([]T) []T) func(fixtures.Call[T]) {
	return func(c fixtures.Call[T]) {
		y := c.Floats["y"][:0]
		for x := range slices.Chunk(c.Floats["x"], c.Sizes["cols"]) {
			y = append(y, f(x)...)
		}
	}
}

func run(kernel row, x *fixtures.Tensor) *fixtures.Tensor {
	var y []float32
	for values := range slices.Chunk(converted[float32](x.Float64s()), x.Shape.Cols()) {
		y = append(y, kernel(values)...)
	}
	return fixtures.FromFloat64s(x.DType, converted[float64](y), x.Shape[0], len(y)/x.Shape[0])
}

func (s subject) measure(t *testing.T, x *fixtures.Tensor) *Measurement {
	t.Helper()
	f := Native(t.Context(), &fixtures.Function{Float64: overRows(s.exact), Float32: overRows(s.single)})
	m, err := Measure(f, Call{
		Inputs: []Input{{"x", x}}, Outputs: []Output{{"y", x.DType, run(s.single, x).Shape}},
		Sizes: map[string]int{"cols": x.Shape.Cols()},
	}, fixtures.Arithmetic{Wide: true})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// final has the bounds after every step.
func final(t *testing.T, m *Measurement) *fixtures.Reference {
	t.Helper()
	for {
		if widened, err := m.Widen(); err != nil {
			t.Fatal(err)
		} else if !widened {
			return m.References("f")[0]
		}
	}
}

func compare(t *testing.T, got *fixtures.Tensor, want *fixtures.Reference) *judge.Comparison {
	t.Helper()
	c, err := judge.Compare(got, want, judge.Rule{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func bounds(r *fixtures.Reference) []float64 {
	out := fixtures.Expected{Value: make([]float64, r.Shape.Len()), Bound: make([]float64, r.Shape.Len())}
	r.Eval(0, out)
	return out.Bound
}

// tally is what the trials of one subject showed.
type tally struct {
	trials int
	// caught counts the trials that each wrong kernel failed, and used is the most of a bound that an honest one took.
	caught map[string]int
	used   float64
}

func (s subject) try(t *testing.T, x *fixtures.Tensor, family fixtures.Family, sum *tally) {
	want := final(t, s.measure(t, x))
	sum.trials++
	for kernel, f := range s.honest {
		if c := compare(t, run(f, x), want); !c.OK() {
			t.Errorf("%s, on a %v of %s: %d fail, as %+v", kernel, x, family, c.Mismatches, *c.Worst)
		} else if x.DType == fixtures.Float32 {
			sum.used = max(sum.used, float64(c.Accuracy().BoundUsed))
		}
	}
	for kernel, f := range s.wrong {
		if !compare(t, run(f, x), want).OK() {
			sum.caught[kernel]++
		}
	}
	if s.derived != nil && x.DType == fixtures.Float32 && family == fixtures.Normal {
		ratios := bounds(want)
		for i, theirs := range bounds(s.derived(x)) {
			ratios[i] /= theirs
		}
		slices.Sort(ratios)
		t.Logf("at %v the median bound is %.2g times the derived one", x.Shape, ratios[len(ratios)/2])
	}
}

func TestHonestKernelsPassAndWrongOnesFail(t *testing.T) {
	shapes, dtypes := []fixtures.Shape{{16, 2}, {8, 33}, {1, 500}}, []fixtures.DType{fixtures.Float32, fixtures.BFloat16}
	if *figures {
		shapes, dtypes = []fixtures.Shape{{1000, 2}, {500, 7}, {100, 64}, {8, 1000}, {3, 4096}}, fixtures.Floats
	}
	for _, name := range slices.Sorted(maps.Keys(subjects)) {
		t.Run(name, func(t *testing.T) {
			s, sum := subjects[name], &tally{caught: map[string]int{}}
			for _, shape := range shapes {
				for _, dtype := range dtypes {
					for _, family := range families {
						s.try(t, fixtures.MakeTensor(dtype, shape, fixtures.From(family)), family, sum)
					}
				}
			}
			t.Logf("honest float32 kernels use at most %.2g; of %d trials, these fail: %v", sum.used, sum.trials, sum.caught)
			for kernel := range s.wrong {
				if sum.caught[kernel] == 0 {
					t.Errorf("%q passes", kernel)
				}
			}
		})
	}
}

func TestLengthLoosensOnlySums(t *testing.T) {
	x := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{2, 2000}, fixtures.From(fixtures.Normal))
	for name, want := range map[string][2]float64{"gelu_tanh": {1, 3}, "softmax": {2000, 2000}, "row_sum": {2000, 2000}} {
		m := subjects[name].measure(t, x)
		if final(t, m); m.model.terms < want[0] || m.model.terms > want[1] {
			t.Errorf("%s has %v terms", name, m.model.terms)
		}
	}
}

func TestNoStepNarrowsABound(t *testing.T) {
	m := subjects["layernorm"].measure(t, fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{4, 50}))
	want := m.References("f")[0]
	for widened := true; widened; {
		before := bounds(want)
		widened, _ = m.Widen()
		for i, bound := range bounds(want) {
			if bound < before[i] || before[i] <= 0 {
				t.Fatalf("element %d goes from %v to %v", i, before[i], bound)
			}
		}
	}
}

func TestFaultyGoFunctionsAreRefused(t *testing.T) {
	for want, f := range map[string]func(fixtures.Call[float64]){
		"it panicked: runtime error": func(c fixtures.Call[float64]) { c.Floats["y"][4] = 1 },
		"the shape 3, but":           func(c fixtures.Call[float64]) { c.Floats["y"] = c.Floats["y"][:3] },
		"it must not be random":      func(c fixtures.Call[float64]) { c.Floats["y"][1] = rand.Float64() },
	} {
		x := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{2, 2})
		function := Native(t.Context(), &fixtures.Function{Float64: f, Float32: func(fixtures.Call[float32]) {}})
		m, err := Measure(function, Call{Inputs: []Input{{"x", x}}, Outputs: []Output{{"y", x.DType, x.Shape}}}, fixtures.Arithmetic{})
		for widened := true; widened && err == nil; {
			widened, err = m.Widen()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
