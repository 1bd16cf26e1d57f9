package cells

import (
	"regexp"
	"strings"
)

type tokenKind uint8

const (
	word tokenKind = iota
	punctuation
	literal
	preprocessor
	magic
)

type token struct {
	kind  tokenKind
	text  string
	start int
}

func (t token) end() int { return t.start + len(t.text) }

var (
	commentPattern      = regexp.MustCompile(`^(?://(?:\\\n|[^\n])*|/\*(?s:.*?)(?:\*/|$))`)
	literalPattern      = regexp.MustCompile(`^(?:R"\((?s:.*?)\)"|"(?:[^"\\\n]|\\(?s:.))*"|'(?:[^'\\\n]|\\.)+'|\d[\w.']*)`)
	wordPattern         = regexp.MustCompile(`^[A-Za-z_]\w*`)
	preprocessorPattern = regexp.MustCompile(`^#(?:\\\n|/\*(?s:.*?)\*/|[^\n])*`)
	magicPattern        = regexp.MustCompile(`^%%?[A-Za-z?](?:\\\n|[^\n])*`)
)

// lexer cuts C++ into tokens, only as finely as is needed to see where declarations end.
type lexer struct {
	tokens []token
	// open has the brackets that are not yet closed. A stray one closes what was never opened.
	open               []byte
	stray, openComment bool
}

func lex(code string) *lexer {
	l := &lexer{}
	lineStart := true
	for at := 0; at < len(code); {
		rest := code[at:]
		if strings.IndexByte(" \t\n\f\v", rest[0]) >= 0 {
			lineStart = lineStart || rest[0] == '\n'
			at++
		} else if comment := commentPattern.FindString(rest); comment != "" {
			l.openComment = comment[1] == '*' && !strings.HasSuffix(comment[2:], "*/")
			at += len(comment)
		} else {
			t := l.next(rest, lineStart)
			t.start, lineStart = at, false
			l.tokens, at = append(l.tokens, t), t.end()
		}
	}
	return l
}

func (l *lexer) next(rest string, lineStart bool) token {
	if text := preprocessorPattern.FindString(rest); text != "" && lineStart {
		return token{kind: preprocessor, text: text}
	}
	// Inside a declaration, a line that starts with % continues a remainder.
	if text := magicPattern.FindString(rest); text != "" && lineStart && l.betweenDeclarations() {
		return token{kind: magic, text: text}
	}
	if text := literalPattern.FindString(rest); text != "" {
		return token{kind: literal, text: text}
	}
	if text := wordPattern.FindString(rest); text != "" {
		return token{kind: word, text: text}
	}
	switch closer := strings.IndexByte(")]}", rest[0]); {
	case strings.IndexByte("([{", rest[0]) >= 0:
		l.open = append(l.open, rest[0])
	case closer >= 0 && len(l.open) > 0 && l.open[len(l.open)-1] == "([{"[closer]:
		l.open = l.open[:len(l.open)-1]
	case closer >= 0:
		l.stray = true
	}
	return token{kind: punctuation, text: rest[:1]}
}

func (l *lexer) betweenDeclarations() bool {
	if len(l.tokens) == 0 {
		return true
	}
	last := l.tokens[len(l.tokens)-1]
	return len(l.open) == 0 && (last.kind == preprocessor || last.kind == magic || last.text == ";" || last.text == "}")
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
	l := lex(code)
	// A directive waits for its kernel, and a cell magic for its body, until a line is left empty.
	waits := len(l.tokens) == 0 && hasDirective(code) || strings.HasPrefix(strings.TrimSpace(code), "%%")
	switch {
	case l.stray:
		return Invalid, ""
	case len(l.open) > 0 || l.openComment || strings.HasSuffix(code, `\`):
		return Incomplete, strings.Repeat("    ", len(l.open))
	case (waits || !l.betweenDeclarations()) && !strings.HasSuffix(strings.TrimRight(code, " \t"), "\n"):
		return Incomplete, ""
	}
	return Complete, ""
}
