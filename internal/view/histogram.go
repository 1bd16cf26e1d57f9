package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
)

// Histogram shows how many elements are how many ULPs off. Bars grow with the logarithm of the count, so that a few outliers show.
func Histogram(counts result.Histogram) View {
	const leastBins, pitch, height, textWidth = 6, 34, 84, 24
	if len(counts) == 0 || slices.Max(counts) <= 0 {
		return View{}
	}
	type bar struct {
		X, Y, Height int
		Edge, Count  string
	}
	var bars []bar
	var lines [][]string
	tallest := math.Log1p(float64(slices.Max(counts)))
	for bin, count := range counts.Plus(make(result.Histogram, leastBins)) {
		share := math.Log1p(float64(max(count, 0))) / tallest
		b := bar{X: bin * pitch, Height: int(math.Ceil(share * height)), Edge: binLabel(bin)}
		b.Y = height - b.Height
		if count > 0 {
			b.Count = brief(count)
			lines = append(lines, []string{b.Edge, strings.Repeat("█", int(math.Ceil(share*textWidth))), fmt.Sprint(count)})
		}
		bars = append(bars, b)
	}
	const title = "Elements by error in ULPs"
	return draw("histogram", map[string]any{"Title": title, "Bars": bars, "Width": len(bars) * pitch}, title+"\n"+aligned(lines))
}

// ErrorsOf adds up the histograms of all outputs that the cases compared.
func ErrorsOf(cases []result.Case) (sum result.Histogram) {
	for i := range cases {
		for _, accuracy := range cases[i].Accuracy {
			sum = sum.Plus(accuracy.ULPs)
		}
	}
	return sum
}

func binLabel(bin int) string {
	switch edge := judge.ULPEdge(bin); {
	case math.IsInf(edge, 1):
		return "more"
	case edge < 1:
		return "≤½"
	case edge >= 1<<20:
		return fmt.Sprintf("≤%gM", edge/(1<<20))
	case edge >= 1<<10:
		return fmt.Sprintf("≤%gk", edge/(1<<10))
	default:
		return fmt.Sprintf("≤%g", edge)
	}
}

// brief has at most four characters.
func brief(count int64) string {
	value, unit := float64(count), 0
	for ; value >= 999.5; unit++ {
		value /= 1000
	}
	if unit > 0 && value < 9.95 {
		return fmt.Sprintf("%.1f%c", value, " kMGTPE"[unit])
	}
	return strings.TrimSpace(fmt.Sprintf("%.0f%c", value, " kMGTPE"[unit]))
}
