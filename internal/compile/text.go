package compile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

var identifierPattern = regexp.MustCompile(`\b[A-Za-z_]\w*`)

// rewrite replaces the last group of each match of pattern outside comments with what replace makes of the groups.
func rewrite(text string, pattern *regexp.Regexp, replace func(groups []string) string) string {
	code := cxx.WithoutComments(text)
	var edits []edit
	for _, match := range pattern.FindAllStringSubmatchIndex(code, -1) {
		var groups []string
		for i := 2; i < len(match); i += 2 {
			groups = append(groups, code[match[i]:match[i+1]])
		}
		if changed := replace(groups); changed != groups[len(groups)-1] {
			edits = append(edits, edit{cxx.Span{Start: match[len(match)-2], End: match[len(match)-1]}, changed})
		}
	}
	return applied(text, edits)
}

// edit replaces a span of a text.
type edit struct {
	cxx.Span
	text string
}

func insertion(at int, text string) edit { return edit{cxx.Span{Start: at, End: at}, text} }

// applied returns text with the edits, but for any that overlaps an earlier one.
func applied(text string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.Start - b.Start })
	var result strings.Builder
	done := 0
	for _, e := range edits {
		if e.Start >= done {
			result.WriteString(text[done:e.Start] + e.text)
			done = e.End
		}
	}
	return result.String() + text[done:]
}

// replacement is an edit that keeps the number of lines, also within a macro.
func replacement(code string, span cxx.Span, text string) edit {
	return edit{span, text + strings.Repeat(" \\\n", strings.Count(code[span.Start:span.End], "\n"))}
}

// NVRTC leaves out these macros of nvcc on Linux, and the toolkit's headers count on that.
var nvccMacros = regexp.MustCompile(`\b(?:__NVCC__|__linux__)\b`)

// asForNVCC makes a file's conditions choose the code that nvcc would compile.
func asForNVCC(text string) string {
	return rewrite(text, conditionPattern, func(groups []string) string { return nvccMacros.ReplaceAllString(groups[0], "__CUDACC__") })
}

// quote writes a string as both C and PTX read it, in ASCII.
func quote(text string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted = append(append(quoted, '\\'), strconv.FormatInt(0o1000+int64(b), 8)[1:]...)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}

// named makes the compiler call a text by name, from its first line on.
func named(name, text string) string { return "#line 1 " + quote(name) + "\n" + text + "\n\n" }
