package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

const (
	// maxPasses is the most cases with nothing to tell that are named.
	maxPasses = 12
	// maxName is the length past which the arguments of a template are left out.
	maxName = 80
)

// Program shows the result of `kspec run`. What needs attention comes last, where it cannot have scrolled away.
func (v CheckConsole) Program(w io.Writer, report *result.Report) error {
	p := v.page()
	p.line()
	p.devices(report)
	var quiet, notable []result.Case
	for _, c := range report.Cases {
		switch {
		case len(c.Findings) > 0 || c.Status == result.Fail || c.Status == result.Error:
			notable = append(notable, c)
		case c.Status == result.Pass:
			quiet = append(quiet, c)
		}
	}
	for _, c := range quiet[:min(len(quiet), maxPasses)] {
		writeProgramCase(p, c)
	}
	if more := len(quiet) - maxPasses; more > 0 {
		p.line(statusWords[result.Pass], span{faint, fmt.Sprintf(" and %d more, which --json has", more)})
	}
	for _, c := range notable {
		p.line()
		writeProgramCase(p, c)
	}
	p.line()
	for _, note := range report.LeftOut {
		p.prose(span{faint, "note: "}, 2, span{text: note})
	}
	var counts []string
	for _, status := range shownStatuses {
		if report.Count(status) > 0 {
			counts = append(counts, tally(report, status))
		}
	}
	p.line(span{statusWords[report.Verdict()].ink, plain.Count(len(report.Cases), "case") + ": " + strings.Join(counts, ", ")},
		span{faint, fmt.Sprintf(" (%.1f s)", report.Seconds)})
	return p.flush(w)
}

func writeProgramCase(p *page, c result.Case) {
	name := c.Name
	if template, _, isTemplate := strings.Cut(name, "<"); isTemplate && len(name) > maxName {
		name = template + "<...>"
	}
	p.line(statusWords[c.Status], span{bold, " " + name}, span{faint, launchesOf(c.Search)})
	cases := []result.Case{c}
	for _, f := range faultsOf(cases) {
		f.write(p, cases)
	}
	writeReasons(p, cases)
}

func launchesOf(s *result.Search) string {
	if s == nil {
		return ""
	}
	text := "  " + strings.Join(s.Tried, ", ")
	missed := slices.DeleteFunc(slices.Clone(s.Lines), func(line result.Line) bool { return line.Hits > 0 })
	if len(missed) > 0 {
		text += fmt.Sprintf("; %d of %s never ran", len(missed), plain.Count(len(s.Lines), "line"))
	}
	return text
}
