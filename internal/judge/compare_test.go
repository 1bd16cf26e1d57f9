package judge_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	f "github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
)

func vector(dtype f.DType, values ...float64) *f.Tensor { return f.FromFloat64s(dtype, values) }

func compareTensors(t *testing.T, got, want *f.Tensor, rule judge.Rule) *judge.Comparison {
	t.Helper()
	c, err := judge.CompareTensors(got, want, rule)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestRules(t *testing.T) {
	inf, nan, loose := math.Inf(1), math.NaN(), judge.Within(f.Tolerance{Abs: 1e30, Rel: 1e300})
	for reason, test := range map[string]struct {
		got, want float64
		rule      judge.Rule
		ok        bool
	}{
		"tensors get torch's tolerance":    {1 + 1e-5, 1, judge.Rule{}, true},
		"and no more":                      {1 + 2e-5, 1, judge.Rule{}, false},
		"the bound is inclusive":           {11, 8, judge.Within(f.Tolerance{Abs: 1, Rel: 0.25}), true},
		"rtol scales with want":            {8, 4, judge.Within(f.Tolerance{Rel: 0.5}), false},
		"NaN never passes for a number":    {nan, 1, loose, false},
		"a NaN wants NaN":                  {1, nan, loose, false},
		"NaN passes for NaN":               {nan, nan, judge.Rule{}, true},
		"no number passes for an infinity": {math.MaxFloat32, inf, loose, false},
		"nor does the other infinity":      {-inf, inf, loose, false},
		"no infinity passes for a number":  {inf, 1e30, loose, false},
		"an infinity passes for itself":    {-inf, -inf, judge.WithinULP(0), true},
		"2 ULP":                            {1 + 0x2p-23, 1, judge.WithinULP(2), true},
		"3 ULP":                            {1 + 0x3p-23, 1, judge.WithinULP(2), false},
		"only the default allows a flush":  {0, 0x1p-130, judge.WithinULP(2), false},
		"the zeros are equal":              {math.Copysign(0, -1), 0, judge.WithinULP(0), true},
		"but differ in their bits":         {math.Copysign(0, -1), 0, judge.BitForBit(), false},
		"a NaN has its own bits":           {nan, nan, judge.BitForBit(), true},
		"a table with no entry is default": {1 + 1e-5, 1, judge.ByTable(f.Tolerances{{DType: f.Int32}: {}}), true},
		"a table's entry holds":            {1 + 1e-5, 1, judge.ByTable(f.NumPyTolerances()), false},
	} {
		c := compareTensors(t, vector(f.Float32, 7, test.got).WithLayout(f.Strided), vector(f.Float32, 7, test.want), test.rule)
		if c.OK() != test.ok || math.IsNaN(c.Stats.MaxULP+c.Stats.MeanULP+c.Stats.P99ULP+c.Stats.BoundUsed) || (c.Stats.BoundUsed > 1) == test.ok {
			t.Errorf("%s: %v", reason, c)
		}
		if _, err := json.Marshal(c.Accuracy()); err != nil {
			t.Errorf("%s: %v", reason, err)
		}
	}
}

// plainOperations are those whose inputs need nothing but a family and a shape.
func plainOperations() []f.Operation {
	return slices.DeleteFunc(f.Operations(), func(op f.Operation) bool { return op.Work != nil })
}

func TestTheRoundedReferencePassesEveryRule(t *testing.T) {
	for _, op := range plainOperations() {
		for _, dtype := range op.DTypes {
			for _, family := range op.Families {
				want := op.References(inputsFor(op, dtype, family, 9, 50), nil)[0]
				for _, rule := range []judge.Rule{{}, judge.BitForBit(), judge.WithinULP(0), judge.Within(f.Tolerance{})} {
					if c := compare(t, want.Tensor(), want, rule); !c.OK() || c.Weakness != "" {
						t.Errorf("%v, %s: %v %s", want, family, c, c.Weakness)
					}
				}
			}
		}
	}
}

func TestTheLastBitOfAnInt64Counts(t *testing.T) {
	number := func(n uint64) *f.Tensor { return f.FromBytes(f.Int64, binary.LittleEndian.AppendUint64(nil, n), 1) }
	wantFailure(t, "int64", compareTensors(t, number(math.MaxInt64-1), number(math.MaxInt64), judge.Rule{}),
		"is 9223372036854775806, but should be 9223372036854775807")
}

func TestWhatCannotBeComparedIsAnError(t *testing.T) {
	x := vector(f.Float32, 1, 2)
	errorOf := func(_ *judge.Comparison, err error) error { return err }
	for want, err := range map[string]error{
		"got float16, but want float32": errorOf(judge.CompareTensors(vector(f.Float16, 1, 2), x, judge.Rule{})),
		"got shape 1x2, but want 2":     errorOf(judge.Compare(f.FromFloat64s(f.Float32, []float64{1, 2}, 1, 2), f.Sin(x), judge.Rule{})),
		"is blank":                      errorOf(judge.Compare(f.EmptyLike(x), f.Sin(x), judge.Rule{})),
		"the tensor is nil":             errorOf(judge.CompareTensors(x, nil, judge.BitForBit())),
		"the reference is nil":          errorOf(judge.Compare(x, nil, judge.Rule{})),
		"ffs takes":                     errorOf(judge.Compare(x, f.Ffs(x), judge.Rule{})),
		"a tolerance must":              errorOf(judge.Compare(x, f.Sin(x), judge.Within(f.Tolerance{Rel: math.NaN()}))),
		"a number of ULPs must":         errorOf(judge.Compare(x, f.Sin(x), judge.WithinULP(-1))),
		"no 2 elements from 1 on":       errorOf(judge.ComparePart(x, 1, f.Sin(x), judge.Rule{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestEmptyAndSkippedElementsAreNotCounted(t *testing.T) {
	for _, shape := range []f.Shape{{0}, {3, 0}, {0, 3}} {
		x := f.MakeTensor(f.Float16, shape)
		if c := compare(t, x, f.Softmax(x), judge.Rule{}); !c.OK() || c.Compared != 0 {
			t.Errorf("%v: %v", shape, c)
		}
	}
	x := f.FromFloat64s(f.Float16, []float64{math.Inf(1), 0, 0.5, 0.5}, 2, 2)
	if c := compare(t, x, f.Softmax(x), judge.Rule{}); !c.OK() || c.Compared != 2 || c.Skipped != 2 {
		t.Errorf("%d skipped: %v", c.Skipped, c)
	}
}

func TestSkippedElementsAreCountedByReason(t *testing.T) {
	// In turn: undefined, beyond int8, and through an intermediate that overflows.
	want := f.Formula("sqrt(a)*b/b", vector(f.Float32, -1, 1e6, 4, 4), vector(f.Float32, 1, 1, 3e38, 1)).As(f.Int8)
	c := compare(t, vector(f.Int8, 0, 0, 0, 2), want, judge.Rule{})
	if counts := c.Accuracy().NotCompared; !c.OK() || c.Compared != 1 || len(counts) != 3 {
		t.Errorf("%v, and not %v", c, counts)
	}
}

func TestAnErrorWithNoBoundPassesAnythingButNaN(t *testing.T) {
	want := f.RMSNorm(vector(f.Float16, 0, 0), nil, 1e-12)
	for _, rule := range []judge.Rule{{}, judge.WithinULP(1), judge.BitForBit()} {
		if c := compare(t, vector(f.Float16, 0, math.NaN()), want, rule); c.Mismatches != 1 || c.Skipped != 1 {
			t.Errorf("%d skipped: %v", c.Skipped, c)
		}
	}
}

func TestWhereTheErrorsLie(t *testing.T) {
	matrix, flat := f.Shape{60, 781}, f.Shape{9000}
	for _, test := range []struct {
		shape f.Shape
		wrong func(row, col int) bool
		want  string
	}{
		{matrix, func(_, c int) bool { return c >= 768 }, "only the last 13 columns"},
		{matrix, func(r, _ int) bool { return r == 5 }, "only row 5"},
		{matrix, func(_, c int) bool { return c%4 == 3 }, "only every 4th column from 3 to 779"},
		{matrix, func(r, c int) bool { return r >= 40 && r < 50 && c < 2 }, "only the first 2 columns of rows 40 to 49"},
		{matrix, func(r, c int) bool { return r == 59 && (c == 1 || c == 9) }, "only columns 1, 9 of the last row"},
		{matrix, func(_, c int) bool { return c%32 >= 24 }, "only columns whose index modulo 32 is 24 to 31"},
		{matrix, func(r, c int) bool { return r*781+c >= 45056 }, "only the last 1804 elements"},
		{matrix, func(r, c int) bool { return (r+c)%3 == 0 }, ""},
		{f.Shape{3, 4, 5}, func(r, _ int) bool { return r == 6 }, "only row 6"},
		{flat, func(_, c int) bool { return c == 8999 }, "only the last element"},
		{flat, func(_, c int) bool { return c > 8000 && c*c%7 == 1 }, "only some of elements 8002 to 8996"},
		{flat, func(_, _ int) bool { return true }, ""},
	} {
		want := f.MakeTensor(f.Float32, test.shape)
		values, count := want.Float64s(), 0
		for i := range values {
			if test.wrong(i/test.shape.Cols(), i%test.shape.Cols()) {
				values[i] += 100
				count++
			}
		}
		if c := compareTensors(t, f.FromFloat64s(f.Float32, values, test.shape...), want, judge.Rule{}); c.Where != test.want || c.Mismatches != count {
			t.Errorf("got %d, %q; want %d, %q", c.Mismatches, c.Where, count, test.want)
		}
	}
}

func TestTheFinding(t *testing.T) {
	x := f.FromFloat64s(f.Float16, make([]float64, 8), 2, 4)
	got := f.FromFloat64s(f.Float16, []float64{0.25, 0.25, 0.25, 0.25, 0.0625, 0.0625, 0.09375, 0.0625}, 2, 4)
	want := []result.Finding{{
		Kind:    result.Mismatch,
		Message: "4 of the 8 elements of y are wrong (only the last row)",
		Details: []string{
			"worst: y[1,0] is 0.0625, but should be 0.25",
			"that is off by 0.188 (768 ULP), and the default bound for softmax allows 0.000367",
			"errors of all elements: max 768 ULP, mean 368, p99 768",
			"hint: rows sum to 0.28; the denominator is wrong",
		},
		Errors: &result.ErrorMap{
			Tensor: "y", Rows: 2, Cols: 4, Cells: []string{"0000", "9999"}, ULPs: result.Histogram{4, 0, 0, 0, 0, 0, 0, 0, 4},
		},
	}}
	if findings := compare(t, got, f.Softmax(x), judge.Rule{}).Findings("y"); !reflect.DeepEqual(findings, want) {
		t.Errorf("got %+v\nwant %+v", findings, want)
	}
}

func TestAMismatchHasNoFigureThatSaysNothing(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for _, test := range []struct {
		dtype     f.DType
		got, want []float64
		rule      judge.Rule
		text      string
	}{
		{f.Float32, []float64{nan}, []float64{1}, judge.Rule{}, "output[0] is NaN, but should be 1"},
		{f.Float32, []float64{nan, inf}, []float64{1, 1}, judge.Rule{},
			"all 2 elements of output are wrong\nworst: output[0] is NaN, but should be 1\neach is wrong by a NaN or an infinity"},
		{f.Float32, []float64{inf, 2, 1}, []float64{1, 1, 1}, judge.Rule{}, "2 of the 3 elements of output are wrong (only the first 2 elements)\n" +
			"worst: output[0] is +Inf, but should be 1\na NaN or an infinity accounts for 1 of them"},
		{f.Int32, []float64{1, 99}, []float64{1, 2}, judge.Rule{}, "output[1] is 99, but should be 2 (1 of 2 elements)"},
		{f.Int32, []float64{99}, []float64{2}, judge.Within(f.Tolerance{Abs: 1}),
			"output[0] is 99, but should be 2\nthat is off by 97, and atol=1 rtol=0 allows 1"},
		{f.Float32, []float64{1, 1}, []float64{0, 0}, judge.BitForBit(),
			"all 2 elements of output differ\nworst: output[0] is 1, but should be 0\nthat is off by 1"},
	} {
		c := compareTensors(t, vector(test.dtype, test.got...), vector(test.dtype, test.want...), test.rule)
		if text, _, _ := strings.Cut(c.String(), "\nhint: "); text != test.text {
			t.Errorf("got:\n%s\nwant:\n%s", text, test.text)
		}
	}
}

func TestStatistics(t *testing.T) {
	got, want := make([]float64, 1000), make([]float64, 1000)
	for i := range got {
		got[i], want[i] = 1+float64(i/100)*0x1p-23, 1
	}
	got[0] = 1 + 50*0x1p-23
	stats := func() judge.Stats {
		return compareTensors(t, vector(f.Float32, got...), vector(f.Float32, want...), judge.WithinULP(100)).Stats
	}
	if s := stats(); s != (judge.Stats{MaxULP: 50, MeanULP: 4.55, P99ULP: 9, BoundUsed: 0.5}) {
		t.Errorf("got %v", s)
	}
	got[0] = math.NaN()
	if s := stats(); !math.IsInf(s.MaxULP, 1) || math.Abs(s.MeanULP-4500.0/999) > 1e-12 || s.P99ULP != 9 {
		t.Errorf("with a NaN, got %v", s)
	}
}

func TestWeakTolerances(t *testing.T) {
	for _, test := range []struct {
		dtype f.DType
		shape f.Shape
		rule  judge.Rule
		want  string
	}{
		{f.Float16, f.Shape{512, 128}, judge.ByTable(f.CuTileTolerances()), "10% too large"},
		{f.Float32, f.Shape{512, 128}, judge.ByTable(f.CuTileTolerances()), ""},
		{f.Float16, f.Shape{4, 65536}, judge.Within(f.Tolerance{Abs: 1e-2}), "all zeros"},
		{f.Float16, f.Shape{64, 781}, judge.Within(f.Tolerance{Abs: 1e-3}), ""},
		{f.BFloat16, f.Shape{4, 64}, judge.WithinULP(30), "10% too large"},
	} {
		want := f.Softmax(f.MakeTensor(test.dtype, test.shape, f.From(f.Normal)))
		c := compare(t, want.Tensor(), want, test.rule)
		text := fmt.Sprint(c.Findings("y"))
		if !c.OK() || !strings.Contains(text, test.want) || strings.Contains(text, "warning: weak-tolerance") != (test.want != "") {
			t.Errorf("%v under %s: got %s, want %q", want, c.Rule, text, test.want)
		}
	}
	zeros := f.MakeTensor(f.Float32, f.Shape{9}, f.From("zeros"))
	if c := compare(t, zeros, f.Sin(zeros), judge.Within(f.Tolerance{Abs: 1})); c.Weakness != "" {
		t.Errorf("zeros are the right answer, yet %s is called wrong", c.Weakness)
	}
}

func TestTheEndOfAHugeTensorCanBeJudgedAlone(t *testing.T) {
	x := f.MakeTensor(f.Float16, f.Shape{1 << 23, 1 << 10}, f.From(f.Normal), f.OnDemand())
	start, row := x.Len()-1024, f.FromBytes(f.Float16, make([]byte, 2048), 1024)
	if err := x.ReadBytes(start, row.Storage); err != nil {
		t.Fatal(err)
	}
	page := softmaxModel{}.run(row).Slice(0, 100, 1024)
	if c, err := judge.ComparePart(page, start+100, f.Softmax(x), judge.Rule{}); err != nil || !c.OK() || c.Compared != 924 {
		t.Fatal(c, err)
	}
	page.Set(1, 923)
	c, err := judge.ComparePart(page, start+100, f.Softmax(x), judge.Rule{})
	if err != nil {
		t.Fatal(err)
	}
	wantFailure(t, "the last element", c, "output[8388607,1023] is 1,")
}

func TestTheNumberOfCoresChangesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	x := f.MakeTensor(f.Float16, f.Shape{150, 781}, f.From(f.Normal))
	for _, model := range []softmaxModel{{}, {finish: truncated}, {skipLastTerm: true}} {
		got := model.run(x)
		runtime.GOMAXPROCS(1)
		one := compare(t, got, f.Softmax(x), judge.Rule{})
		runtime.GOMAXPROCS(5)
		if five := compare(t, got, f.Softmax(x), judge.Rule{}); !reflect.DeepEqual(one, five) {
			t.Errorf("one core: %v\nfive: %v", one, five)
		}
	}
}

// BenchmarkCase times what a case costs outside the kernel: its inputs, its reference and the comparison.
func BenchmarkCase(b *testing.B) {
	for _, op := range plainOperations() {
		for _, dtype := range op.DTypes {
			for _, shape := range []f.Shape{{4, 33}, {256, 781}} {
				b.Run(fmt.Sprintf("%s/%v/%v", op.Name, dtype, shape), func(b *testing.B) {
					reference := func() *f.Reference { return op.References(inputsFor(op, dtype, op.Families[0], shape...), nil)[0] }
					got := reference().Tensor()
					for b.Loop() {
						compare(b, got, reference(), judge.Rule{})
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*shape.Len()), "ns/element")
				})
			}
		}
	}
}
