package reporters

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/view"
)

// benchmarksView has the comparisons with a baseline, then a plot and a table for each operation, dtype and device.
func benchmarksView(report *result.Report) view.View {
	var measured, compared []result.Case
	for i := range report.Cases {
		if c := &report.Cases[i]; c.Comparison != nil {
			compared = append(compared, *c)
		} else if c.Benchmark != nil {
			measured = append(measured, *c)
		}
	}
	var views, counts []view.View
	if len(compared) > 0 {
		for _, table := range view.ComparisonTables(&result.Report{Cases: compared}) {
			views = append(views, tableView("Against the baseline: "+table.Title, table))
		}
	}
	// A merge sorts by name, which puts 1024 before 128.
	slices.SortStableFunc(measured, func(a, b result.Case) int { return cmp.Compare(a.Benchmark.Bytes, b.Benchmark.Bytes) })
	panels := view.GroupBy(measured, func(c result.Case) string { return view.PanelTitle(&c) })
	for _, panel := range panels[:min(len(panels), maxPageKernels)] {
		part := &result.Report{Devices: report.Devices, Cases: panel.Items}
		if panel.Items[0].Benchmark.Cache == "" {
			counts = append(counts, view.Folded(panel.Key, tablesView(view.BenchmarkTables(part))))
		} else {
			views = append(views, plotView(part), tablesView(view.BenchmarkTables(part)))
		}
	}
	return view.Stack(append(append(views, counts...), omission(len(panels)-maxPageKernels, "the JSON report"))...)
}

// plotView shows nothing where nothing was timed.
func plotView(report *result.Report) view.View {
	var svg strings.Builder
	if PlotSVG(&svg, report) != nil {
		return view.View{}
	}
	return view.View{HTML: template.HTML(`<div class="plot">` + svg.String() + "</div>")}
}

func tablesView(tables []view.Table) view.View {
	var views []view.View
	for _, table := range tables[:min(len(tables), maxPageKernels)] {
		views = append(views, tableView(table.Title, table))
	}
	return view.Stack(append(views, omission(len(tables)-maxPageKernels, "the JSON report"))...)
}

func tableView(title string, table view.Table) view.View {
	return view.Folded(title, boundedTable(table.Rows, "the JSON report"))
}
