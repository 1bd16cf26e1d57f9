package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
)

// Histogram shows how many elements are how many ULPs off, in a row for each bin that has any.
func Histogram(counts result.Histogram) View {
	const title, characters = "Elements by error in ULPs", 24
	type bar struct {
		Errors, Share string
		Count         int64
		Length        int
	}
	var total int64
	for _, count := range counts {
		total += max(count, 0)
	}
	var bars []bar
	var lines [][]string
	for bin, count := range counts {
		if count <= 0 {
			continue
		}
		length := float64(count) / float64(slices.Max(counts))
		b := bar{binLabel(bin), percentage(count, total), count, int(math.Ceil(100 * length))}
		bars = append(bars, b)
		lines = append(lines, []string{b.Errors, strings.Repeat("█", int(math.Ceil(length*characters))), fmt.Sprint(count), b.Share})
	}
	if bars == nil {
		return View{}
	}
	return draw("histogram", map[string]any{"Title": title, "Bars": bars}, title+"\n"+aligned(lines))
}

// AllErrors is the histogram of all outputs that the cases compared, but for integers, which have no ULPs.
func AllErrors(cases []result.Case) View {
	const alarmingULPs = 16
	var sum result.Histogram
	var note View
	for i := range cases {
		for _, a := range cases[i].Accuracy {
			if !strings.Contains(a.DType, "float") {
				continue
			}
			if sum = sum.Plus(a.ULPs); a.MaxULP > alarmingULPs && a.BoundUsed <= 1 && note == (View{}) {
				note = Note("An element can be many ULPs off and still be within its bound, as a sum is where its terms cancel.")
			}
		}
	}
	return Stack(Histogram(sum), note)
}

func binLabel(bin int) string {
	switch {
	case bin == 0:
		return "up to " + edgeLabel(bin)
	case math.IsInf(judge.ULPEdge(bin), 1):
		return "over " + edgeLabel(bin-1)
	}
	return edgeLabel(bin-1) + " to " + edgeLabel(bin)
}

func edgeLabel(bin int) string {
	switch edge := judge.ULPEdge(bin); {
	case edge < 1:
		return "½"
	case edge >= 1<<20:
		return fmt.Sprintf("%gM", edge/(1<<20))
	case edge >= 1<<10:
		return fmt.Sprintf("%gk", edge/(1<<10))
	default:
		return fmt.Sprint(edge)
	}
}

// percentage never rounds some to none or to all.
func percentage(count, total int64) string {
	switch percent := 100 * float64(count) / float64(total); {
	case percent < 1:
		return "<1%"
	case percent > 99 && count < total:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", percent)
	}
}
