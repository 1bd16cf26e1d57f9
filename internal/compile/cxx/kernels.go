package cxx

import (
	"slices"
	"strings"
)

// Kernels lists the __global__ functions that code defines outside macros. It must have no comments.
func Kernels(code string, macros Macros) []Kernel {
	var kernels []Kernel
	for _, d := range Split(code, macros) {
		if d.Kind != Function || d.Body == (Span{}) || d.Names == nil || !macros.Mentions(code[d.Start:d.Body.Start])["__global__"] {
			continue
		}
		kernels = append(kernels, Kernel{
			Name:     strings.Join(append(namedScopes(d.scope), d.Names[0]), "::"),
			Template: parameters(code, d.template), Params: parameters(code, d.Arguments),
			Line: 1 + strings.Count(code[:d.Start], "\n"), Head: code[d.Start:d.Body.Start], Body: code[d.Body.Start:d.Body.End],
		})
	}
	return kernels
}

// parameters reads a list in brackets.
func parameters(code string, list Span) []Param {
	if list.End-list.Start < 2 {
		return nil
	}
	var params []Param
	for _, item := range SplitList(code[list.Start+1 : list.End-1]) {
		if item != "void" {
			params = append(params, parameter(item))
		}
	}
	return params
}

var typeWords = []string{"typename", "class", "__restrict__", "__restrict", "size_t"}

func parameter(text string) Param {
	var p Param
	s := newSplitter(text, nil)
	name := -1
	for i := 0; i < len(s.tokens); i = s.closers[i] + 1 {
		switch word := s.text(i); {
		case word == "=":
			text, p.Default = text[:s.tokens[i].Start], strings.TrimSpace(text[s.tokens[i].End():])
			i = len(s.tokens) - 1
		case isWord(word) && i > 0 && s.text(i-1) != "::" && !isReserved(word) && !slices.Contains(typeWords, word):
			name = i
		case word != "[":
			name = -1
		}
	}
	if name >= 0 {
		p.Name, text = s.text(name), text[:s.tokens[name].Start]+text[s.tokens[name].End():]
	}
	p.Type = strings.ReplaceAll(strings.Join(strings.Fields(text), " "), " *", "*")
	return p
}

// SplitList cuts code at the commas outside brackets, and gives each item single spaces.
func SplitList(code string) []string {
	var items []string
	s, first := newSplitter(code, nil), 0
	for i := 0; first < len(s.tokens); {
		if i < len(s.tokens) && s.text(i) != "," {
			i = s.closers[i] + 1
			continue
		}
		if i > first {
			item := s.span(first, i-1)
			items = append(items, strings.Join(strings.Fields(strings.ReplaceAll(code[item.Start:item.End], "\\\n", "")), " "))
		}
		i++
		first = i
	}
	return items
}
