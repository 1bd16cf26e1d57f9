package view

import (
	"io"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

const maxProblems = 40

// Problems writes each fault of a report once, for a console on which no runner has shown them.
func Problems(w io.Writer, report *result.Report) error {
	var p page
	shown := 0
	for _, problem := range ProblemsOf(report) {
		if problem.rank() != faultRank {
			break
		}
		if shown++; shown > maxProblems {
			p.line(span{text: "and more, which the other reports have"})
			break
		}
		p.line(statusWords[result.Fail], span{text: " " + problem.Extent()})
		writeLines(&p, span{text: "  | "}, problem.Text(), maxReason)
		p.line()
	}
	return p.flush(w)
}

// Problem is one thing that is wrong, with all the cases that show it.
type Problem struct {
	Cases []*result.Case
	// Finding is that of the first case. It is nil where the case has only a reason.
	Finding *result.Finding
}

// ProblemsOf has the faults, then the reasons why cases were not judged, then the warnings.
func ProblemsOf(report *result.Report) []*Problem {
	type identity struct {
		kernel, what, file string
		line, rank         int
	}
	var problems []*Problem
	known := map[identity]*Problem{}
	note := func(c *result.Case, f *result.Finding, id identity) {
		p := known[id]
		if p == nil {
			p = &Problem{Finding: f}
			problems, known[id] = append(problems, p), p
		}
		if len(p.Cases) == 0 || p.Cases[len(p.Cases)-1] != c {
			p.Cases = append(p.Cases, c)
		}
	}
	for i := range report.Cases {
		c := &report.Cases[i]
		explained := false
		for j := range c.Findings {
			f := &c.Findings[j]
			explained = explained || !f.Warning
			note(c, f, identity{c.Kernel, string(f.Kind) + " " + outputOf(f), f.File, f.Line, rankOf(c, f)})
		}
		switch {
		case c.Status == result.Error:
			note(c, nil, identity{what: FirstLine(c.Reason), rank: rankOf(c, nil)})
		case c.Status == result.Fail && !explained:
			note(c, nil, identity{kernel: c.Kernel, file: c.File, line: c.Line})
		}
	}
	slices.SortStableFunc(problems, func(a, b *Problem) int { return a.rank() - b.rank() })
	return problems
}

// The ranks of problems, gravest first.
const (
	faultRank = iota
	unjudgedRank
	warningRank
)

func rankOf(c *result.Case, f *result.Finding) int {
	switch {
	case f != nil && f.Warning:
		return warningRank
	case f == nil && c.Status == result.Error:
		return unjudgedRank
	}
	return faultRank
}

func (p *Problem) rank() int { return rankOf(p.Cases[0], p.Finding) }

// Headline is the problem in one line.
func (p *Problem) Headline() string {
	if p.Finding != nil {
		return p.Finding.Headline()
	}
	return Participle(p.Cases[0].Status) + ": " + FirstLine(p.Cases[0].Reason)
}

// Text is the whole problem, as its first case has it.
func (p *Problem) Text() string {
	c := *p.Cases[0]
	if p.Finding == nil {
		return Explain(&c, nil)
	}
	c.Reason = ""
	return Explain(&c, []result.Finding{*p.Finding})
}

// Extent names the first case, and counts the others.
func (p *Problem) Extent() string {
	text := p.Cases[0].Name + " on " + p.Cases[0].Device
	if len(p.Cases) > 1 {
		text += ", and " + plain.Count(len(p.Cases)-1, "more case")
	}
	return text
}

// Explain is the text of a case. It leads with the findings, since some readers show only the first two lines.
func Explain(c *result.Case, faults []result.Finding) string {
	parts := FindingTexts(faults)
	if c.Reason != "" {
		parts = append(parts, c.Reason)
	}
	if c.Replay != "" && !slices.ContainsFunc(faults, func(f result.Finding) bool { return f.Replay != "" }) {
		parts = append(parts, "replay: "+c.Replay)
	}
	return strings.Join(parts, "\n")
}

// FindingTexts has each finding as text.
func FindingTexts(findings []result.Finding) []string {
	var texts []string
	for _, f := range findings {
		texts = append(texts, f.String())
	}
	return texts
}
