package avx_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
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
