// Package cxx reads CUDA C++ without compiling or preprocessing it, as far as is needed to tell declarations apart.
//
// lexer.go makes tokens, split.go groups them into declarations, and kernels.go reads those of kernels.
// scope.go follows one name through scopes, and directive.go and macros.go read the preprocessor's lines.
// Nothing here fails: what is not understood is a declaration without names, and is left to the compiler.
package cxx

import "strings"

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Normalise removes what editors differ in: a byte-order mark, and the kind of line ending.
func Normalise(text string) string { return lineEndings.Replace(strings.TrimPrefix(text, "\uFEFF")) }

// token is a word, a number, a literal, a piece of punctuation or a whole preprocessor line.
type token struct {
	text  string
	start int
}

func (t token) end() int { return t.start + len(t.text) }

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
	for at := 0; at < len(text); {
		n := tokenLength(text[at:])
		if text[at] == '/' && n > 1 {
			blankComment(code[at : at+n])
		}
		at += n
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
func lex(code string) []token {
	var tokens []token
	for at := 0; at < len(code); {
		n := tokenLength(code[at:])
		if code[at] == '#' {
			n = lineLength(code[at:])
		}
		if code[at] > ' ' && code[at] != '\\' {
			tokens = append(tokens, token{code[at : at+n], at})
		}
		at += n
	}
	return tokens
}

// pieces is lex for text inside a preprocessor line, where # is only punctuation.
func pieces(code string) []string {
	var texts []string
	for at := 0; at < len(code); {
		n := tokenLength(code[at:])
		if code[at] > ' ' && code[at] != '\\' {
			texts = append(texts, code[at:at+n])
		}
		at += n
	}
	return texts
}

// Blank turns a span of text into spaces, but for its line ends and for preprocessor lines other than includes.
// code is the text without comments.
func Blank(text []byte, code string, span Span) {
	at := span.Start
	blankTo := func(end int) {
		for ; at < end; at++ {
			if text[at] != '\n' {
				text[at] = ' '
			}
		}
	}
	for _, t := range lex(code[span.Start:span.End]) {
		if t.text[0] == '#' && !strings.HasPrefix(strings.TrimSpace(t.text[1:]), "include") {
			blankTo(span.Start + t.start)
			at = span.Start + t.end()
		}
	}
	blankTo(span.End)
}
