package render

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/kspec-go/kspec/framework/result"
)

var (
	caseColumns  = []string{"name", "device", "op", "dtype", "shape", "cache", "least_bytes", "provider", "status", "source_hash"}
	timeColumns  = []string{"samples", "throttled", "median_ns", "low_ns", "high_ns", "p10_ns", "p90_ns", "gb_per_s", "share_of_copy", "above_memory"}
	countColumns = []string{"file", "line", "bytes_moved", "least_bytes_moved", "bank_conflicts", "instructions"}
)

// BenchmarkCSV writes the benchmarks' statistics and counts.
func BenchmarkCSV(w io.Writer, report *result.Report) error {
	rows := [][]string{append(append(caseColumns[:len(caseColumns):len(caseColumns)], timeColumns...), countColumns...)}
	for i := range report.Cases {
		c := &report.Cases[i]
		b := c.Benchmark
		add := func(m result.Measurement, from int, cells ...any) {
			row := make([]string, len(rows[0]))
			copy(row, csvCells(c.Name, c.Device, b.Op, b.DType, b.Shape, b.Cache, b.Bytes, m.Provider, m.Status, m.SourceHash))
			copy(row[len(caseColumns)+from:], csvCells(cells...))
			rows = append(rows, row)
		}
		if b == nil {
			continue
		}
		for _, m := range b.Providers {
			if m.Status != result.Pass {
				add(m, 0)
			}
			for _, l := range m.Lines {
				add(m, len(timeColumns), l.File, l.Line, l.Sectors*result.SectorBytes, l.LeastSectors*result.SectorBytes, l.BankConflicts, l.Instructions)
			}
		}
		for _, t := range timingsOf(c) {
			add(t.Measurement, 0, len(t.Samples), t.Throttled, int64(t.Median), int64(t.Low), int64(t.High), int64(t.P10), int64(t.P90),
				strconv.FormatFloat(t.rate(t.Median), 'f', 3, 64), strconv.FormatFloat(t.shareOfCopy(), 'f', 4, 64), t.beyondMemory())
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvCells puts a quote before text that a spreadsheet would run as a formula.
func csvCells(values ...any) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		if cells[i] = oneLine(fmt.Sprint(value)); strings.IndexAny(strings.TrimSpace(cells[i]), "=+-@") == 0 {
			cells[i] = "'" + cells[i]
		}
	}
	return cells
}

// Benchstat writes Go's benchmark format.
func Benchstat(w io.Writer, report *result.Report) error {
	var out strings.Builder
	out.WriteString("Unit moved-B/op assume=exact\nUnit conflicts/op assume=exact\nUnit instructions/op assume=exact\n")
	configuration := ""
	for i := range report.Cases {
		c := &report.Cases[i]
		if c.Benchmark == nil {
			continue
		}
		if now := benchstatConfiguration(report, c); now != configuration {
			configuration = now
			out.WriteString("\n" + now)
		}
		for _, t := range timingsOf(c) {
			for _, sample := range t.Samples {
				fmt.Fprintf(&out, "%s 1 %d ns/op %.2f MB/s\n", benchstatName(c.Benchmark, t.Provider), sample, 1e3*t.rate(float64(sample)))
			}
		}
		for _, m := range countedIn(c) {
			sum := m.Total()
			fmt.Fprintf(&out, "%s 1 %d moved-B/op %d conflicts/op %d instructions/op\n", benchstatName(c.Benchmark, m.Provider),
				sum.Sectors*result.SectorBytes, sum.BankConflicts, sum.Instructions)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func benchstatConfiguration(report *result.Report, c *result.Case) string {
	model := c.Device
	for _, d := range report.Devices {
		if d.ID == c.Device {
			model = d.Model
		}
	}
	return fmt.Sprintf("device: %s\ncache: %s\n", oneLine(model), oneLine(string(c.Benchmark.Cache)))
}

// benchstatName has no space, which would end it, and no final "-16", which would pass for GOMAXPROCS.
func benchstatName(b *result.Benchmark, provider string) string {
	word := func(text string) string {
		return strings.Map(func(r rune) rune {
			if r == '/' || unicode.IsSpace(r) || unicode.IsControl(r) {
				return '_'
			}
			return r
		}, text)
	}
	return fmt.Sprintf("BenchmarkKernel/op=%s/provider=%s/dtype=%s/shape=%s", word(b.Op), word(provider), word(b.DType), word(b.Shape))
}
