package view

import (
	"fmt"
	"path/filepath"

	"github.com/kspec-go/kspec/framework/result"
)

const longestSource = 72

// countTables has, for each case, a table of the lines of each provider, and then one of their totals.
func countTables(report *result.Report) (tables []Table) {
	for i := range report.Cases {
		c := &report.Cases[i]
		totals := [][]string{{"provider", "bytes moved", "of the least", "coalescing", "bank conflicts", "instructions"}}
		for _, m := range CountedIn(c) {
			tables = append(tables, Table{m.Provider + " at " + c.Benchmark.DType + " " + c.Benchmark.Shape, lineRows(m.Lines)})
			sum := m.Total()
			moved := sum.Sectors * result.SectorBytes
			totals = append(totals, []string{m.Provider, fmt.Sprint(moved), fmt.Sprintf("%.2fx", float64(moved)/float64(c.Benchmark.Bytes)),
				coalescing(sum), fmt.Sprint(sum.BankConflicts), fmt.Sprint(sum.Instructions)})
		}
		if len(totals) > 1 {
			tables = append(tables, Table{fmt.Sprintf("%s: %s must move at least %d bytes", PanelTitle(c), c.Benchmark.Shape, c.Benchmark.Bytes), totals})
		}
	}
	return tables
}

// CountedIn has the providers of a case that have counts.
func CountedIn(c *result.Case) (counted []result.Measurement) {
	if c.Benchmark == nil {
		return nil
	}
	for _, m := range c.Benchmark.Providers {
		if m.Status == result.Pass && len(m.Lines) > 0 {
			counted = append(counted, m)
		}
	}
	return counted
}

func lineRows(lines []result.LineCounts) [][]string {
	rows := [][]string{{"line", "bytes moved", "least", "coalescing", "bank conflicts", "instructions", "source"}}
	for _, l := range lines {
		row := []string{fmt.Sprintf("%s:%d", filepath.Base(l.File), l.Line), "", "", "", "", fmt.Sprint(l.Instructions), fmt.Sprintf("%.*s", longestSource, l.Source)}
		if l.Sectors > 0 {
			row[1], row[2], row[3] = fmt.Sprint(l.Sectors*result.SectorBytes), fmt.Sprint(l.LeastSectors*result.SectorBytes), coalescing(l.Counts)
		}
		if l.SharedRequests > 0 {
			row[4] = fmt.Sprint(l.BankConflicts)
		}
		rows = append(rows, row)
	}
	return rows
}

// coalescing is the share of the sectors moved that would have been enough.
func coalescing(c result.Counts) string {
	if c.Sectors == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f%%", 100*float64(c.LeastSectors)/float64(c.Sectors))
}
