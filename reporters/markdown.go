package reporters

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view"
)

// These keep a page well below the 1 MiB that GitHub takes for a job's summary.
const (
	maxMarkdownProblems = 40
	maxMarkdownRows     = 200
	maxMarkdownText     = 2 << 10
	maxMarkdownTables   = 256 << 10
)

// Markdown writes a summary: the verdict, the counts on each device, each fault once, and the error statistics.
func Markdown(w io.Writer, report *result.Report) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## %s: %s\n\n%s\n\n", markdownText(cmp.Or(report.Name, "kspec")), view.Participle(report.Verdict()),
		markdownText(view.Outline(report)))
	markdownTable(&out, view.DeviceTable(report))
	for _, line := range view.LeftOutLines(report.LeftOut) {
		out.WriteString(markdownText(line) + "\n\n")
	}
	for _, table := range append(view.ComparisonTables(report), view.BenchmarkTables(report)...) {
		if out.Len() < maxMarkdownTables {
			out.WriteString("**" + markdownText(table.Title) + "**\n\n")
			markdownTable(&out, table.Rows)
		}
	}
	problems := view.ProblemsOf(report)
	for _, p := range problems[:min(len(problems), maxMarkdownProblems)] {
		fmt.Fprintf(&out, "**%s**\n\n%s\n\n", markdownText(p.Headline()), markdownText(p.Extent()))
		markdownCode(&out, p.Text())
	}
	if more := len(problems) - maxMarkdownProblems; more > 0 {
		fmt.Fprintf(&out, "The HTML and JSON reports have %d more.\n\n", more)
	}
	if rows := view.StatisticsTable(report); len(rows) > 1 {
		out.WriteString("<details><summary>Error statistics</summary>\n\n")
		markdownTable(&out, rows)
		out.WriteString("</details>\n\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// markdownText is one line in which no character has a meaning to Markdown, HTML or a table.
func markdownText(text string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(plain.Text(view.Shorten(text, maxMarkdownText/8))), " ") {
		switch {
		case strings.ContainsRune("<>&", r):
			fmt.Fprintf(&out, "&#%d;", r)
		case strings.ContainsRune("\\`*_[]|~#$!@", r):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// markdownCode indents its text, which unlike a fence no text can close.
func markdownCode(out *strings.Builder, text string) {
	for line := range strings.Lines(plain.Text(view.Shorten(text, maxMarkdownText))) {
		out.WriteString("    " + line)
	}
	out.WriteString("\n\n")
}

// markdownTable takes the first row for the header.
func markdownTable(out *strings.Builder, rows [][]string) {
	for i, row := range rows[:min(len(rows), maxMarkdownRows+1)] {
		for _, cell := range row {
			out.WriteString("| " + markdownText(cell) + " ")
		}
		out.WriteString("|\n")
		if i == 0 {
			out.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	if more := len(rows) - 1 - maxMarkdownRows; more > 0 {
		fmt.Fprintf(out, "\nand %s\n", plain.Count(more, "more row"))
	}
	out.WriteString("\n")
}
