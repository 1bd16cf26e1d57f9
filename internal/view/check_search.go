package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// searchIndent lines up the texts after the labels of a pass.
const searchIndent = len("  not tried  ")

// writeSearch says what a pass is worth.
func writeSearch(p *page, cases []result.Case) {
	searched := slices.DeleteFunc(slices.Clone(cases), func(c result.Case) bool { return c.Search == nil || c.Status != result.Pass })
	if len(searched) == 0 {
		return
	}
	trials := 0
	for _, c := range searched {
		trials += c.Search.Trials
	}
	tried := []string{plain.Count(trials, "trial")}
	for _, phrase := range phrases(searched, func(s *result.Search) []string { return s.Tried }) {
		tried = append(tried, abridged(phrase))
	}
	writeItems(p, "tried", tried)
	writeItems(p, "not tried", phrases(searched, func(s *result.Search) []string { return s.NotTried }))
	writeNeverRan(p, MergeLines(searched))
}

func searchLabel(text string) span { return span{faint, fmt.Sprintf("  %-*s", searchIndent-2, text)} }

func writeItems(p *page, label string, items []string) {
	for _, item := range items {
		p.prose(searchLabel(label), searchIndent, span{text: item})
		label = ""
	}
}

func writeNeverRan(p *page, lines []result.Line) {
	if len(lines) == 0 {
		return
	}
	missed := slices.DeleteFunc(slices.Clone(lines), func(line result.Line) bool { return line.Hits > 0 })
	if len(missed) == 0 {
		writeItems(p, "lines", []string{fmt.Sprintf("all %d ran", len(lines))})
		return
	}
	p.line(searchLabel("never ran"), span{yellow, fmt.Sprintf("%d of %s", len(missed), plain.Count(len(lines), "line"))})
	for _, line := range missed[:min(len(missed), maxNeverRan)] {
		p.line(searchLabel(""), span{cyan, fmt.Sprintf("%s:%d: ", line.File, line.Line)}, span{text: strings.TrimSpace(line.Source)})
	}
	if len(missed) > maxNeverRan {
		p.line(searchLabel(""), span{faint, fmt.Sprintf("and %d more, which --coverage has", len(missed)-maxNeverRan)})
	}
}
