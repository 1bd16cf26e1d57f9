package reporters

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Plain drops colours from users' text and spells out other control characters, which XML forbids and terminals obey.
func Plain(text string) string {
	var out strings.Builder
	for _, r := range colourCode.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&out, `\x%02x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
