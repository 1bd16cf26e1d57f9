package reporters

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view"
)

var (
	caseColumns  = []string{"name", "device", "op", "dtype", "shape", "cache", "least_bytes", "provider", "status", "source_hash"}
	timeColumns  = []string{"samples", "throttled", "median_ns", "low_ns", "high_ns", "p10_ns", "p90_ns", "gb_per_s", "share_of_copy", "above_memory"}
	countColumns = []string{"file", "line", "bytes_moved", "least_bytes_moved", "bank_conflicts", "instructions"}
)

// BenchmarkCSV writes a row for each provider and copy that was timed, each source line that was counted,
// and each provider that was neither.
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
		for _, t := range view.TimingsOf(c) {
			add(t.Measurement, 0, len(t.Samples), t.Throttled, int64(t.Median), int64(t.Low), int64(t.High), int64(t.P10), int64(t.P90),
				strconv.FormatFloat(t.Rate(t.Median), 'f', 3, 64), strconv.FormatFloat(t.ShareOfCopy(), 'f', 4, 64), t.BeyondMemory())
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvCells puts a quote before text that a spreadsheet would run as a formula.
func csvCells(values ...any) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		if cells[i] = plain.Line(fmt.Sprint(value)); strings.IndexAny(strings.TrimSpace(cells[i]), "=+-@") == 0 {
			cells[i] = "'" + cells[i]
		}
	}
	return cells
}
