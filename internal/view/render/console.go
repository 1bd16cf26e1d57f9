package render

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// maxNotes bounds the lines on warnings, and on each status.
const maxNotes = 10

// Console writes what ends a run on a console.
func Console(w io.Writer, report *result.Report) error {
	var out strings.Builder
	writeStatistics(&out, errorRows(report))
	_ = WriteTables(&out, append(BenchmarkTables(report), ComparisonTables(report)...)) // A Builder cannot fail.
	writeNotes(&out, report)
	for _, d := range report.Devices {
		fmt.Fprintln(&out, deviceLine(d))
	}
	fmt.Fprintf(&out, "seed %d: %d passed, %d failed, %d not judged, %d skipped\n", report.Seed,
		report.Count(result.Pass), report.Count(result.Fail), report.Count(result.Error), report.Count(result.Skip))
	_, err := io.WriteString(w, plain.Text(out.String()))
	return err
}

func writeStatistics(out *strings.Builder, rows []errorRow) {
	if len(rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range statisticsTable(rows) {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	out.WriteString("\n")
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
			skips.add("skipped: " + firstLine(c.Reason))
		case result.Error:
			unjudged.add("not judged: " + firstLine(c.Reason))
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
