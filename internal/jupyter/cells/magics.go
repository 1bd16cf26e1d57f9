package cells

import (
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/directive"
)

// linePattern is a line that does not end at a semicolon: a magic, or one for the preprocessor.
var linePattern = regexp.MustCompile(`^(?:%%?[A-Za-z?](?:\\\n|[^\n])*|#(?:\\\n|/\*(?s:.*?)\*/|[^\n])*)`)

// outline is where a cell's magics are, and how the cell ends.
type outline struct {
	magics []cxx.Span
	// open has the brackets that are not yet closed. A stray one closes what was never opened.
	open                        []byte
	stray, openComment, hasCode bool
	inDeclaration               bool
}

func outlineOf(text string) *outline {
	o := &outline{}
	for at := 0; at < len(text); {
		at = o.readToLine(text, at)
	}
	return o
}

// readToLine reads from an offset through the next line of linePattern, whose text need not be C++, and returns its end.
func (o *outline) readToLine(text string, from int) int {
	lineStart, last := true, from
	for t := range cxx.Tokens(text[from:]) {
		at := from + t.Start
		lineStart, last = lineStart || strings.Contains(text[last:at], "\n"), from+t.End()
		if t.IsComment() {
			o.openComment = t.Text[1] == '*' && !strings.HasSuffix(t.Text[2:], "*/")
			continue
		}
		o.hasCode = true
		// Inside a declaration, a line that starts with % continues a remainder.
		if lineStart && (t.Text == "#" || t.Text == "%" && !o.inDeclaration) {
			if end := at + len(linePattern.FindString(text[at:])); end > at {
				if t.Text == "%" {
					o.magics = append(o.magics, cxx.Span{Start: at, End: end})
				}
				o.inDeclaration = len(o.open) > 0
				return end
			}
		}
		o.read(t.Text)
		lineStart = false
	}
	return len(text)
}

func (o *outline) read(token string) {
	switch closer := strings.Index(")]}", token); {
	case token == "(" || token == "[" || token == "{":
		o.open = append(o.open, token[0])
	case closer >= 0 && len(o.open) > 0 && o.open[len(o.open)-1] == "([{"[closer]:
		o.open = o.open[:len(o.open)-1]
	case closer >= 0:
		o.stray = true
	}
	o.inDeclaration = len(o.open) > 0 || token != ";" && token != "}"
}

// The answers of Completeness, as the protocol spells them.
const (
	Complete   = "complete"
	Incomplete = "incomplete"
	Invalid    = "invalid"
)

// Completeness tells a console whether to run what has been typed, and if not, how to indent the next line.
func Completeness(code string) (status, indent string) {
	code = Normalise(code)
	o := outlineOf(code)
	// A directive waits for its kernel, and a cell magic for its body, until a line is left empty.
	waits := !o.hasCode && directive.IsIn(code) || strings.HasPrefix(strings.TrimSpace(code), "%%")
	switch {
	case o.stray:
		return Invalid, ""
	case len(o.open) > 0 || o.openComment || strings.HasSuffix(code, `\`):
		return Incomplete, strings.Repeat("    ", len(o.open))
	case (waits || o.inDeclaration) && !strings.HasSuffix(strings.TrimRight(code, " \t"), "\n"):
		return Incomplete, ""
	}
	return Complete, ""
}
