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
