package judge_test

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	f "github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/judge"
)

func compare(t testing.TB, got *f.Tensor, want *f.Reference, rule judge.Rule) *judge.Comparison {
	t.Helper()
	c, err := judge.Compare(got, want, rule)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func operation(t testing.TB, name string) f.Operation {
	t.Helper()
	op, err := f.ParseOperation(name)
	if err != nil {
		t.Fatal(err)
	}
	return op
}

func inputsFor(op f.Operation, dtype f.DType, family f.Family, shape ...int) (inputs []*f.Tensor) {
	sizes := f.Shape(shape)
	for len(sizes) < len(op.Sizes) {
		sizes = append(f.Shape{3}, sizes...)
	}
	for position, name := range op.Inputs {
		inputs = append(inputs, f.MakeTensor(dtype, op.ShapeOf(name, sizes), f.From(cmp.Or(op.Operands[name].Family, family)), f.Position(position)))
	}
	return inputs
}

func TestHonestSoftmaxPassesOnEveryFamily(t *testing.T) {
	models := map[string]softmaxModel{
		"a warp":                    {},
		"a sequential sum":          {lanes: 1},
		"online, exp high":          {online: true, exp: fastExp(1), reciprocal: true},
		"online in one thread":      {online: true, lanes: 1, exp: fastExp(-1)},
		"fast math":                 {exp: fastExp(-1), reciprocal: true, flush: true},
		"stored exponentials":       {storeExp: true, exp: fastExp(1)},
		"stored exponentials added": {storeExp: true, sumStored: true},
		"a stored reciprocal":       {reciprocal: true, storeReciprocal: true},
	}
	for name, model := range models {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			used := map[f.DType]float64{}
			for _, family := range operation(t, "softmax").Families {
				shapes := []f.Shape{{3, 1}, {200, 2}, {99, 7}, {24, 131}, {2, 4096}}
				if model.lanes != 1 && slices.Contains([]f.Family{f.Peaked, f.Constant, f.Ascending}, family) {
					shapes = append(shapes, f.Shape{2, 1 << 16})
				}
				for _, dtype := range f.Floats {
					for _, shape := range shapes {
						x := f.MakeTensor(dtype, shape, f.From(family))
						c := compare(t, model.run(x), f.Softmax(x), judge.Rule{})
						if !c.OK() || c.Skipped > 0 {
							t.Errorf("%s %v: %v", family, x, c)
						}
						used[dtype] = max(used[dtype], c.Stats.BoundUsed)
					}
				}
			}
			t.Logf("share of the bound used: float16 %.2f, bfloat16 %.2f, float32 %.2f", used[f.Float16], used[f.BFloat16], used[f.Float32])
		})
	}
}

func TestLongPeakedRowsPassThoughFarOff(t *testing.T) {
	for _, test := range []struct{ rows, cols, lanes int }{{64, 4096, 1}, {2, 1 << 20, 32}} {
		x := f.MakeTensor(f.Float32, f.Shape{test.rows, test.cols}, f.From(f.Normal))
		for row := range test.rows {
			x.Set(19+float64(row)/32, row, 0)
		}
		if c := compare(t, softmaxModel{lanes: test.lanes}.run(x), f.Softmax(x), judge.Rule{}); !c.OK() || c.Stats.MaxULP < 200 {
			t.Errorf("%v: want a pass with hundreds of ULP, got %v", x, c)
		}
	}
}

// Rows that share a sum share the error of its stored reciprocal, so most results are off the same way.
func TestASharedBiasIsNotTruncation(t *testing.T) {
	for _, dtype := range []f.DType{f.Float16, f.BFloat16} {
		for seed := range uint64(60) {
			row := f.MakeTensor(dtype, f.Shape{600}, f.From(f.Normal), f.Seed(seed)).Float64s()
			x := f.FromFloat64s(dtype, slices.Repeat(row, 10), 10, 600)
			if c := compare(t, softmaxModel{reciprocal: true, storeReciprocal: true}.run(x), f.Softmax(x), judge.Rule{}); !c.OK() {
				t.Errorf("%v, seed %d: %v", dtype, seed, c)
			}
		}
	}
}

func TestFloat64SoftmaxIsHeldToFloat64(t *testing.T) {
	for _, family := range operation(t, "softmax").Families {
		x := f.MakeTensor(f.Float64, f.Shape{8, 300}, f.From(family))
		values := x.Float64s()
		for row := range slices.Chunk(values, 300) {
			top, sum := slices.Max(row), 0.0
			for i := range row {
				row[i] = math.Exp(row[i] - top)
				sum += row[i]
			}
			for i := range row {
				row[i] /= sum
			}
		}
		if c := compare(t, f.FromFloat64s(f.Float64, values, 8, 300), f.Softmax(x), judge.Rule{}); !c.OK() {
			t.Errorf("%s: %v", family, c)
		}
	}
}

