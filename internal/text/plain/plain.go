// Package plain makes users' text safe to show.
package plain

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Text drops colours and spells out other control characters, which XML forbids and terminals obey.
func Text(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return isControl(r) || r == unicode.ReplacementChar }) {
		return text
	}
	var out strings.Builder
	for _, r := range colourCode.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "") {
		if isControl(r) {
			fmt.Fprintf(&out, `\x%02x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
