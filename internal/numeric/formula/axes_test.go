package formula_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/numeric/floats"
	"github.com/kspec-go/kspec/internal/numeric/formula"
)

// examples run with n=3 and m=2, on inputs that count 0, 1, 2, ...
var examples = map[string]string{
	"x[n,m]; y[r] = sum(c, x[r,c])":                                 "1 5 9",
	"x[n,m]; y[c] = mean(r, x[r,c])":                                "2 3",
	"x[n,m]; y = sum(r, c, x[r,c])":                                 "15",
	"x[n,m] y[1]; y += sum(r, sum(c, x[r,c]))":                      "15",
	"x[n,m]; y[c,r] = x[r,c] - max(c, x[r,c])":                      "-1 -1 -1 0 0 0",
	"x[n]; y[i<n] = max(i, 1) + min(j, x[j]+alpha)":                 "1.5 1.5 2.5",
	"a[n,m] b[m,n]; y[n] = sum(m, a[n,m]*b[m,n])":                   "3 14 33",
	"a[n,m] b[m,n]; y[i,j] = sum(l, a[i,l]*b[l,j])":                 "3 4 5 9 14 19 15 24 33",
	"a[n,m] b[m,n]; y[j,i] = sum(l, a[i,l]*b[l,j])":                 "3 9 15 4 14 24 5 19 33",
	"a[n,m]; s[i,j] = sum(l, a[i,l]*a[j,l]); y[i] = sum(j, s[j,i])": "9 39 69",
	"x[n,m]; y[r,c] = cumsum(r, x[r,c])":                            "0 1 2 4 6 9",
	"x[n]; y[i<n] = sum(j<=i, x[j])":                                "0 1 3",
	"x[n] len[m]:int32<=n; y[b] = sum(j<len[b]+2, x[j]+1)":          "3 6",
	"x[n,m] t[m]:int32<m; y[c<m] = x[2,t[1-c]]":                     "5 4",
	"x[n]; y[i] = x[i] + (i+1 < n ? x[i+1] : 10)":                   "1 3 12",
	"x[n]; y[i] = x[i] + (0xB4 >> 2*i & 3 | 1<<2)":                  "4 6 9",
	"w[n]:int32; y[i<2*n] = w[i/2]>>i%2 & 1":                        "0 0 1 0 0 1",
	"x[n]; y[i<n] = x[(i-1)%n]":                                     "2 0 1",
	"x[n]; y[i<2*n] = x[i/2] + i/2 + floor(i/2)*10 + (i/2==1)":      "0 0.5 13 13.5 24 24.5",
	"x[n] y[TILES]; y[b] = sum(i, i/TILE==b ? x[i] : 0)":            "1 2",
	"x[n]; y[i] = softmax(i, i ? log(x[i]) : -inf)":                 "0 0.3333 0.6667",
	"x[n]; y = exp(logsumexp(i, log(x[i]+1)))":                      "6",
	"x[n]\r\n s[i] = x[i] +\n 1\n x[i] = s[i]\n * s[n-1-i]":         "3 4 3",
	"x[n]; s[i] = 2*x[i]; x[i] = s[i]; y[i<n] = x[i] + s[s[0]+1]":   "2 4 6",
}

func run(text string) (string, error) {
	f, err := formula.Parse(text, context)
	if err != nil {
		return "", err
	}
	all, err := evaluate(f, nil, []int{3, 2}[:len(f.Sizes)], func(_, flat int) float64 { return float64(flat) })
	var values []string
	for _, e := range all {
		if values = append(values, fmt.Sprintf("%.4g", e.Value)); !(e.Error < 1e-4) && err == nil {
			err = fmt.Errorf("%v has too wide an error", e)
		}
	}
	return strings.Join(values, " "), err
}

