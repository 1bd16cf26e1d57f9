// Package cxx reads CUDA C++ without compiling or preprocessing it, as far as is needed to tell declarations apart.
//
// lexer.go makes tokens, split.go groups them into declarations, and kernels.go reads those of kernels.
// scope.go follows one name through scopes, and directive.go and macros.go read the preprocessor's lines.
// Nothing here fails: what is not understood is a declaration without names, and is left to the compiler.
package cxx

import (
	"iter"
	"strings"
)

var spacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

// Normalise removes what editors differ in: a byte-order mark, the kind of line ending, and the no-break spaces of
// code that is pasted from a web page.
func Normalise(text string) string { return spacing.Replace(strings.TrimPrefix(text, "\uFEFF")) }

// Token is a word, a number, a literal, a comment or a piece of punctuation. From lex, it may be a whole preprocessor line.
type Token struct {
	Text  string
	Start int
}

// End is the offset after the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// IsComment reports whether the token is a comment, closed or not.
func (t Token) IsComment() bool { return t.Text[0] == '/' && len(t.Text) > 1 }

// IsLiteral reports whether the token is a string or a character.
func (t Token) IsLiteral() bool {
	return len(t.Text) > 1 && (t.Text[0] == '"' || t.Text[0] == '\'' || t.Text[len(t.Text)-1] == '"')
}

// Tokens cuts any text into tokens. A # is only punctuation.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for at := 0; at < len(text); {
			n := tokenLength(text[at:])
			if text[at] > ' ' && text[at] != '\\' && !yield(Token{text[at : at+n], at}) {
				return
			}
			at += n
		}
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80
}

func isWord(text string) bool { return text != "" && isLetter(text[0]) && text[len(text)-1] != '"' }

// tokenLength measures the token, the comment or the one byte of space that text starts with.
func tokenLength(text string) int {
	switch c := text[0]; {
	case strings.HasPrefix(text, "//"):
		return lineLength(text)
	case strings.HasPrefix(text, "/*"):
		return lengthThrough(text, 2, "*/")
	case c == '"' || c == '\'':
		return literalLength(text)
	case isLetter(c) || isDigit(c):
		return wordLength(text)
	case strings.HasPrefix(text, "<<<"):
		return 3
	}
	for _, pair := range [...]string{"::", "->", "==", "!=", "<=", "<<"} {
		if strings.HasPrefix(text, pair) {
			return 2
		}
	}
	return 1
}

// lineLength runs on over lines that end in a backslash.
func lineLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == '\n' && text[i-1] != '\\' {
			return i
		}
	}
	return len(text)
}

func lengthThrough(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

// literalLength takes a quote that its line does not close, as in "#error don't", for punctuation.
func literalLength(text string) int {
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return 1
}

func wordLength(text string) int {
	n := 1
	for n < len(text) && (isLetter(text[n]) || isDigit(text[n]) || isDigit(text[0]) && (text[n] == '.' || text[n] == '\'')) {
		n++
	}
	const longestDelimiter = 16
	if n <= len("u8R") && text[n-1] == 'R' && strings.HasPrefix(text[n:], `"`) {
		if delimiter, _, ok := strings.Cut(text[n+1:min(len(text), n+2+longestDelimiter)], "("); ok {
			return lengthThrough(text, n+1, ")"+delimiter+`"`)
		}
	}
	return n
}

// WithoutComments turns comments into spaces, so that offsets and lines stay true.
func WithoutComments(text string) string {
	code := []byte(text)
	for t := range Tokens(text) {
		if t.IsComment() {
			blankComment(code[t.Start:t.End()])
		}
	}
	return string(code)
}

// blankComment continues each of the comment's lines, since a macro goes on after a comment of several lines.
func blankComment(comment []byte) {
	for i, c := range comment {
		switch {
		case c != '\n':
			comment[i] = ' '
		case comment[i-1] != '\n':
			comment[i-1] = '\\'
		}
	}
}

// lex cuts code, which has no comments, into tokens.
func lex(code string) []Token {
	var tokens []Token
	for at := 0; at < len(code); {
		n := tokenLength(code[at:])
		if code[at] == '#' {
			n = lineLength(code[at:])
		}
		if code[at] > ' ' && code[at] != '\\' {
			tokens = append(tokens, Token{code[at : at+n], at})
		}
		at += n
	}
	return tokens
}

// pieces is lex for text inside a preprocessor line, where # is only punctuation.
func pieces(code string) (texts []string) {
	for t := range Tokens(code) {
		texts = append(texts, t.Text)
	}
	return texts
}

// Erase turns text into spaces, but for its line ends, so that offsets and lines stay true.
func Erase(text []byte) {
	for i, b := range text {
		if b != '\n' {
			text[i] = ' '
		}
	}
}

// Blank turns a span of text into spaces, but for its line ends and for preprocessor lines other than includes.
// code is the text without comments.
func Blank(text []byte, code string, span Span) {
	at := span.Start
	for _, t := range lex(code[span.Start:span.End]) {
		if t.Text[0] == '#' && !strings.HasPrefix(strings.TrimSpace(t.Text[1:]), "include") {
			Erase(text[at : span.Start+t.Start])
			at = span.Start + t.End()
		}
	}
	Erase(text[at:span.End])
}
