package view

import (
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// Finding shows one finding, and for a mismatch its heat map and histogram.
func Finding(f result.Finding) View {
	_, body, _ := strings.Cut(strings.TrimPrefix(f.String(), f.Headline()), "\n  ")
	var pictures View
	if f.Errors != nil {
		pictures = Beside(HeatMap(f.Errors), Histogram(f.Errors.ULPs))
	}
	text := f.String()
	if pictures.Text != "" {
		text += "\n\n" + indent(pictures.Text)
	}
	return draw("finding", map[string]any{"Finding": f, "Body": strings.ReplaceAll(body, "\n  ", "\n"), "Pictures": pictures}, text)
}

// Verdict is a status in its colour, and a line of text.
func Verdict(status result.Status, text string) View {
	word := map[result.Status]string{result.Pass: "passed", result.Fail: "failed", result.Error: "not judged", result.Skip: "skipped"}[status]
	return draw("verdict", map[string]any{"Status": status, "Word": word, "Text": text}, fmt.Sprintf("%s: %s", word, text))
}
