package view

import (
	"strings"
	"text/tabwriter"
)

// Table shows rows of text. The first is the header.
func Table(rows [][]string) View {
	if len(rows) == 0 {
		return View{}
	}
	return draw("table", map[string]any{"Header": rows[0], "Rows": rows[1:]}, aligned(rows))
}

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

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