func wantFailure(t *testing.T, name string, c *judge.Comparison, words string) {
	t.Helper()
	if c.OK() || !strings.Contains(c.String(), words) {
		t.Errorf("%s: want a failure with %q, got: %v", name, words, c)
	}
	t.Logf("%s: %v", name, c)
}

func TestFaultySoftmaxFails(t *testing.T) {
	narrow, half, single := []f.DType{f.Float16, f.BFloat16}, []f.DType{f.Float16}, []f.DType{f.Float32}
	for name, test := range map[string]struct {
		model  softmaxModel
		dtypes []f.DType
		family f.Family
		shape  f.Shape
		words  string
	}{
		"masked lanes load 0":       {softmaxModel{zeroFill: 128}, f.Floats, f.Normal, f.Shape{1, 3}, "rows sum to 0.0"},
		"one masked lane loads 0":   {softmaxModel{zeroFill: 128}, single, f.Normal, f.Shape{1, 1023}, "rows sum to 0.999"},
		"a sum in half":             {softmaxModel{narrowSum: true, lanes: 16}, half, f.Normal, f.Shape{1, 32768}, "rows sum to 1.0"},
		"a shorter sum in half":     {softmaxModel{narrowSum: true, lanes: 16}, half, f.Peaked, f.Shape{16, 2048}, "rows sum to"},
		"a term left out":           {softmaxModel{skipLastTerm: true}, f.Floats, f.Ascending, f.Shape{2, 129}, "the denominator is wrong"},
		"10% too large":             {softmaxModel{finish: scaled(1.1)}, f.Floats, f.Normal, f.Shape{2, 16384}, "rows sum to 1.1"},
		"0.001% too large":          {softmaxModel{finish: scaled(1.00001)}, single, f.Normal, f.Shape{2, 64}, "rows sum to 1.00001"},
		"zeros":                     {softmaxModel{finish: scaled(0)}, f.Floats, f.Normal, f.Shape{1, 1 << 18}, "are zero"},
		"truncation":                {softmaxModel{finish: truncated, exp: fastExp(1)}, narrow, f.Normal, f.Shape{16, 64}, "rounded toward zero"},
		"truncation in a large one": {softmaxModel{finish: truncated}, narrow, f.Normal, f.Shape{300, 1024}, "rounded toward zero"},
		"no maximum, large rows":    {softmaxModel{noMax: true}, f.Floats, f.Large, f.Shape{1, 8}, "hint: the row has large values"},
		"no maximum, low rows":      {softmaxModel{noMax: true}, f.Floats, f.Negative, f.Shape{1, 2}, "hint: the row is far below zero"},
		"a first maximum of -inf": {
			softmaxModel{online: true, firstMax: float32(math.Inf(-1))}, f.Floats, f.NegInfPrefix, f.Shape{1, 2}, "hint: the row starts with -inf",
		},
	} {
		for _, dtype := range test.dtypes {
			x := f.MakeTensor(dtype, test.shape, f.From(test.family))
			wantFailure(t, name, compare(t, test.model.run(x), f.Softmax(x), judge.Rule{}), test.words)
		}
	}
}

// elementModel is an elementwise kernel, before its result is rounded to the dtype.
type elementModel func(a, b, c float64) float64

func single(x float64) float64 { return float64(float32(x)) }

func (m elementModel) judge(t *testing.T, op f.Operation, dtype f.DType, family f.Family, n int) *judge.Comparison {
	t.Helper()
	inputs := inputsFor(op, dtype, family, n)
	a, b, c := inputs[0].Float64s(), inputs[min(1, len(inputs)-1)].Float64s(), inputs[len(inputs)-1].Float64s()
	for i := range a {
		a[i] = m(a[i], b[i], c[i])
	}
	return compare(t, f.FromFloat64s(dtype, a), op.References(inputs, nil)[0], judge.Rule{})
}

// flushing is the model as fast math builds it: subnormal operands and results are zero.
func (m elementModel) flushing() elementModel {
	flush := func(x float64) float64 { return float64(flushed(float32(x))) }
	return func(a, b, c float64) float64 { return flush(m(flush(a), flush(b), flush(c))) }
}

// fmaf nudges a float64 sum that is inexact, so that it is never a false tie in float32.
func fmaf(a, b, c float64) float64 {
	sum := a*b + c
	larger, smaller := a*b, c
	if math.Abs(smaller) > math.Abs(larger) {
		larger, smaller = smaller, larger
	}
	if rest := smaller - (sum - larger); rest != 0 && !math.IsNaN(rest) && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, rest*math.Inf(1))
	}
	return single(sum)
}

