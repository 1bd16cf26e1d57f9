package reporters_test

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	large "github.com/kspec-go/kspec/internal/testenv/sample"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/reporters"
)

var annotations = view.Annotations(func(file string) string { return "src/" + file })

func TestMarkupStaysText(t *testing.T) {
	const markup = "<img src=x>|`*[a](b),50%:\r::stop-commands::x\n::error::y\n```\n\x1b[2J"
	report := &result.Report{Name: markup, Cases: []result.Case{{
		Name: markup, Device: markup, Kernel: markup, Status: result.Fail, Printed: markup,
		Findings: []result.Finding{{Kind: result.Race, File: markup, Line: 1, Message: markup, Source: markup}},
	}}}
	for line := range strings.Lines(written(t, reporters.Markdown, report)) {
		inCode := strings.HasPrefix(line, "    ")
		if strings.ContainsAny(line, "\r\x1b") || !inCode && (strings.Contains(line, "<img") || strings.Contains(line, ";|") || strings.Contains(line, "``")) {
			t.Errorf("Markdown has the line %q", line)
		}
	}
	command := written(t, annotations, report)
	properties, _, _ := strings.Cut(strings.TrimPrefix(command, "::error "), "::")
	if strings.Count(command, "\n") != 1 || strings.ContainsAny(command, "\r\x1b") || strings.Count(properties, ",") != 2 || !strings.Contains(properties, "%2C50%25%3A") {
		t.Errorf("the annotation is %q", command)
	}
	if console := written(t, view.Problems, report); strings.Contains(strings.ReplaceAll(console, " ", ""), "\n::") {
		t.Errorf("the console has a command to the runner:\n%s", console)
	}
	if page := written(t, reporters.HTML, report); strings.Contains(page, "<img") || strings.Contains(page, "\x1b") {
		t.Error("the page has the markup")
	}
}

func TestSummariesOfLargeRunsFitGitHub(t *testing.T) {
	report := large.Report(4000)
	for i := range report.Cases {
		c := &report.Cases[i]
		c.Status, c.Reason = result.Error, c.Name+strings.Repeat("<", 5000)
	}
	if size := len(written(t, reporters.Markdown, report)); size > 1<<19 {
		t.Errorf("the summary has %d bytes", size)
	}
	if lines := strings.Count(written(t, annotations, report), "\n"); lines != 10 {
		t.Errorf("there are %d annotations", lines)
	}
}