func TestStepsOverAxes(t *testing.T) {
	for text, want := range examples {
		if got, err := run(text); err != nil || got != want {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestAMistakeHasItsPlaceAndItsRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"x[n]\ny[i] = z[i]":                  "line 2, column 8: z is not declared: give it its lengths",
		"x[n]\ny[i] = x[i] * beta":           "line 2, column 15: unknown name beta: give a scalar its value",
		"x[n,m]\ny[i] = x[i,j]":              "column 12: unknown index j: put it left of the =, or run over it",
		"x[n,m]\ny[i] = x[i]":                "x[n,m] takes 2 subscripts, not 1",
		"x[n] w[m]\ny[i] = x[i]*w[i]":        "line 2, column 3: i runs to n in x, but to m in w",
		"x[n]\ny[i] = x[i+1]":                "nothing says how far i runs",
		"x[n,m]\ny[i,j] = x[i,j+1]":          "write j<LENGTH here, with a length in terms of the sizes [n, m]",
		"x[n]\ny[i<n] = x[i+1]":              "in x[i+1], i+1 reaches 3, but that axis has 3 elements",
		"x[n]\ny[i<n] = x[alpha]":            "where a whole number is needed",
		"x[n]\ny[i<n] = x[i/(n-3)]":          "divides by zero",
		"x[n]\ny[i] = (x[i]\nz[i] = y[i]":    "line 2, column 13: a ) is missing at the end",
		"x[n]\ny[i] = s[i]\ns[i] = x[i]":     "s is read before its step",
		"x[n]\ny[i] = x[i]\ny[i] = x[i]":     "y is assigned twice",
		"x[n] t[n]:int32<n\ny[t[i]] += x[i]": "write a scatter as",
		"x[n]\ny[n] = x[n]/n":                "n is both a size and an index",
		"x[n]\ny = sum(x[i])":                "sum takes an index first",
		"x[n]\ny = cumsum(i, x[i])":          "runs along an index of its result",
		"x[n]\ny[i] = 0<x[i]<1":              "comparisons do not chain",
		"x[n]\ny[i] = x(i)":                  "square brackets",
		"x[n]\ny[i] = x[i] % 2":              "needs whole numbers",
		"x[n]:float32<n":                     "only integers have a range",
		"x[n]<n":                             "a range follows a dtype",
		"x[n]:real":                          "column 6: unknown dtype",
		"x[n*0.5]":                           "is no length",
		"x[LOOP]":                            "depends on itself",
		"x[n] x[m]":                          "declared twice",
		"x[n]":                               "nothing is an output",
		"x[n] u[1]\ny[i] = x[i]*u\nu := 1":   "read before it is computed",
	} {
		if _, err := run(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestInputsUnderARootArePositive(t *testing.T) {
	f, err := formula.Parse("g[n] v[n] p[n]; w[i] = alpha*v[i] + g[i]*g[i]; y[i] = p[i] - g[i]/sqrt(w[i])", context)
	if err != nil || f.Inputs[0].Positive || !f.Inputs[1].Positive || f.Inputs[2].Positive {
		t.Error(f, err)
	}
}

func serial(x []float32) (sum float32) {
	for _, term := range x {
		sum += term
	}
	return sum
}

func pairwise(x []float32) float32 {
	if len(x) < 2 {
		return serial(x)
	}
	return pairwise(x[:len(x)/2]) + pairwise(x[len(x)/2:])
}

func exp32(x float32) float32 { return float32(math.Exp2(float64(x * math.Log2E))) }

// online keeps a running maximum, and returns it with the sums of the weights and of the weighted values.
func online(x []float32) (top, sum, weighted float32) {
	top = float32(math.Inf(-1))
	for _, logit := range x {
		next := max(top, logit)
		shrink, weight := exp32(top-next), exp32(logit-next)
		top, sum, weighted = next, sum*shrink+weight, weighted*shrink+weight*logit
	}
	return top, sum, weighted
}

func TestHonestOrdersPassAndSmallErrorsFail(t *testing.T) {
	expectation := func(x []float32) float32 { _, sum, weighted := online(x); return weighted / sum }
	models := map[string][]func([]float32) float32{
		"y = sum(i, x[i])":                   {serial, pairwise, func(x []float32) float32 { return serial(slices.Sorted(slices.Values(x))) }},
		"s[i] = cumsum(i, x[i]); y = s[n-1]": {serial, pairwise},
		"y = 1e5 - sum(i, x[i]*x[i])": {func(x []float32) float32 {
			rest := float32(1e5)
			for _, term := range x {
				rest -= term * term
			}
			return rest
		}},
		"y = 100 + sum(i, x[i])": {func(x []float32) float32 { return serial(append([]float32{100}, x...)) }},
		"y = logsumexp(i, x[i])": {func(x []float32) float32 {
			top, sum, _ := online(x)
			return top + float32(math.Log(float64(sum)))
		}},
		"y = sum(i, softmax(i, x[i])*x[i])":                                            {expectation},
		"top = max(i, x[i]); e[i] = exp(x[i]-top); y = sum(i, e[i]*x[i])/sum(i, e[i])": {expectation},
	}
	random := rand.New(rand.NewPCG(1, 2))
	rows := []func(i, n int) float64{
		func(_, _ int) float64 { return random.NormFloat64() + 3 },
		func(_, _ int) float64 { return 0.1 },
		func(i, n int) float64 { return 10 * float64(i+1) / float64(n) },
		func(i, n int) float64 { return 1 + float64(i)/float64(n) },
	}
	for text, honest := range models {
		f, err := formula.Parse("x[n];"+text, context)
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range []int{1, 7, 256, 300, 4096, 20000} {
			for kind, row := range rows {
				x := make([]float32, n)
				for i := range x {
					x[i] = float32(row(i, n))
				}
				all, _ := evaluate(f, nil, []int{n}, func(_, i int) float64 { return float64(x[i]) })
				for _, model := range honest {
					if got := float64(model(x)); !(math.Abs(got-all[0].Value) <= all[0].Error) {
						t.Errorf("%s, row %d of %d: %v is outside %v", text, kind, n, got, all[0])
					}
				}
				if kind == 0 && n <= 4096 && !(all[0].Error < 6e-4*all[0].Value) {
					t.Errorf("%s, of %d: %v passes an error of 0.06%%", text, n, all[0])
				}
			}
		}
	}
}

func TestAnExactSumMayStartFromAnInexactValue(t *testing.T) {
	f, _ := formula.Parse("x[n] y[1]; y += sum(i, x[i])", context)
	x, old := []float32{3, -3}, float32(0.01)
	all, _ := evaluate(f, nil, []int{2}, func(input, i int) float64 { return float64([]float32{x[i], old}[input]) })
	if got := float64(old + x[0] + x[1]); got == all[0].Value || math.Abs(got-all[0].Value) > all[0].Error {
		t.Errorf("%v against %v", got, all[0])
	}
}

func FuzzAxes(f *testing.F) {
	for text := range examples {
		f.Add(text, 1.0)
	}
	f.Fuzz(func(t *testing.T, text string, x float64) {
		parsed, err := formula.Parse(text, context)
		if err != nil {
			return
		}
		sizes := slices.Repeat([]int{3}, len(parsed.Sizes))
		isHuge := func(tensor *formula.Tensor) bool { return slices.Max(tensor.Shape(sizes)) > 100 }
		if parsed.Work(parsed.Outputs[0].Result, sizes) > 1e5 || slices.ContainsFunc(parsed.Tensors, isHuge) {
			return
		}
		all, _ := evaluate(parsed, &floats.Half, sizes, func(_, _ int) float64 { return x })
		for _, e := range all {
			if e.Error < 0 {
				t.Fatalf("%q at %v is %v", text, x, e)
			}
		}
	})
}