func TestHonestElementwiseKernelsPassOnEveryFamily(t *testing.T) {
	for name, model := range map[string]elementModel{
		"add": func(a, b, _ float64) float64 { return float64(float32(a) + float32(b)) },
		"fma": fmaf,
		"fmin": func(a, b, _ float64) float64 {
			if a < b {
				return a
			}
			return b
		},
		"sin": func(a, _, _ float64) float64 { return single(math.Sin(a) * (1 + 0x1p-23)) },
		"tanh": func(a, _, _ float64) float64 {
			e := float32(math.Expm1(single(-2 * math.Abs(a))))
			return math.Copysign(float64(e/(e+2)), a)
		},
	} {
		op := operation(t, name)
		for _, family := range append(op.Families, "nan") {
			if name == "fmin" && family == "nan" {
				continue // this model is a plain comparison, which is right only for what fmin claims
			}
			for _, dtype := range f.Floats {
				for _, m := range []elementModel{model, model.flushing()} {
					n := map[bool]int{false: 1 << 13, true: 1 << 16}[family == "exhaustive"]
					if c := m.judge(t, op, dtype, family, n); !c.OK() || c.Skipped > n/20 {
						t.Errorf("%s %s %v, %d skipped: %v", name, family, dtype, c.Skipped, c)
					}
				}
			}
		}
	}
}

func TestFaultyElementwiseKernelsFail(t *testing.T) {
	for name, test := range map[string]struct {
		op     string
		dtype  f.DType
		family f.Family
		n      int
		model  elementModel
		words  string
	}{
		"one float for 2 pi": {"sin", f.Float32, f.Large, 16, func(a, _, _ float64) float64 {
			return math.Sin(fmaf(-math.RoundToEven(single(a/(2*math.Pi))), single(2*math.Pi), a))
		}, "at large inputs"},
		"one double for 2 pi": {"sin", f.Float64, "near_pi", 16, func(a, _, _ float64) float64 { return math.Sin(math.Remainder(a, 2*math.Pi)) }, "allows"},
		"a truncated sum":     {"add", f.BFloat16, f.Normal, 1001, func(a, b, _ float64) float64 { return truncated(a+b, f.BFloat16) }, "one step toward zero"},
		"ties away from zero": {"add", f.Float16, f.Normal, 1001, func(a, b, _ float64) float64 { return (a + b) * (1 + 0x1p-40) }, "(1 ULP)"},
		"a truncated sine":    {"sin", f.Float16, f.Normal, 1001, func(a, _, _ float64) float64 { return truncated(math.Sin(a), f.Float16) }, "not rounded to nearest"},
		"a truncated tanh":    {"tanh", f.BFloat16, f.Normal, 1001, func(a, _, _ float64) float64 { return truncated(single(math.Tanh(a)), f.BFloat16) }, "not rounded to nearest"},
		"a rounded product":   {"fma", f.Float32, f.Normal, 1001, func(a, b, c float64) float64 { return single(a*b) + c }, "the product is rounded"},
		"a rounded double":    {"fma", f.Float64, "cancel_product", 2, func(a, b, c float64) float64 { return float64(a*b) + c }, "the product is rounded"},
		"fmaf on doubles":     {"fma", f.Float64, f.Normal, 1, func(a, b, c float64) float64 { return fmaf(single(a), single(b), single(c)) }, "float32 precision"},
		"inf over inf": {"tanh", f.Float32, f.Large, 16, func(a, _, _ float64) float64 {
			e := single(math.Expm1(2 * a))
			return e / (e + 2)
		}, "hint: the errors are at large inputs"},
		"cancellation near zero": {"tanh", f.Float32, "scales", 99, func(a, _, _ float64) float64 { return 1 - single(2/(single(math.Exp(2*a))+1)) }, "allows"},
		"6 ULP":                  {"tanh", f.Float32, f.Normal, 99, func(a, _, _ float64) float64 { return math.Tanh(a) * (1 + 0x3p-23) }, "allows"},
		"a number for NaN":       {"sin", f.Float32, "infinities", 99, func(a, _, _ float64) float64 { return math.Sin(max(min(a, 99), -99)) }, "should be NaN"},
		"no overflow":            {"add", f.Float16, "special", 999, func(a, b, _ float64) float64 { return min(a+b, 65504) }, "should be +Inf"},
		"float16 flushed":        {"add", f.Float16, "tiny", 999, func(a, b, _ float64) float64 { return float64(flushed(float32((a+b)*0x1p-112))) * 0x1p112 }, "are zero"},
		"a copy":                 {"fmin", f.Float32, f.Normal, 99, func(a, _, _ float64) float64 { return a }, "equal input 0"},
		"the wrong sign":         {"sin", f.Float32, f.Normal, 99, func(a, _, _ float64) float64 { return -math.Sin(a) }, "about -1 times"},
		"ffs of 0":               {"ffs", f.Int32, "zeros", 1, func(_, _, _ float64) float64 { return 33 }, "is 33, but should be 0"},
	} {
		wantFailure(t, name, test.model.judge(t, operation(t, test.op), test.dtype, test.family, test.n), test.words)
	}
}
