package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/stats"
)

// copyName is the provider's name under which a benchmark's copy is shown.
const copyName = "copy"

// Table is text in rows, of which the first is the header.
type Table struct {
	Title string
	Rows  [][]string
}

// timing is the samples of one provider, or of the copy, with their statistics in nanoseconds.
type timing struct {
	of *result.Case
	result.Measurement
	stats.Summary
	copyMedian float64
}

// timingsOf has what was timed in a case, with the copy last.
func timingsOf(c *result.Case) (all []timing) {
	if c.Benchmark == nil {
		return nil
	}
	copied := result.Measurement{Provider: copyName, Status: result.Pass, Samples: c.Benchmark.Copy}
	copyMedian := stats.Summarise(copied.Samples).Median
	for _, m := range append(slices.Clip(c.Benchmark.Providers), copied) {
		if m.Status == result.Pass && len(m.Samples) > 0 && slices.Min(m.Samples) > 0 {
			all = append(all, timing{c, m, stats.Summarise(m.Samples), copyMedian})
		}
	}
	return all
}

func allTimings(report *result.Report) (all []timing) {
	for i := range report.Cases {
		all = append(all, timingsOf(&report.Cases[i])...)
	}
	return all
}

// rate is in GB/s, which are bytes a nanosecond.
func (t timing) rate(nanoseconds float64) float64 { return float64(t.of.Benchmark.Bytes) / nanoseconds }

func (t timing) shareOfCopy() float64 { return t.copyMedian / t.Median }

func (t timing) beyondMemory() bool {
	return t.of.Benchmark.Bandwidth > 0 && 1e9*t.rate(t.Median) > float64(t.of.Benchmark.Bandwidth)
}

func (t timing) remarks() string {
	var remarks []string
	if t.beyondMemory() {
		remarks = append(remarks, fmt.Sprintf("above the memory's %.0f GB/s, so partly from a cache", float64(t.of.Benchmark.Bandwidth)/1e9))
	}
	if t.Unsettled {
		remarks = append(remarks, "noisier than the target")
	}
	if t.Throttled > 0 {
		remarks = append(remarks, fmt.Sprint(t.Throttled, " dropped as throttled"))
	}
	return strings.Join(remarks, "; ")
}

// panelTitle is the same for the cases that belong in one table or plot.
func panelTitle(c *result.Case) string {
	if b := c.Benchmark; b.Cache != "" {
		return fmt.Sprintf("%s, %s, %s L2, on %s", b.Op, b.DType, b.Cache, c.Device)
	}
	return fmt.Sprintf("%s, %s, counted on %s", c.Benchmark.Op, c.Benchmark.DType, c.Device)
}

func microseconds(nanoseconds float64) string { return fmt.Sprintf("%.2f", nanoseconds/1e3) }

// BenchmarkTables has the times of each operation, dtype and device, or the emulator's counts.
func BenchmarkTables(report *result.Report) []Table {
	var tables []Table
	for _, panel := range groupBy(allTimings(report), func(t timing) string { return panelTitle(t.of) }) {
		rows := [][]string{{"shape", "provider", "median µs", "±", "p10", "p90", "GB/s", "of copy", "samples", ""}}
		for _, t := range panel.items {
			rows = append(rows, []string{
				t.of.Benchmark.Shape, t.Provider, microseconds(t.Median), microseconds(t.Margin()), microseconds(t.P10), microseconds(t.P90),
				figure(t.rate(t.Median)), fmt.Sprintf("%.0f%%", 100*t.shareOfCopy()), fmt.Sprint(len(t.Samples)), t.remarks(),
			})
		}
		tables = append(tables, Table{panel.key, rows})
	}
	return append(tables, countTables(report)...)
}

// BestTables names the quickest provider at each shape, and those whose confidence intervals overlap its own.
func BestTables(report *result.Report) []Table {
	var tables []Table
	for _, panel := range groupBy(allTimings(report), func(t timing) string { return panelTitle(t.of) }) {
		rows := [][]string{{"shape", "best", "median µs", "of copy", "dropped", "as good, within the noise"}}
		for _, shape := range groupBy(panel.items, func(t timing) *result.Case { return t.of }) {
			ranked := slices.DeleteFunc(shape.items, func(t timing) bool { return t.Provider == copyName })
			if len(ranked) == 0 {
				continue
			}
			slices.SortStableFunc(ranked, func(a, b timing) int { return cmp.Compare(a.Median, b.Median) })
			best, ties := ranked[0], []string{}
			for _, t := range ranked[1:] {
				if t.Low <= best.High {
					ties = append(ties, t.Provider)
				}
			}
			b := shape.key.Benchmark
			rows = append(rows, []string{b.Shape, best.Provider, microseconds(best.Median), fmt.Sprintf("%.0f%%", 100*best.shareOfCopy()),
				fmt.Sprintf("%d of %d", len(b.Providers)-len(ranked), len(b.Providers)), strings.Join(ties, ", ")})
		}
		tables = append(tables, Table{"the best for " + panel.key, rows})
	}
	return tables
}

// WriteTables writes tables for a console.
func WriteTables(w io.Writer, tables []Table) error {
	var aligned strings.Builder
	for _, t := range tables {
		aligned.WriteString(oneLine(t.Title) + "\n")
		columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
		for _, row := range t.Rows {
			for _, cell := range row {
				fmt.Fprint(columns, strings.ReplaceAll(oneLine(cell), "\t", " "), "\t")
			}
			fmt.Fprintln(columns)
		}
		columns.Flush()
		aligned.WriteString("\n")
	}
	var out strings.Builder
	for line := range strings.Lines(aligned.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Totals is one line that counts the cases of each status.
func Totals(w io.Writer, report *result.Report) error {
	_, err := fmt.Fprintf(w, "%s (%s)\n", totals(report), oneLine(origin(report)))
	return err
}

// Unmeasured says why providers have no figures, once for each provider and kind of reason.
func Unmeasured(w io.Writer, report *result.Report) error {
	type omitted struct {
		c *result.Case
		m result.Measurement
	}
	var all []omitted
	for i, c := range report.Cases {
		if c.Benchmark == nil {
			continue
		}
		for _, m := range c.Benchmark.Providers {
			if m.Status != result.Pass {
				all = append(all, omitted{&report.Cases[i], m})
			}
		}
		if len(c.Benchmark.Providers) == 0 {
			all = append(all, omitted{&report.Cases[i], result.Measurement{Provider: c.Kernel, Status: c.Status, Reason: c.Reason}})
		}
	}
	var p page
	for _, same := range groupBy(all, func(o omitted) string { return o.m.Provider + "\x00" + string(o.m.Status) }) {
		first := same.items[0]
		where := first.c.Benchmark.DType + " " + first.c.Benchmark.Shape
		if more := len(same.items) - 1; more > 0 {
			where += " and " + count(more, "more case")
		}
		p.line(statusWords[first.m.Status], span{text: " " + first.m.Provider + " at " + where})
		text := first.m.Reason
		for _, f := range first.c.Findings {
			var own bool
			if f.Message, own = strings.CutPrefix(f.Message, first.m.Provider+": "); own && strings.HasSuffix(text, f.Message) {
				f.Warning = false
				text = f.String()
			}
		}
		writeLines(&p, span{text: "  "}, text, maxReason)
		p.line()
	}
	return p.flush(w)
}
