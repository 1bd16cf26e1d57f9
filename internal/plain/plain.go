// Package plain writes text for people: users' text made safe to show, counts with their nouns, and commands to paste.
package plain

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Text drops colours and spells out other control characters, which XML forbids and terminals obey.
// It also spells out one character of anything that a CI runner would obey in a log.
func Text(text string) string { return withoutRunnerCommands(withoutControls(UTF8(text))) }

func withoutControls(text string) string {
	if !strings.ContainsFunc(text, isControl) {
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

// Line is Text for text that must not start another line.
func Line(text string) string { return strings.ReplaceAll(Text(text), "\n", `\n`) }

// UTF8 spells out the bytes that are not UTF-8, so that two names that differ only in those stay apart.
func UTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for at, r := range text {
		if _, size := utf8.DecodeRuneInString(text[at:]); r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02x`, text[at])
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Pattern is a regular expression for a text that need not be UTF-8.
func Pattern(text string) string { return regexp.QuoteMeta(string([]rune(text))) }

// Count is a number with its noun, as in "1 case" and "2 cases".
func Count[N int | int64 | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "ch") {
		noun += "e"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
