package reporters

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view"
)

// These bound what a browser lays out at once. The matrix has every case.
const (
	maxPageProblems = 50
	maxPageRows     = 500
	maxPageKernels  = 60
	maxGridCases    = 10_000
)

//go:embed html
var htmlFiles embed.FS

// section is a part of the page that needs no script.
type section struct {
	ID, Title string
	Body      view.View
}

// HTML writes one page that needs no other file: the faults, a matrix of all cases with a column for each device,
// the error statistics, the coverage and the benchmarks.
func HTML(w io.Writer, report *result.Report) error {
	page, err := template.ParseFS(htmlFiles, "html/page.html")
	if err != nil {
		return err
	}
	style, _ := htmlFiles.ReadFile("html/page.css") // Embedded files cannot fail.
	script, _ := htmlFiles.ReadFile("html/matrix.js")
	sections := []section{
		{"shapes", "By shape", gridsView(report)},
		{"errors", "Error statistics", statisticsView(report)},
		{"coverage", "Coverage", coverageView(report)},
		{"benchmarks", "Benchmarks", benchmarksView(report)},
	}
	return page.Execute(w, map[string]any{
		"Name":     plain.Text(cmp.Or(report.Name, "kspec")),
		"Word":     view.Participle(report.Verdict()),
		"Verdict":  view.Verdict(report.Verdict(), view.Outline(report)),
		"Devices":  view.Stack(view.Tabulate(view.DeviceTable(report)), view.LeftOut(report.LeftOut)),
		"Problems": problemsView(report),
		"Matrix":   newMatrix(report),
		"Sections": slices.DeleteFunc(sections, func(s section) bool { return s.Body == view.View{} }),
		"Style":    view.Style() + template.CSS(style),
		"Script":   template.JS(script),
	})
}

func problemsView(report *result.Report) view.View {
	problems := view.ProblemsOf(report)
	var views []view.View
	for _, p := range problems[:min(len(problems), maxPageProblems)] {
		views = append(views, view.Titled(p.Extent(), p.View(report)))
	}
	return view.Stack(append(views, omission(len(problems)-maxPageProblems, "the matrix"))...)
}

func omission(more int, where string) view.View {
	if more <= 0 {
		return view.View{}
	}
	return view.Note(fmt.Sprintf("and %d more, which %s has", more, where))
}

// gridsView has a grid for each kernel, with those that did not pass first.
func gridsView(report *result.Report) view.View {
	cases := slices.DeleteFunc(slices.Clone(report.Cases), func(c result.Case) bool {
		return c.Benchmark != nil || c.Comparison != nil || c.Axes["shape"] == "" && (c.Search == nil || c.Search.Outcomes == nil)
	})
	kernels := view.GroupBy(cases, func(c result.Case) string { return c.Kernel })
	troubles := map[string]int{}
	for _, kernel := range kernels {
		part := &result.Report{Cases: kernel.Items}
		troubles[kernel.Key] = min(part.Count(result.Fail)+part.Count(result.Error), 1)
	}
	slices.SortFunc(kernels, func(a, b view.Group[string, result.Case]) int {
		return cmp.Or(troubles[b.Key]-troubles[a.Key], cmp.Compare(a.Key, b.Key))
	})
	var views []view.View
	drawn := 0
	for _, kernel := range kernels[:min(len(kernels), maxPageKernels)] {
		if drawn >= maxGridCases {
			break
		}
		drawn += len(kernel.Items)
		totals := view.Totals(&result.Report{Cases: kernel.Items})
		views = append(views, view.Folded(kernel.Key+": "+totals, view.Grid(kernel.Items)))
	}
	return view.Stack(append(views, omission(len(kernels)-len(views), "the matrix"))...)
}

func statisticsView(report *result.Report) view.View {
	rows := view.StatisticsTable(report)
	if len(rows) == 1 {
		return view.View{}
	}
	return view.Stack(view.Note("These figures cover every trial of every case, and a finding's cover only its own."),
		boundedTable(rows, "the console table"), view.AllErrors(report.Cases))
}

// boundedTable takes the first row for the header.
func boundedTable(rows [][]string, whereElse string) view.View {
	return view.Stack(view.Tabulate(rows[:min(len(rows), maxPageRows+1)]), omission(len(rows)-1-maxPageRows, whereElse))
}

func coverageView(report *result.Report) view.View {
	files := view.GroupBy(view.MergeLines(report.Cases), func(line result.Line) string { return line.File })
	var views []view.View
	for _, file := range files[:min(len(files), maxPageRows)] {
		ran := 0
		for _, line := range file.Items {
			ran += min(line.Hits, 1)
		}
		listing := view.Coverage(file.Key, report.Sources[file.Key], []result.Case{{Search: &result.Search{Lines: file.Items}}})
		title := fmt.Sprintf("%s: %d of %s ran", file.Key, ran, plain.Count(len(file.Items), "line"))
		views = append(views, view.Folded(title, cmp.Or(listing, view.Note("The results do not have the text of this file."))))
	}
	return view.Stack(append(views, omission(len(files)-maxPageRows, "--coverage"))...)
}
