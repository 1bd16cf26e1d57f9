package cells

import (
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

var (
	commentMargin = regexp.MustCompile(`^\s*(?://+|/\*+)?[\s*!]*`)
	marker        = regexp.MustCompile(`(?i)^kspec\s*:`)
)

// DirectiveAt takes the text before the cursor. If that ends in a directive, it returns what has been typed of it, as one line.
// Unlike the engine it takes any comment line below a directive for a part of it, since a key that is half typed looks like prose.
func DirectiveAt(before string) (typed string, inside bool) {
	before = Normalise(before)
	start, end, isOpen := 0, 0, false
	for token := range cxx.Tokens(before) {
		if !token.IsComment() {
			start = token.End()
		}
		end, isOpen = token.End(), token.IsComment() && (token.Text[1] == '/' || !strings.HasSuffix(token.Text[2:], "*/"))
	}
	if !isOpen || strings.Contains(before[end:], "\n") {
		return "", false
	}
	lines := strings.Split(before[start:], "\n")
	for i, line := range lines {
		line = line[len(commentMargin.FindString(line)):]
		switch {
		case marker.MatchString(line):
			typed, inside = marker.ReplaceAllString(line, ""), true
		case !inside || line == "" && i < len(lines)-1:
			typed, inside = "", false
		default:
			typed += " " + line
		}
	}
	return typed, inside
}
