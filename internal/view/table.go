package view

import (
	"strings"
	"text/tabwriter"

	"github.com/kspec-go/kspec/internal/plain"
)

// Table is text in rows, of which the first is the header.
type Table struct {
	Title string
	Rows  [][]string
}

// TablesText is tables for a console, each with an empty line after it.
func TablesText(tables []Table) string {
	var out strings.Builder
	for _, t := range tables {
		out.WriteString(plain.Line(t.Title) + "\n" + aligned(t.Rows) + "\n\n")
	}
	return out.String()
}

// Tabulate shows rows of text. The first is the header.
func Tabulate(rows [][]string) View {
	if len(rows) == 0 {
		return View{}
	}
	return draw("table", map[string]any{"Header": rows[0], "Rows": rows[1:]}, aligned(rows))
}

// aligned is the one writer of tables in plain text.
func aligned(rows [][]string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = table.Write([]byte(oneLine(cell) + "\t")) // A strings.Builder cannot fail.
		}
		_, _ = table.Write([]byte("\n"))
	}
	table.Flush()
	var trimmed []string
	for line := range strings.Lines(out.String()) {
		trimmed = append(trimmed, strings.TrimRight(line, " \n"))
	}
	return strings.Join(trimmed, "\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(plain.Text(text)), " ") }
