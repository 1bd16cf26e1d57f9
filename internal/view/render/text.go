package render

import (
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/internal/plain"
)

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

func laterLines(text string) string {
	_, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return rest
}

// oneLine is plain.Text for text that must not start another line.
func oneLine(text string) string { return strings.ReplaceAll(plain.Text(text), "\n", `\n`) }

// count is a number with its noun, as in "1 case" and "2 cases".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
