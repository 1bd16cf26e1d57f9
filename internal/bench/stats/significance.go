package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// MannWhitney is the two-sided p-value of a and b coming from one distribution, by the normal approximation with ties.
func MannWhitney(a, b []int64) float64 {
	counts := map[int64]float64{}
	for _, sample := range slices.Concat(a, b) {
		counts[sample]++
	}
	ties := 0.0
	for _, count := range counts {
		ties += count*count*count - count
	}
	wins, others := 0.0, slices.Sorted(slices.Values(b))
	for _, sample := range a {
		less, _ := slices.BinarySearch(others, sample)
		atMost, _ := slices.BinarySearch(others, sample+1)
		wins += float64(less+atMost) / 2
	}
	pairs, n := float64(len(a))*float64(len(b)), float64(len(a)+len(b))
	variance := pairs / 12 * (n + 1 - ties/(n*(n-1)))
	if pairs == 0 || variance <= 0 {
		return 1
	}
	return 2 * distuv.UnitNormal.Survival(math.Max(math.Abs(wins-pairs/2)-0.5, 0)/math.Sqrt(variance))
}

// Holm corrects p-values for their number: the chance that any true hypothesis gets a value under x is then at most x.
func Holm(p []float64) []float64 {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(p[i], p[j]) })
	corrected, highest := make([]float64, len(p)), 0.0
	for rank, i := range order {
		highest = max(highest, min(p[i]*float64(len(p)-rank), 1))
		corrected[i] = highest
	}
	return corrected
}
