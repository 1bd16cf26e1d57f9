package reporters

import (
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/internal/plain"
)

// Plain drops colours from users' text and spells out other control characters, which XML forbids and terminals obey.
func Plain(text string) string { return plain.Text(text) }

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

func laterLines(text string) string {
	_, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return rest
}

// oneLine is Plain for text that must not start another line.
func oneLine(text string) string { return strings.ReplaceAll(Plain(text), "\n", `\n`) }

// count is a number with its noun, as in "1 case" and "2 cases".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
