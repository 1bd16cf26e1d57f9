package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// maxLeftOut is the most files and kernels that a summary names. The JSON has them all.
const maxLeftOut = 20

// LeftOutLines says which files and kernels a run passed over.
func LeftOutLines(leftOut []string) (lines []string) {
	for _, phrase := range leftOut[:min(len(leftOut), maxLeftOut)] {
		lines = append(lines, "left out "+plain.Line(phrase))
	}
	if more := len(leftOut) - maxLeftOut; more > 0 {
		lines = append(lines, fmt.Sprintf("left out %d more, which the JSON report names", more))
	}
	return lines
}

// LeftOut shows LeftOutLines.
func LeftOut(leftOut []string) View { return Text(strings.Join(LeftOutLines(leftOut), "\n")) }

func (p *page) leftOut(report *result.Report) {
	for _, line := range LeftOutLines(report.LeftOut) {
		p.line(span{yellow, line})
	}
}

func sampledPasses(cases []result.Case) (searches []*result.Search) {
	for i := range cases {
		if c := &cases[i]; c.Status == result.Pass && c.Search != nil && len(c.Search.Sampled) > 0 {
			searches = append(searches, c.Search)
		}
	}
	return searches
}

// Caveats ends the line of a verdict if a case passed with less judged than is usual. Otherwise it is "".
func Caveats(cases []result.Case) string { return sampled(cases) + uncompared(cases) }

func uncompared(cases []result.Case) string {
	for i := range cases {
		if c := &cases[i]; c.Status == result.Pass && c.Search != nil && c.Search.Trials > 0 && c.Search.Elements == 0 {
			return "  (values were not compared)"
		}
	}
	return ""
}

func sampled(cases []result.Case) string {
	var shapes []string
	for _, search := range sampledPasses(cases) {
		shapes = append(shapes, search.Sampled...)
	}
	if shapes == nil {
		return ""
	}
	slices.Sort(shapes)
	return "  (sampled: only some blocks of " + strings.Join(slices.Compact(shapes), ", ") + " ran)"
}
