// Package stats describes and compares samples of time. It assumes no distribution, since times have long tails and many ties.
package stats

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const confidence = 0.95

// Summary describes samples, in their own unit. That of no samples is zero.
type Summary struct {
	Median, P10, P90 float64
	// Low and High bound the median with 95% confidence. Under 6 samples they are the extremes, and less sure.
	Low, High float64
}

// Summarise describes samples.
func Summarise(samples []int64) Summary {
	if len(samples) == 0 {
		return Summary{}
	}
	x := sorted(samples)
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, x, nil) }
	// The number of samples below the true median is binomial.
	below := distuv.Binomial{N: float64(len(x)), P: 0.5}
	rank := max(sort.Search(len(x), func(k int) bool { return below.CDF(float64(k)) > (1-confidence)/2 })-1, 0)
	return Summary{Median: quantile(0.5), P10: quantile(0.1), P90: quantile(0.9), Low: x[rank], High: x[len(x)-1-rank]}
}

// Margin is the distance from the median to the further end of its interval.
func (s Summary) Margin() float64 { return math.Max(s.High-s.Median, s.Median-s.Low) }

func sorted(samples []int64) []float64 {
	x := make([]float64, len(samples))
	for i, sample := range samples {
		x[i] = float64(sample)
	}
	slices.Sort(x)
	return x
}
