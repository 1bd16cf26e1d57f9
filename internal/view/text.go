package view

import (
	"fmt"
	"strings"
)

// FirstLine is the first line of a reason, which says what happened.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// Shorten cuts long text, and says where the rest is.
func Shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return fmt.Sprintf("%s\n[%d more bytes are in the JSON report]", strings.ToValidUTF8(text[:most], ""), len(text)-most)
}
