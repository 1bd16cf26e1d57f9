package judge

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/kspec-go/kspec/internal/plain"
)

// Stats measures the errors of the compared elements, in units in the last place. None of it is ever NaN.
type Stats struct {
	// MaxULP is +Inf if a NaN or an infinity is wrong. MeanULP leaves those elements out.
	MaxULP, MeanULP float64
	// P99ULP comes from a histogram: it is at most 1/16 too high, and 0 below 2^-10.
	P99ULP float64
	// BoundUsed is the greatest error of an element as a share of its bound. Above 1 there is a mismatch.
	BoundUsed float64
	// NonFinite counts the elements that are wrong by a NaN or an infinity.
	NonFinite int
}

// String returns the errors on one line.
func (s Stats) String() string {
	return fmt.Sprintf("max %s ULP, mean %s, p99 %s", plain.Figure(s.MaxULP), plain.Figure(s.MeanULP), plain.Figure(s.P99ULP))
}

func newStats(tallies []tally, h *histogram) Stats {
	var s Stats
	var means, weights []float64
	for i := range tallies {
		t := &tallies[i]
		s.MaxULP, s.BoundUsed = max(s.MaxULP, t.maxULP), max(s.BoundUsed, t.boundUsed)
		if t.measured > 0 {
			means, weights = append(means, t.sumULP/float64(t.measured)), append(weights, float64(t.measured))
		}
	}
	if len(means) > 0 {
		s.MeanULP = stat.Mean(means, weights)
	}
	s.P99ULP = h.quantile(0.99, s.MaxULP)
	return s
}

// A bin is the exponent and the leading bits of an error, as a float64. The first and last bins take all beyond them.
const (
	binBits        = 4
	binShift       = 52 - binBits
	leastExponent  = -10
	binnedOctaves  = 74
	firstBinNumber = (1023 + leastExponent) << binBits
	lastBin        = binnedOctaves<<binBits + 1
)

// histogram counts errors. A bin includes its upper edge, so that whole numbers of ULPs come out whole.
type histogram [lastBin + 1]int

func binOf(ulps float64) int {
	return min(max(int((math.Float64bits(ulps)+1<<binShift-1)>>binShift)-firstBinNumber, 0), lastBin)
}

func (h *histogram) add(ulps float64) { h[binOf(ulps)]++ }

func (h *histogram) merge(other *histogram) {
	for bin, count := range other {
		h[bin] += count
	}
}

// quantile needs the greatest error, beyond which the bins are empty.
func (h *histogram) quantile(p, greatest float64) float64 {
	used := h[:binOf(greatest)+1]
	all, below := 0, 0
	for _, count := range used {
		all += count
	}
	for bin, count := range used {
		if below += count; float64(below) >= p*float64(all) {
			return min(upperEdge(bin), greatest)
		}
	}
	return greatest
}

func upperEdge(bin int) float64 {
	switch bin {
	case 0:
		return 0
	case lastBin:
		return math.Inf(1)
	}
	return math.Float64frombits(uint64(bin+firstBinNumber) << binShift)
}
