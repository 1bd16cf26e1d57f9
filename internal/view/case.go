package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// The most that the view of a case shows of a reason or of printf, and of a file in which no line is blamed.
const (
	maxCaseText   = 64 << 10
	maxCaseSource = 8 << 10
)

var axesInName = regexp.MustCompile(` \[[^\[\]=]+=.*\]`)

// TitleOf is a case's name without its axes, which the cases of one spec or one check share.
func TitleOf(c result.Case) string { return axesInName.ReplaceAllString(c.Name, "") }

// Case shows all that a case of a report has to say for itself.
func Case(report *result.Report, c *result.Case) View {
	var views []View
	var files []string
	replay := c.Replay
	for _, f := range c.Findings {
		views = append(views, Finding(f))
		if f.Replay != "" {
			replay = ""
		}
		if !slices.Contains(files, f.File) {
			files = append(files, f.File)
		}
	}
	for _, file := range files {
		// Where no one line is to blame, the file is there to be opened.
		text := report.Sources[file]
		views = append(views, cmp.Or(Source(file, text, []result.Case{*c}), Folded("source of "+file, Text(Shorten(text, maxCaseSource)))))
	}
	views = append(views, reasonOf(report, c))
	if replay != "" {
		views = append(views, Text("replay: "+replay))
	}
	return Stack(append(views, Folded("printf", Text(Shorten(c.Printed, maxCaseText))))...)
}

// reasonOf leads a failed assertion with its place, since its first line is only "Expected".
func reasonOf(report *result.Report, c *result.Case) View {
	reason := Shorten(strings.TrimSpace(c.Reason), maxCaseText)
	switch {
	case reason == "":
		return View{}
	case c.Status == result.Fail && c.Line > 0:
		l := newListing(c.File, report.Sources[c.File])
		l.mark(c.Line, "", "fail", "failed")
		return Stack(Verdict(c.Status, fmt.Sprintf("%s:%d", c.File, c.Line)), Text(reason), l.view(l.isNearMark))
	}
	first, rest, _ := strings.Cut(reason, "\n")
	return Stack(Verdict(c.Status, first), Text(rest))
}

// View shows the problem as its first case has it.
func (p *Problem) View(report *result.Report) View {
	c := *p.Cases[0]
	c.Findings, c.Printed = nil, ""
	if p.Finding != nil {
		c.Findings, c.Reason = []result.Finding{*p.Finding}, ""
	}
	return Case(report, &c)
}
