package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/stats"
	"github.com/kspec-go/kspec/internal/plain"
)

// CopyName is the provider's name under which a benchmark's copy is shown.
const CopyName = "copy"

// Timing is the samples of one provider, or of the copy, with their statistics in nanoseconds.
type Timing struct {
	Case *result.Case
	result.Measurement
	stats.Summary
	copyMedian float64
}

// TimingsOf has what was timed in a case, with the copy last.
func TimingsOf(c *result.Case) (all []Timing) {
	if c.Benchmark == nil {
		return nil
	}
	copied := result.Measurement{Provider: CopyName, Status: result.Pass, Samples: c.Benchmark.Copy}
	copyMedian := stats.Summarise(copied.Samples).Median
	for _, m := range append(slices.Clip(c.Benchmark.Providers), copied) {
		if m.Status == result.Pass && len(m.Samples) > 0 && slices.Min(m.Samples) > 0 {
			all = append(all, Timing{c, m, stats.Summarise(m.Samples), copyMedian})
		}
	}
	return all
}

// AllTimings has what was timed in a report.
func AllTimings(report *result.Report) (all []Timing) {
	for i := range report.Cases {
		all = append(all, TimingsOf(&report.Cases[i])...)
	}
	return all
}

// Rate is in GB/s, which are bytes a nanosecond.
func (t Timing) Rate(nanoseconds float64) float64 {
	return float64(t.Case.Benchmark.Bytes) / nanoseconds
}

// ShareOfCopy is the median rate as a share of the copy's.
func (t Timing) ShareOfCopy() float64 { return t.copyMedian / t.Median }

// BeyondMemory reports whether the rate is more than the GPU's memory can move.
func (t Timing) BeyondMemory() bool {
	return t.Case.Benchmark.Bandwidth > 0 && 1e9*t.Rate(t.Median) > float64(t.Case.Benchmark.Bandwidth)
}

func (t Timing) remarks() string {
	var remarks []string
	if t.BeyondMemory() {
		remarks = append(remarks, fmt.Sprintf("above the memory's %.0f GB/s, so partly from a cache", float64(t.Case.Benchmark.Bandwidth)/1e9))
	}
	if t.Unsettled {
		remarks = append(remarks, "noisier than the target")
	}
	if t.Throttled > 0 {
		remarks = append(remarks, fmt.Sprint(t.Throttled, " dropped as throttled"))
	}
	return strings.Join(remarks, "; ")
}

// PanelTitle is the same for the cases that belong in one table or plot.
func PanelTitle(c *result.Case) string {
	if b := c.Benchmark; b.Cache != "" {
		return fmt.Sprintf("%s, %s, %s L2, on %s", b.Op, b.DType, b.Cache, c.Device)
	}
	return fmt.Sprintf("%s, %s, counted on %s", c.Benchmark.Op, c.Benchmark.DType, c.Device)
}

func microseconds(nanoseconds float64) string { return fmt.Sprintf("%.2f", nanoseconds/1e3) }

// BenchmarkTables has the times of each operation, dtype and device, or the emulator's counts.
func BenchmarkTables(report *result.Report) []Table {
	var tables []Table
	for _, panel := range GroupBy(AllTimings(report), func(t Timing) string { return PanelTitle(t.Case) }) {
		rows := [][]string{{"shape", "provider", "median µs", "±", "p10", "p90", "GB/s", "of copy", "samples", ""}}
		for _, t := range panel.Items {
			rows = append(rows, []string{
				t.Case.Benchmark.Shape, t.Provider, microseconds(t.Median), microseconds(t.Margin()), microseconds(t.P10), microseconds(t.P90),
				plain.Figure(t.Rate(t.Median)), fmt.Sprintf("%.0f%%", 100*t.ShareOfCopy()), fmt.Sprint(len(t.Samples)), t.remarks(),
			})
		}
		tables = append(tables, Table{panel.Key, rows})
	}
	return append(tables, countTables(report)...)
}

// BestTables names the quickest provider at each shape, and those whose confidence intervals overlap its own.
func BestTables(report *result.Report) []Table {
	var tables []Table
	for _, panel := range GroupBy(AllTimings(report), func(t Timing) string { return PanelTitle(t.Case) }) {
		rows := [][]string{{"shape", "best", "median µs", "of copy", "dropped", "as good, within the noise"}}
		for _, shape := range GroupBy(panel.Items, func(t Timing) *result.Case { return t.Case }) {
			ranked := slices.DeleteFunc(shape.Items, func(t Timing) bool { return t.Provider == CopyName })
			if len(ranked) == 0 {
				continue
			}
			slices.SortStableFunc(ranked, func(a, b Timing) int { return cmp.Compare(a.Median, b.Median) })
			best, ties := ranked[0], []string{}
			for _, t := range ranked[1:] {
				if t.Low <= best.High {
					ties = append(ties, t.Provider)
				}
			}
			b := shape.Key.Benchmark
			rows = append(rows, []string{b.Shape, best.Provider, microseconds(best.Median), fmt.Sprintf("%.0f%%", 100*best.ShareOfCopy()),
				fmt.Sprintf("%d of %d", len(b.Providers)-len(ranked), len(b.Providers)), strings.Join(ties, ", ")})
		}
		tables = append(tables, Table{"the best for " + panel.Key, rows})
	}
	return tables
}

// BenchmarkConsole shows a run of `kspec bench` or `kspec tune`, with the given tables.
func BenchmarkConsole(w io.Writer, report *result.Report, tables []Table) error {
	var p page
	p.devices(report)
	p.out.WriteString(TablesText(tables) + Unmeasured(report))
	p.leftOut(report)
	p.line(span{text: Outline(report)})
	return p.flush(w)
}

// Unmeasured says why providers have no figures, once for each provider and kind of reason.
func Unmeasured(report *result.Report) string {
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
	for _, same := range GroupBy(all, func(o omitted) string { return o.m.Provider + "\x00" + string(o.m.Status) }) {
		first := same.Items[0]
		where := first.c.Benchmark.DType + " " + first.c.Benchmark.Shape
		if more := len(same.Items) - 1; more > 0 {
			where += " and " + plain.Count(more, "more case")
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
	return p.out.String()
}
