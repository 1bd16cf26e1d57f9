package cxx

import (
	"slices"
	"strings"
)

// Directive is one line for the preprocessor.
type Directive struct {
	Span
	// Name is "if", "define" or the like, and Tokens are those that follow it.
	Name   string
	Tokens []string
}

// Directives lists those of code, which has no comments.
func Directives(code string) (all []Directive) {
	for _, t := range lex(code) {
		if t.Text[0] != '#' {
			continue
		}
		if line := pieces(t.Text); len(line) > 1 {
			all = append(all, Directive{Span{t.Start, t.End()}, line[1], line[2:]})
		}
	}
	return all
}

// Macro is the first token: the macro that a #define, an #undef or an #ifdef is about.
func (d Directive) Macro() string {
	if len(d.Tokens) == 0 {
		return ""
	}
	return d.Tokens[0]
}

// Body is where the text of a #define lies in code. That of a function-like macro starts with its parameters.
func (d Directive) Body(code string) (body Span, isFunction bool) {
	at := d.Start
	for _, token := range []string{d.Name, d.Macro()} {
		at += strings.Index(code[at:d.End], token) + len(token)
	}
	return Span{at, d.End}, strings.HasPrefix(code[at:d.End], "(")
}

// Tested splits the names in a condition into those whose value it reads, and those that it only asks to be defined.
func (d Directive) Tested() (read, asked []string) {
	for i, token := range d.Tokens {
		switch before := strings.Join(d.Tokens[max(i-2, 0):i], " "); {
		case !isWord(token) || token == "defined":
		case strings.HasSuffix(d.Name, "def") || before == "defined (" || strings.HasSuffix(before, "defined"):
			asked = append(asked, token)
		default:
			read = append(read, token)
		}
	}
	return read, asked
}

// Conditional runs from an #if to its #endif.
type Conditional struct {
	Span
	// Lines are the #if, each #elif and #else, and the #endif. Inside are all the directives between the first and the last.
	Lines, Inside []Directive
}

// Conditionals lists those of code, which has no comments. One that is not closed is left out.
func Conditionals(code string) (all []Conditional) {
	directives := Directives(code)
	var open [][]int
	for i, d := range directives {
		switch top := len(open) - 1; {
		case slices.Contains([]string{"if", "ifdef", "ifndef"}, d.Name):
			open = append(open, []int{i})
		case top >= 0 && (d.Name == "else" || strings.HasPrefix(d.Name, "elif")):
			open[top] = append(open[top], i)
		case top >= 0 && d.Name == "endif":
			first := open[top][0]
			c := Conditional{Span: Span{directives[first].Start, d.End}, Inside: directives[first+1 : i]}
			for _, line := range append(open[top], i) {
				c.Lines = append(c.Lines, directives[line])
			}
			all, open = append(all, c), open[:top]
		}
	}
	return all
}

// Default returns the #define of "#ifndef X, #define X", by which a file guards itself or gives a macro a default.
func (c Conditional) Default() (Directive, bool) {
	first := c.Lines[0]
	_, asked := first.Tested()
	if len(asked) != 1 || first.Name != "ifndef" && first.Macro() != "!" || len(c.Inside) == 0 {
		return Directive{}, false
	}
	return c.Inside[0], c.Inside[0].Name == "define" && c.Inside[0].Macro() == asked[0]
}
