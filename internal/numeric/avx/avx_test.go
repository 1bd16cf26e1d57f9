package avx_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/numeric/avx"
	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// One element is less than a vector, so in these tests the portable loops give what is expected.

func TestConversionsGiveThePortableBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dtype := range fixtures.Floats {
		all := fixtures.MakeTensor(dtype, fixtures.Shape{1 << 16}, fixtures.From("exhaustive"))
		values := []float64{math.NaN(), -math.NaN(), math.MaxFloat64, -math.SmallestNonzeroFloat64}
		for i, x := range all.Float64s() {
			if want := all.At(i); math.Float64bits(x) != math.Float64bits(want) {
				t.Fatalf("%v %d is read as %v, not %v", dtype, i, x, want)
			}
			tie := x + dtype.ULP(x)/2
			values = append(values, x, tie, math.Nextafter(tie, 0), math.Nextafter(tie, 2*tie), math.Float64frombits(random.Uint64()))
		}
		together, size := fixtures.FromFloat64s(dtype, values), dtype.Size()
		for i, x := range values {
			if got, want := together.Storage[i*size:][:size], fixtures.FromFloat64s(dtype, []float64{x}).Storage; !bytes.Equal(got, want) {
				t.Fatalf("%x becomes the %v %x, not %x", x, dtype, got, want)
			}
		}
	}
}

func TestNormalsGiveThePortableBits(t *testing.T) {
	normals := fixtures.MakeTensor(fixtures.Float64, fixtures.Shape{1<<18 + 3}, fixtures.From(fixtures.Normal), fixtures.OnDemand())
	for i, x := range normals.Float64s() {
		if want := normals.At(i); x != want {
			t.Fatalf("element %d is %v, not %v", i, x, want)
		}
	}
}

// eachRow has every short length. Its values are sixteenths, so that sums are exact in any order.
func eachRow(test func(row []float64)) {
	random := rand.New(rand.NewPCG(3, 4))
	for length := range 40 {
		for _, unit := range []float64{0, 1, 1.0 / 16} {
			row := make([]float64, length)
			for i := range row {
				row[i] = float64(random.IntN(41)-20) * unit
			}
			test(row)
		}
	}
}

var parts = []floats.Part{{}, {Centre: 0.5}, {Centre: -0.5, Squared: true}}

func TestSumsAreThePortableOnes(t *testing.T) {
	eachRow(func(row []float64) {
		for _, part := range parts {
			var want, got [4]float64
			terms := make([]float64, len(row))
			for i, x := range row {
				terms[i] = part.Of(x)
				want = [4]float64{want[0] + terms[i], want[1] + math.Abs(terms[i]), want[2] + x*terms[i], want[3] + math.Abs(x*terms[i])}
			}
			got[0], got[1] = part.Sum(row)
			if got[2], got[3] = floats.Dot(row, terms); got != want {
				t.Fatalf("%+v of %v gives %v, not %v", part, row, got, want)
			}
		}
	})
	if sum, _ := (floats.Part{}).Sum([]float64{1e30, 1, 1, 1e30, 1, -1e30, -1e30, 1, 1}); sum != 5 {
		t.Errorf("the small terms add up to %v, not 5", sum)
	}
}

func TestTraitsAreThePortableOnes(t *testing.T) {
	eachRow(func(row []float64) {
		for _, first := range []float64{0, math.NaN(), math.Inf(-1)} {
			row, want := append([]float64{first}, row...), floats.Describe(nil)
			for i := range row {
				one := floats.Describe(row[i : i+1])
				want = floats.Traits{Count: want.Count + one.Count, Least: min(want.Least, one.Least), Whole: want.Whole && one.Whole, Bits: want.Bits | one.Bits}
			}
			if got := floats.Describe(row); got != want {
				t.Fatalf("%v has %+v, not %+v", row, got, want)
			}
		}
	})
}

