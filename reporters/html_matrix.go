package reporters

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view"
)

// A case gets its pictures and source lines while the page's budget for them lasts, and after that only text.
const (
	maxPictureBytes = 4 << 20
	maxCaseText     = 1 << 10
)

// matrix is the data from which html/matrix.js draws a page of rows at a time.
type matrix struct {
	Columns []string     `json:"columns"`
	Rows    []*matrixRow `json:"rows"`
}

type matrixRow struct {
	Name   string `json:"name"`
	Kernel string `json:"kernel"`
	// Words are what the filter looks in beside the name and the kinds.
	Words string `json:"words,omitempty"`
	// Differs is true if the devices that ran the case do not agree.
	Differs bool `json:"differs,omitempty"`
	// Cells has nil where the case did not run.
	Cells []*matrixCell `json:"cells"`

	// first is the status on the first device that ran it.
	first result.Status
}

type matrixCell struct {
	Status result.Status `json:"status"`
	Text   string        `json:"text,omitempty"`
	HTML   string        `json:"html,omitempty"`
	// Faults and Warnings are the kinds of the findings.
	Faults   []string `json:"faults,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func newMatrix(report *result.Report) matrix {
	columns := map[string]int{}
	for i := range report.Cases {
		columns[report.Cases[i].Column()] = 0
	}
	var m matrix
	for i, column := range slices.SortedFunc(maps.Keys(columns), view.CompareDevices) {
		m.Columns, columns[column] = append(m.Columns, plain.Text(column)), i
	}
	rows := map[string]*matrixRow{}
	budget := maxPictureBytes
	for i := range report.Cases {
		c := &report.Cases[i]
		row := rows[c.Name]
		if row == nil {
			row = &matrixRow{Name: plain.Text(c.Name), Kernel: plain.Text(c.Kernel), Cells: make([]*matrixCell, len(columns))}
			m.Rows, rows[c.Name] = append(m.Rows, row), row
		}
		row.addWords(c)
		row.addStatus(c)
		cell := &matrixCell{Status: c.Status, Faults: kindsOf(c, false), Warnings: kindsOf(c, true)}
		if budget > 0 && (c.Status == result.Fail || c.Status == result.Pass && len(c.Findings) > 0) {
			cell.HTML = string(view.Case(report, c).HTML)
			budget -= len(cell.HTML)
			cell.Text = plain.Text(measurements(c))
		} else {
			cell.Text = plain.Text(caseText(c))
		}
		row.Cells[columns[c.Column()]] = cell
	}
	return m
}

// addStatus counts a skip only if trials ran, as when a GPU does not show the fault that the emulator found.
func (r *matrixRow) addStatus(c *result.Case) {
	if c.Status != result.Skip || c.Search != nil && c.Search.Trials > 0 {
		r.first = cmp.Or(r.first, c.Status)
		r.Differs = r.Differs || c.Status != r.first
	}
}

// addWords adds the function, the axes, and the files, shapes and messages of the findings.
func (r *matrixRow) addWords(c *result.Case) {
	words := append(slices.Sorted(maps.Values(c.Axes)), c.Kernel, view.FirstLine(c.Reason))
	if c.Compiler != nil {
		words = append(words, c.Compiler.Entry)
	}
	if c.Search != nil {
		words = append(words, c.Search.Entry)
		for _, outcome := range c.Search.Outcomes {
			// The others are bands, such as "cols 33–128".
			if !strings.Contains(outcome.Shapes, " ") {
				words = append(words, outcome.Shapes)
			}
		}
	}
	for _, f := range c.Findings {
		words = append(words, fmt.Sprintf("%s:%d", f.File, f.Line), f.Message)
		if f.Trigger != nil {
			words = append(words, f.Trigger.String())
		}
	}
	for _, word := range words {
		if word = plain.Text(word); !strings.Contains(r.Name, word) && !strings.Contains(r.Words, word) {
			r.Words += " " + word
		}
	}
}

func kindsOf(c *result.Case, warnings bool) (kinds []string) {
	for _, f := range c.Findings {
		if kind := plain.Text(string(f.Kind)); f.Warning == warnings && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func caseText(c *result.Case) string {
	parts := []string{view.Shorten(view.Explain(c, c.Findings), 4*maxCaseText), measurements(c)}
	if c.Status == result.Pass && len(c.Findings) == 0 {
		parts = parts[1:]
	}
	if c.Printed != "" {
		parts = append(parts, "printf:\n"+view.Shorten(c.Printed, maxCaseText))
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// measurements cover the whole case, and so differ from a finding's, which cover one trial.
func measurements(c *result.Case) string {
	text := fmt.Sprintf("%s s on %s", plain.Figure(float64(c.Seconds)), c.Device)
	scope := "all compared outputs"
	if c.Search != nil {
		text += view.Caveats([]result.Case{*c})
		scope = plain.Count(c.Search.Trials, "trial")
	}
	if len(c.Accuracy) > 0 {
		text += fmt.Sprintf("\nerrors over %s: %v", scope, view.Summarise(c.Accuracy))
	}
	if c.Search != nil {
		for _, phrase := range c.Search.Tried {
			text += "\ntried: " + phrase
		}
		for _, phrase := range c.Search.NotTried {
			text += "\nnot tried: " + phrase
		}
	}
	return text
}
