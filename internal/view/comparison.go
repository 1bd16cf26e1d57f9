package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// trendOrder puts first what needs a look.
var trendOrder = []result.Trend{result.Slower, result.Broken, result.Missing, result.TooNoisy, result.Faster, result.Added, result.Same}

// ComparisonTables is one table if the report is a comparison, with the worst cases first and a title that counts the trends.
func ComparisonTables(report *result.Report) []Table {
	var cases []result.Case
	for _, c := range report.Cases {
		if c.Comparison != nil {
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		return nil
	}
	slices.SortStableFunc(cases, func(a, b result.Case) int {
		return cmp.Compare(slices.Index(trendOrder, a.Comparison.Trend), slices.Index(trendOrder, b.Comparison.Trend))
	})
	rows := [][]string{{"verdict", "case", "old", "new", "change", "p", ""}}
	for _, c := range cases {
		rows = append(rows, comparisonRow(c))
	}
	var counts []string
	for _, same := range GroupBy(cases, func(c result.Case) result.Trend { return c.Comparison.Trend }) {
		counts = append(counts, fmt.Sprint(len(same.Items), " ", same.Key))
	}
	return []Table{{strings.Join(counts, ", "), rows}}
}

func comparisonRow(c result.Case) []string {
	v := c.Comparison
	row := []string{string(v.Trend), c.Name, "", "", "", "", strings.TrimPrefix(FirstLine(c.Reason), string(v.Trend)+": ")}
	if v.Old > 0 {
		row[4] = fmt.Sprintf("%+.1f%%", 100*(v.New/v.Old-1))
	}
	switch v.Metric {
	case "":
	case result.Nanoseconds:
		row[2], row[3], row[5] = microseconds(float64(v.Old))+" µs", microseconds(float64(v.New))+" µs", fmt.Sprintf("%.1g", v.P)
		if row[4] += fmt.Sprintf(" ± %.1f%%", 100*v.Margin/v.Old); v.Trend == result.Slower {
			row[6] = ""
		}
	default:
		row[2], row[3] = fmt.Sprintf("%.0f", v.Old), fmt.Sprintf("%.0f %s", v.New, v.Metric)
	}
	return row
}
