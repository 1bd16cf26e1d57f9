package ptx

import (
	"fmt"
	"strings"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	word                // a name or a mnemonic, with the dots inside it
	directive           // one dotted name, such as .reg
	number
	quoted
	punctuation
)

type token struct {
	kind tokenKind
	text string
	line int
}

func (t token) String() string {
	if t.kind == endOfText {
		return "the end of the file"
	}
	return fmt.Sprintf("%.40q", t.text)
}

// SyntaxError says where PTX text cannot be read.
type SyntaxError struct {
	File    string
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// lexer holds one token of lookahead. Its methods panic with a *SyntaxError, which Parse recovers.
type lexer struct {
	name, text string
	at, line   int
	tok        token
	// consumed is the offset just after the token before tok.
	consumed int
}

func (l *lexer) fail(format string, args ...any) { l.failAt(l.tok.line, format, args...) }

func (l *lexer) failAt(line int, format string, args ...any) {
	panic(&SyntaxError{File: l.name, Line: line, Message: fmt.Sprintf(format, args...)})
}

// next returns the current token and reads the one after it.
func (l *lexer) next() token {
	current := l.tok
	l.consumed = l.at
	l.skipBlanks()
	start := l.at
	kind := l.scan()
	l.tok = token{kind, l.text[start:l.at], l.line}
	return current
}

func (l *lexer) accept(text string) bool {
	if l.tok.text != text {
		return false
	}
	l.next()
	return true
}

func (l *lexer) expect(text string) {
	if !l.accept(text) {
		l.fail("expected %q, found %v", text, l.tok)
	}
}

func (l *lexer) take(kind tokenKind, what string) string {
	if l.tok.kind != kind {
		l.fail("expected %s, found %v", what, l.tok)
	}
	return l.next().text
}

// restOfLine is the text between the last consumed token and the end of its line.
func (l *lexer) restOfLine() string {
	rest, _, _ := strings.Cut(l.text[l.consumed:l.at], "\n")
	return rest
}

func (l *lexer) skipBlanks() {
	for l.at < len(l.text) {
		rest := l.text[l.at:]
		switch {
		case rest[0] == '\n':
			l.line++
			l.at++
		case rest[0] <= ' ':
			l.at++
		case strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			l.at += len(comment)
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				l.failAt(l.line, "a comment is never closed")
			}
			l.line += strings.Count(comment, "\n")
			l.at += len(comment) + 4
		default:
			return
		}
	}
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isNameByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$'
}

func (l *lexer) peek(ahead int) byte {
	if l.at+ahead < len(l.text) {
		return l.text[l.at+ahead]
	}
	return 0
}

func (l *lexer) skipName() {
	for l.at++; isNameByte(l.peek(0)); {
		l.at++
	}
}

func (l *lexer) scan() tokenKind {
	switch c := l.peek(0); {
	case l.at == len(l.text):
		return endOfText
	case isDigit(c):
		l.scanNumber()
		return number
	case c == '.':
		l.skipName()
		return directive
	case isNameByte(c) || c == '%' && isNameByte(l.peek(1)):
		l.scanWord()
		return word
	case c == '"':
		l.scanQuoted()
		return quoted
	case (c == '<' || c == '>') && l.peek(1) == c:
		l.at++
	}
	l.at++
	return punctuation
}

func (l *lexer) scanWord() {
	for l.skipName(); ; l.skipName() {
		switch {
		case l.peek(0) == ':' && l.peek(1) == ':':
			l.at++
		case l.peek(0) != '.' || !isNameByte(l.peek(1)):
			return
		}
	}
}

func (l *lexer) scanNumber() {
	decimal := l.peek(0) != '0' || !strings.ContainsRune("xfd", rune(l.peek(1)|0x20))
	for l.skipName(); ; l.skipName() {
		exponentSign := decimal && l.peek(-1)|0x20 == 'e' && (l.peek(0) == '+' || l.peek(0) == '-')
		if l.peek(0) != '.' && !exponentSign {
			return
		}
	}
}

func (l *lexer) scanQuoted() {
	for l.at++; l.peek(0) != '"'; l.at++ {
		if l.peek(0) == '\\' && l.peek(1) != '\n' {
			l.at++
		}
		if l.at >= len(l.text) || l.peek(0) == '\n' {
			l.failAt(l.line, "a string is never closed")
		}
	}
	l.at++
}
