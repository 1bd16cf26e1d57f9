package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// fault is the first of the findings that are the same in several cases of a kernel.
type fault struct {
	result.Finding
	cases []result.Case
}

// faultsOf merges findings of the same kind at the same place, and puts warnings last.
func faultsOf(cases []result.Case) []*fault {
	type place struct {
		kind           result.Kind
		file           string
		line           int
		warning, known bool
		// nth keeps apart the findings of one case, which the search has already told apart.
		nth int
	}
	var faults, warnings []*fault
	byPlace := map[place]*fault{}
	for _, c := range cases {
		seen := map[place]int{}
		for _, f := range c.Findings {
			at := place{f.Kind, f.File, f.Line, f.Warning, f.Known, 0}
			seen[at]++
			at.nth = seen[at]
			if byPlace[at] == nil {
				byPlace[at] = &fault{Finding: f}
				if f.Warning {
					warnings = append(warnings, byPlace[at])
				} else {
					faults = append(faults, byPlace[at])
				}
			}
			byPlace[at].cases = append(byPlace[at].cases, c)
		}
	}
	return slices.Concat(faults, warnings)
}

func (f *fault) write(p *page, all []result.Case) {
	label := span{red, "  " + strings.TrimSuffix(f.Headline(), f.Message)}
	if f.Warning {
		label.ink = yellow
	}
	p.prose(label, 4, span{bold, f.Message})
	if f.Line > 0 {
		p.line(span{cyan, fmt.Sprintf("    %s:%d:", f.File, f.Line)}, span{text: strings.TrimRight(" "+strings.TrimSpace(f.Source), " ")})
	}
	if f.Known {
		return
	}
	for _, detail := range f.Details {
		text := span{text: detail}
		if plain.IsHint(detail) {
			text.ink = green
		}
		p.prose(span{text: "    "}, 6, text)
	}
	judged := slices.DeleteFunc(slices.Clone(all), func(c result.Case) bool { return c.Status != result.Pass && len(c.Findings) == 0 })
	if len(f.cases) < len(judged) {
		p.prose(span{text: "    found only in: "}, 6, span{text: subset(f.cases, judged)})
	}
	if f.Replay != "" {
		p.line(span{faint, "    replay: "}, span{cyan, f.Replay})
	}
}
