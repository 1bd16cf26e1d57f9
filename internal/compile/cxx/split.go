package cxx

import (
	"slices"
	"strings"
)

// Kind is the form of a declaration.
type Kind uint8

// The kinds of declaration.
const (
	Other Kind = iota // a variable, an alias, an enum, an assertion
	Function
	Class
	MacroCall
	Unfinished // runs to the end of the text, for want of a bracket or a semicolon
)

// Span is a range of bytes.
type Span struct{ Start, End int }

// Declaration is one declaration in a namespace or a class.
type Declaration struct {
	Span
	Kind Kind
	// Names are those that it declares. There are none if any is in doubt, or if it is used without a name.
	Names []string
	// Body is what only a definition has: from a function's initialisers or a class's bases to the closing brace.
	Body Span
	// Arguments are a function's parameters, a macro's arguments, or those for which a class is specialised.
	Arguments Span
	// Qualified is true for a function that is defined outside its class or namespace.
	Qualified bool
	Members   []*Declaration

	scope    []string
	template Span
}

// maxDepth bounds the nesting of namespaces and classes. Deeper ones are not split.
const maxDepth = 64

type splitter struct {
	tokens []Token
	macros Macros
	// closers has, for each opening bracket, the index of its partner, or else the number of tokens.
	closers []int
}

// Split lists the declarations of code, which has no comments. It looks into namespaces and extern "C" blocks.
func Split(code string, macros Macros) []*Declaration {
	s := newSplitter(code, macros)
	return s.scope(0, len(s.tokens), nil, false)
}

func newSplitter(code string, macros Macros) *splitter {
	s := &splitter{tokens: withoutDirectives(lex(code)), macros: macros}
	s.closers = make([]int, len(s.tokens))
	var open []int
	for i, t := range s.tokens {
		switch s.closers[i] = i; {
		case nesting(t.Text) > 0:
			s.closers[i], open = len(s.tokens), append(open, i)
		case nesting(t.Text) < 0 && len(open) > 0:
			s.closers[open[len(open)-1]], open = i, open[:len(open)-1]
		}
	}
	s.pairAngles()
	return s
}

// pairAngles gives a partner to each < after a name that a > follows within the same brackets and statement.
func (s *splitter) pairAngles() {
	levels := [][]int{nil}
	for i, t := range s.tokens {
		open := &levels[len(levels)-1]
		switch before := s.text(i - 1); {
		case t.Text == "<" && isWord(before) && before != "operator":
			*open = append(*open, i)
		case t.Text == ">" && len(*open) > 0 && before != "operator":
			s.closers[(*open)[len(*open)-1]], *open = i, (*open)[:len(*open)-1]
		case t.Text == ";":
			*open = nil
		case nesting(t.Text) > 0:
			if t.Text == "{" && before == ")" {
				*open = nil
			}
			levels = append(levels, nil)
		case nesting(t.Text) < 0 && len(levels) > 1:
			levels = levels[:len(levels)-1]
		}
	}
}

func (s *splitter) text(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].Text
}

// span covers the tokens from first to last.
func (s *splitter) span(first, last int) Span {
	return Span{s.tokens[first].Start, s.tokens[min(last, len(s.tokens)-1)].End()}
}

func (s *splitter) scope(at, end int, names []string, inClass bool) []*Declaration {
	var found []*Declaration
	for end = min(end, len(s.tokens)); at < end; {
		text := s.text(at)
		if text == ";" || nesting(text) < 0 {
			at++
		} else if inClass && s.text(at+1) == ":" && slices.Contains([]string{"public", "protected", "private"}, text) {
			at += 2
		} else if brace, name := s.block(at); brace > 0 && len(names) < maxDepth {
			found = append(found, s.scope(brace+1, s.closers[brace], append(slices.Clip(names), name), false)...)
			at = s.closers[brace] + 1
		} else {
			d := &Declaration{scope: names}
			last := s.macroCall(d, at, inClass)
			if last < 0 {
				last = s.declaration(d, at, end)
			}
			d.Span = s.span(at, last)
			found, at = append(found, d), last+1
		}
	}
	return found
}

// block returns the opening brace and the name of the namespace or the extern "C" block that starts here, or 0.
func (s *splitter) block(at int) (brace int, name string) {
	if s.text(at) == "extern" && strings.HasPrefix(s.text(at+1), `"`) && s.text(at+2) == "{" {
		return at + 2, ""
	}
	if s.text(at) == "inline" {
		at++
	}
	if s.text(at) != "namespace" {
		return 0, ""
	}
	for at++; isWord(s.text(at)) || s.text(at) == "::"; at++ {
		name += s.text(at)
	}
	if s.text(at) != "{" {
		return 0, ""
	}
	return at, name
}

// macroCall returns the last token of a macro that stands for whole declarations, or -1.
func (s *splitter) macroCall(d *Declaration, at int, inClass bool) int {
	name, last := s.text(at), at
	if !isWord(name) || isReserved(name) {
		return -1
	}
	if s.text(at+1) == "(" {
		last = s.closers[at+1]
	}
	_, known := s.macros[name]
	switch next := s.text(last + 1); {
	case last == len(s.tokens):
		return -1
	case s.macros.standsAlone(name, map[string]bool{}):
	case last == at || known && next != ";" || !known && (inClass || next == "(" && name != "_Pragma"):
		return -1
	case next == "{" && s.closers[last+1] < len(s.tokens):
		d.Body = s.span(last+1, s.closers[last+1])
	}
	d.Kind = MacroCall
	if last > at {
		d.Arguments = s.span(at+1, last)
	}
	switch {
	case d.Body != Span{}:
		return s.closers[last+1]
	case s.text(last+1) == ";":
		return last + 1
	}
	return last
}

var reserved = strings.Fields(`alignas __align__ __attribute__ __declspec __launch_bounds__ __maxnreg__ __cluster_dims__
	__builtin_align__ decltype __typeof__ noexcept throw requires explicit asm __asm__ static_assert sizeof
	void bool char short int long float double unsigned signed auto const volatile template final override`)

var otherKeywords = strings.Fields(`if else for while do switch case default break continue return goto true false nullptr this new delete
	struct class union enum typedef typename using namespace static extern inline constexpr operator public private`)

// IsKeyword reports whether a word is the language's own, and so no name of the user's.
func IsKeyword(word string) bool { return isReserved(word) || slices.Contains(otherKeywords, word) }

// isReserved reports whether a word names nothing, even before parentheses.
func isReserved(word string) bool { return slices.Contains(reserved, word) }
