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
	var warnings, skips, unjudged []string
	for i := range report.Cases {
		c := &report.Cases[i]
		for _, f := range c.Findings {
			if f.Warning {
				warnings = append(warnings, c.Kernel+": "+f.Headline())
			}
		}
		switch c.Status {
		case result.Skip:
			skips = append(skips, "skipped: "+FirstLine(c.Reason))
		case result.Error:
			unjudged = append(unjudged, "not judged: "+FirstLine(c.Reason))
		}
	}
	for _, notes := range [][]string{warnings, skips, unjudged} {
		distinct := GroupBy(notes, func(note string) string { return note })
		for _, same := range distinct[:min(len(distinct), maxNotes)] {
			fmt.Fprintf(out, "%d x %s\n", len(same.Items), same.Key)
		}
		if more := len(distinct) - maxNotes; more > 0 {
			fmt.Fprintf(out, "and %d more, which the JSON report has\n", more)
		}
	}
}
