package view

import (
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// Finding shows one finding, and for a mismatch its heat map and histogram.
func Finding(f result.Finding) View {
	if f.Line == 0 {
		f.File = "" // Alone on a line, it tells nothing that the view's surroundings do not.
	}
	_, body, _ := strings.Cut(strings.TrimPrefix(f.String(), f.Headline()), "\n  ")
	var pictures View
	// A picture of one element would only repeat the message.
	if f.Errors != nil && f.Errors.Rows*f.Errors.Cols > 1 {
		pictures = Beside(HeatMap(f.Errors), Histogram(f.Errors.ULPs))
	}
	text := f.String()
	if pictures.Text != "" {
		text += "\n\n" + indent(pictures.Text)
	}
	return draw("finding", map[string]any{"Finding": f, "Body": strings.ReplaceAll(body, "\n  ", "\n"), "Pictures": pictures}, text)
}

// Findings shows the findings of the cases of one kernel, warnings last. Of those of a kind at one place or in one output, it shows the first.
func Findings(cases []result.Case) View {
	var faults, warnings []View
	seen := map[string]bool{}
	for i := range cases {
		for _, f := range cases[i].Findings {
			place := fmt.Sprint(f.Kind, f.Warning, f.File, f.Line, outputOf(&f))
			switch {
			case seen[place]:
			case f.Warning:
				warnings = append(warnings, Finding(f))
			default:
				faults = append(faults, Finding(f))
			}
			seen[place] = true
		}
	}
	return Stack(append(faults, warnings...)...)
}

// outputOf names the tensor of a mismatch, since no line tells two of those apart.
func outputOf(f *result.Finding) string {
	if f.Errors == nil {
		return ""
	}
	return f.Errors.Tensor
}

// Verdict is a status in its colour, and a line of text.
func Verdict(status result.Status, text string) View {
	word := Participle(status)
	return draw("verdict", map[string]any{"Status": status, "Word": word, "Text": text}, fmt.Sprintf("%s: %s", word, text))
}
