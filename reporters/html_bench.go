package reporters

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/reporters/view"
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
	var views []view.View
	if len(compared) > 0 {
		views = tableViews(ComparisonTables(&result.Report{Cases: compared}))
	}
	// A merge sorts by name, which puts 1024 before 128.
	slices.SortStableFunc(measured, func(a, b result.Case) int { return cmp.Compare(a.Benchmark.Bytes, b.Benchmark.Bytes) })
	panels := groupBy(measured, func(c result.Case) string { return panelTitle(&c) })
	for _, panel := range panels[:min(len(panels), maxPageKernels)] {
		part := &result.Report{Devices: report.Devices, Cases: panel.items}
		views = append(append(views, plotView(part)), tableViews(BenchmarkTables(part))...)
	}
	return view.Stack(append(views, omission(len(panels)-maxPageKernels, "the JSON report"))...)
}

// plotView shows nothing for counts, which have no plot.
func plotView(report *result.Report) view.View {
	var svg strings.Builder
	if PlotSVG(&svg, report) != nil {
		return view.View{}
	}
	return view.View{HTML: template.HTML(`<div class="plot">` + svg.String() + "</div>")}
}

func tableViews(tables []Table) (views []view.View) {
	for _, table := range tables[:min(len(tables), maxPageKernels)] {
		views = append(views, view.Folded(table.Title, boundedTable(table.Rows, "the JSON report")))
	}
	return append(views, omission(len(tables)-maxPageKernels, "the JSON report"))
}