func TestRoundOffsAreThoseOfEachTerm(t *testing.T) {
	eachRow(func(row []float64) {
		for _, part := range parts {
			var got, want avx.RoundOffs
			for i, x := range row[:avx.RoundOff(&got, row, part.Centre, part.Squared, 2)] {
				term, lane := 2*part.Of(x), i%len(want.Ties)
				want.Coarse[lane] += math.RoundToEven(term) - term
				want.Middle[lane] += math.RoundToEven(2*term) - 2*term
				want.Fine[lane] += math.RoundToEven(4*term) - 4*term
				want.Ties[lane] += map[float64]float64{0.25: 0.25, 0.5: 0.5, 0.75: 0.25}[term-math.Floor(term)]
				if term != 0 && math.Abs(term) < 1 {
					want.Small[lane]++
				}
			}
			if got != want {
				t.Fatalf("%+v of %v gives %v, not %v", part, row, got, want)
			}
		}
	})
}

func TestExponentialsGiveThePortableBits(t *testing.T) {
	const top, farthest = 90, 200
	inputs := append([]float64{top, top - farthest, math.Inf(-1)}, fixtures.MakeTensor(fixtures.Float64, fixtures.Shape{9999}, fixtures.Low(-150), fixtures.High(top)).Float64s()...)
	values, distances := slices.Clone(inputs), make([]float64, len(inputs))
	sum, weighted := floats.Exponentials(values, distances, top, farthest)
	for i, x := range inputs {
		value, distance := []float64{x}, []float64{0}
		ownSum, ownWeighted := floats.Exponentials(value, distance, top, farthest)
		if sum, weighted = sum-ownSum, weighted-ownWeighted; values[i] != value[0] || distances[i] != distance[0] {
			t.Fatalf("%v gives %v at %v, not %v at %v", x, values[i], distances[i], value, distance)
		}
	}
	if math.Abs(sum)+math.Abs(weighted) > 1e-10 {
		t.Errorf("the sums are off by %v and %v", sum, weighted)
	}
}

func TestRoundingIsAddedUpToTheFirstOddVector(t *testing.T) {
	for _, odd := range [][2]float64{{1, 0}, {1, math.Inf(1)}, {1, math.NaN()}, {math.NaN(), 1}, {math.Inf(-1), 1}} {
		values, before := []float64{0, -1.9, 3, 1e9, 1, 1, odd[0], 1}, []float64{1e-9, 0.2, 1e-3, 1, 1, 1, odd[1], 1}
		after := slices.Clone(before)
		for i := range avx.AddRounding(after, values, floats.Half.Epsilon, floats.Half.MinStep) {
			if want := before[i] + floats.Half.ULP(math.Abs(values[i])+before[i])/2; after[i] != want || i >= 4 {
				t.Fatalf("with %v, error %d becomes %v, not %v", odd, i, after[i], want)
			}
		}
	}
}

func TestAComparisonIsThatOfItsElements(t *testing.T) {
	for _, family := range []fixtures.Family{fixtures.Normal, "spread", "special", fixtures.NegInfScattered} {
		want := fixtures.Softmax(fixtures.MakeTensor(fixtures.Float16, fixtures.Shape{99, 7}, fixtures.From(family)))
		got := want.Tensor()
		got.Set(2, 90, 3)
		whole, err := judge.Compare(got, want, judge.Rule{})
		if err != nil {
			t.Fatal(err)
		}
		sum := result.Accuracy{}
		for i := range got.Len() {
			one, err := judge.ComparePart(fixtures.FromBytes(got.DType, got.Storage[2*i:][:2], 1), i, want, judge.Rule{})
			if err != nil {
				t.Fatal(err)
			}
			a := one.Accuracy()
			whole.Mismatches -= one.Mismatches
			sum.Elements, sum.MeanULP, sum.MaxULP, sum.ULPs = sum.Elements+a.Elements, sum.MeanULP+a.MeanULP, max(sum.MaxULP, a.MaxULP), sum.ULPs.Plus(a.ULPs)
		}
		a := whole.Accuracy()
		meanRatio := float64(a.MeanULP) * float64(a.Elements) / float64(sum.MeanULP)
		if whole.Mismatches != 0 || a.Elements != sum.Elements || a.MaxULP != sum.MaxULP || !reflect.DeepEqual(a.ULPs, sum.ULPs) || math.Abs(meanRatio-1) > 1e-12 {
			t.Errorf("%s gives %+v and %d mismatches more, but its elements add up to %+v", family, a, whole.Mismatches, sum)
		}
	}
}
