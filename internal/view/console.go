package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// maxNotes bounds the lines on warnings, and on each status.
const maxNotes = 10

// Console writes the error statistics of each kernel and dtype, then the warnings and the reasons why cases were
// skipped or not judged, then the devices and the counts. It leaves failures to the runner, which shows them as they come.
func Console(w io.Writer, report *result.Report) error {
	var out strings.Builder
	if rows := StatisticsTable(report); len(rows) > 1 {
		out.WriteString(aligned(rows) + "\n\n")
	}
	out.WriteString(TablesText(append(BenchmarkTables(report), ComparisonTables(report)...)))
	writeNotes(&out, report)
	for _, line := range LeftOutLines(report.LeftOut) {
		fmt.Fprintln(&out, line)
	}
	for _, d := range report.Devices {
		fmt.Fprintln(&out, deviceLine(d))
	}
	fmt.Fprintf(&out, "seed %d: %s, %s, %s, %s\n", report.Seed,
		tally(report, result.Pass), tally(report, result.Fail), tally(report, result.Error), tally(report, result.Skip))
	_, err := io.WriteString(w, plain.Text(out.String()))
	return err
}

func writeNotes(out *strings.Builder, report *result.Report) {
	var warnings, skips, unjudged notes
	for i := range report.Cases {
		c := &report.Cases[i]
		for _, f := range c.Findings {
			if f.Warning {
				warnings.add(c.Kernel + ": " + f.Headline())
			}
		}
		switch c.Status {
		case result.Skip:
			skips.add("skipped: " + FirstLine(c.Reason))
		case result.Error:
			unjudged.add("not judged: " + FirstLine(c.Reason))
		}
	}
	for _, n := range []notes{warnings, skips, unjudged} {
		n.write(out)
	}
}

// notes counts lines, in the order in which they first came.
type notes struct {
	lines  []string
	counts map[string]int
}

func (n *notes) add(line string) {
	if n.counts == nil {
		n.counts = map[string]int{}
	}
	if n.counts[line]++; n.counts[line] == 1 {
		n.lines = append(n.lines, line)
	}
}

func (n *notes) write(out *strings.Builder) {
	for i, line := range n.lines {
		if i == maxNotes {
			fmt.Fprintf(out, "and %d more, which the JSON report has\n", len(n.lines)-i)
			return
		}
		fmt.Fprintf(out, "%d x %s\n", n.counts[line], line)
	}
}
