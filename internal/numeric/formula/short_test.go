package formula_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/numeric/estimate"
	"github.com/kspec-go/kspec/internal/numeric/floats"
	"github.com/kspec-go/kspec/internal/numeric/formula"
)

func eval(f *formula.Short, stored *floats.Format, reads ...float64) estimate.Estimate {
	all, _ := evaluate(f.Formula, stored, []int{1, 1}, func(input, _ int) float64 { return reads[input%len(reads)] })
	return all[0]
}

func parse(t *testing.T, text string) *formula.Short {
	t.Helper()
	f, err := formula.ParseShort(text, []string{"alpha"})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestValues(t *testing.T) {
	for text, want := range map[string]float64{
		"a-b-c": -5, "a/b/c": 2.0 / 12, "a+b*c": 14, "-a**2": -4, "a**-b": 0.125, "(-a)**3": -8, "a**-2": 0.25, "a**0": 1,
		" out = 1.5f*a\t+ .5e1 ": 8, "alpha*a": 1, "a<b ? c : -inf": 4, "a>b || !c": 0, "a<b && c": 1, "where(a==2, b, c)": 3,
		"clamp(a, b, c)": 3, "fminf(a, fabs(-b))": 2, "fma(a, b, c)": 10, "__expf(LOG(a))": 2, "cos(a*M_PI)": 1, "floorf(a/b)": 0,
		"round(a+.5)": 3, "rint(a+.5)": 2, "erff(a)": math.Erf(2), "gelu(a)": 1.9544997361, "gelu_tanh(a)": 1.9545976941, "silu(a)": 1.7615941560,
	} {
		if got := eval(parse(t, text), nil, 2, 3, 4); !(math.Abs(got.Value-want) < 1e-9 && got.Error <= 1) {
			t.Errorf("%s is %v, want %v", text, got, want)
		}
	}
}

func TestSubscripts(t *testing.T) {
	for text, want := range map[string]string{
		"x[:cols]*x[cols:]":                   "[{x 1 2}]",
		"x[:, 2*cols:3*cols]+x[..., 0 :cols]": "[{x 1 3}]",
		"x[::2]*x[1::2]":                      "[{x 2 2}]",
		"s[row]*w[col]*t[0]*s[row]":           "[{s 3 1} {w 4 1} {t 5 1}]",
	} {
		if f := parse(t, text); fmt.Sprint(f.Uses) != want {
			t.Errorf("%s reads %v, want %s", text, f.Uses, want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"": "missing at the end", "a+": "missing at the end", "(a": "a ) is missing", "a b": `operator is missing before "b"`, "a^2": "x**2",
		"1+2": "no tensor", "tanhh(a)": "unknown function", "max(a)": "takes 2 operands", "a?b": "a : is missing", "a×b": `before "×"`,
		"x[1:3]": "cannot read x[1:3]", "x[:2*cols]": "cannot read", "x[2::2]": "cannot read", "x+x[row]": "different kinds",
		"sum(a)": "needs declared shapes", strings.Repeat("(", 9000): "the most is 8192",
	} {
		if _, err := formula.ParseShort(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

// Each model computes step by step, rounding with r, and not always in the order of its formula.
func TestStepwiseArithmeticStaysWithinTheError(t *testing.T) {
	type rounder = func(float64) float64
	for text, model := range map[string]func(r rounder, a, b, c float64) float64{
		"a+b+c":             func(r rounder, a, b, c float64) float64 { return r(c+b) + a },
		"a*b*c":             func(r rounder, a, b, c float64) float64 { return r(c*b) * a },
		"a*b/c":             func(r rounder, a, b, c float64) float64 { return r(b/c) * a },
		"0.1*a-b*c":         func(r rounder, a, b, c float64) float64 { return r(r(0.1)*a) - r(b*c) },
		"exp(a*b)-c":        func(r rounder, a, b, c float64) float64 { return r(math.Exp(r(a*b))) - c },
		"log(1+a*a)*cos(b)": func(r rounder, a, b, _ float64) float64 { return r(math.Log(r(1+r(a*a)))) * r(math.Cos(b)) },
		"floor(a*b)":        func(r rounder, a, b, _ float64) float64 { return math.Floor(r(a * b)) },
		"max(a*b, c)":       func(r rounder, a, b, c float64) float64 { return max(r(a*b), c) },
		"a+b > c ? a : b":   func(r rounder, a, b, c float64) float64 { return map[bool]float64{true: a, false: b}[r(a+b) > c] },
	} {
		f, random := parse(t, text), rand.New(rand.NewPCG(1, 2))
		for _, stored := range []*floats.Format{nil, &floats.Half, &floats.BFloat} {
			r, tightest := floats.Single.Round, 0.0
			if stored != nil {
				r = stored.Round
			}
			draw := func() float64 { return r(math.Ldexp(random.NormFloat64(), random.IntN(24)-16)) }
			for i := range 4000 {
				a, b, c := draw(), draw(), draw()
				if i%4 == 0 {
					c = r(a + b)
				}
				e, got := eval(f, stored, a, b, c), floats.Single.Round(model(r, a, b, c))
				if off := math.Abs(got - e.Value); e.Known() && !(off <= e.Error) && !math.IsInf(got, 0) {
					t.Fatalf("%s at %v is %v, outside %v", text, []float64{a, b, c}, got, e)
				} else if e.Known() && off > 0 && off <= e.Error {
					tightest = max(tightest, off/e.Error)
				}
			}
			if tightest < 0.1 && text != "floor(a*b)" {
				t.Errorf("%s uses only %v of its error in %v", text, tightest, stored)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a*b+tanh(c)", "q = clamp(rint(x/s[row]), -127, 127)", "silu(x[:cols])*x[cols:]", "a>0 ? a**3 : alpha*x[1::2]"} {
		f.Add(seed, 1.5)
	}
	f.Fuzz(func(t *testing.T, text string, x float64) {
		parsed, err := formula.ParseShort(text, []string{"alpha"})
		if err != nil {
			return
		}
		if e := eval(parsed, &floats.Half, x); e.Error < 0 {
			t.Fatalf("%q at %v is %v", text, x, e)
		}
	})
}
