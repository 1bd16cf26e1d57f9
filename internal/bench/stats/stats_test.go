package stats_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/internal/bench/stats"
)

func TestSummary(t *testing.T) {
	var descending []int64
	for n := int64(100); n > 0; n-- {
		descending = append(descending, n)
	}
	// Tables of the sign test give the ranks 40 and 61 for 100 samples.
	if got, want := stats.Summarise(descending), (stats.Summary{Median: 50, P10: 10, P90: 90, Low: 40, High: 61}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if one := stats.Summarise([]int64{7}); one.Median != 7 || one.Margin() != 0 || stats.Summarise(nil) != (stats.Summary{}) {
		t.Errorf("one sample gives %+v", one)
	}
}

// skewed has a median of 1e6 times ln 2, in steps that make ties.
func skewed(random *rand.Rand, n int, step int64) []int64 {
	samples := make([]int64, n)
	for i := range samples {
		samples[i] = int64(1e6*random.ExpFloat64()) / step * step
	}
	return samples
}

func TestTheIntervalAndTheTestKeepTheirRates(t *testing.T) {
	const trials = 2000
	random := rand.New(rand.NewPCG(1, 1))
	misses, alarms := 0, 0
	for range trials {
		if s := stats.Summarise(skewed(random, 60, 1)); s.Low > 1e6*math.Ln2 || s.High < 1e6*math.Ln2 {
			misses++
		}
		if stats.MannWhitney(skewed(random, 30, 1e6), skewed(random, 50, 1e6)) < 0.05 {
			alarms++
		}
	}
	if misses < trials/100 || misses > trials*5/100 || alarms < trials*3/100 || alarms > trials*7/100 {
		t.Errorf("in %d trials the interval missed %d times, and the test raised %d false alarms", trials, misses, alarms)
	}
}

func TestMannWhitney(t *testing.T) {
	for _, test := range []struct {
		a, b []int64
		want float64
	}{
		{[]int64{1, 2, 3, 4, 5}, []int64{6, 7, 8, 9, 10}, 0.012186}, // z = (12.5-0.5)/sqrt(25*11/12)
		{[]int64{1, 1, 1, 1}, []int64{2, 2, 2, 2}, 0.013124},        // z = (8-0.5)/sqrt(16/12*(9-120/56))
		{[]int64{3, 3}, []int64{3, 3, 3}, 1},
		{[]int64{3}, nil, 1},
	} {
		if got := stats.MannWhitney(test.a, test.b); math.Abs(got-test.want) > 1e-5 || got != stats.MannWhitney(test.b, test.a) {
			t.Errorf("%v and %v give %v, want %v", test.a, test.b, got, test.want)
		}
	}
}

func TestHolm(t *testing.T) {
	if got, want := stats.Holm([]float64{0.75, 0.125, 0.0625, 0.15625}), []float64{0.75, 0.375, 0.25, 0.375}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
