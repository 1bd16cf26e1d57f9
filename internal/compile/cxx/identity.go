package cxx

import (
	"slices"
	"strings"
)

// Identity is the same for two declarations in code that cannot stand together, and empty for one that may be repeated.
// Owner is the word by which other code would ask for the declaration, or empty where no one word does.
func (d *Declaration) Identity(code string) (identity, owner string) {
	words := pieces(code[d.Start:d.End])
	switch {
	case d.Kind == Function && d.Body != Span{}:
		name := functionName(pieces(code[d.Start:d.Arguments.Start]))
		if identity = strings.Join(name, ""); len(name) > 0 && d.Names != nil {
			owner = name[0]
		}
		// A kernel is asked for by its name alone, so it has no overloads.
		if !slices.Contains(words, "__global__") {
			identity += "(" + parameterTypes(code, d.Arguments) + ")"
		}
	case d.Kind == Function || d.Kind == Other && len(words) < 3:
	case slices.Contains(words[:min(2, len(words))], "enum"):
		identity = "enum " + firstName(words)
	case d.Names == nil || d.Kind == Other && slices.Contains([]string{"struct", "class", "extern", "using"}, words[0]) && !slices.Contains(words, "="):
	default:
		if identity = d.Names[0] + strings.Join(pieces(code[d.Arguments.Start:d.Arguments.End]), ""); len(d.Names) == 1 {
			owner = d.Names[0]
		}
	}
	if identity != "" {
		identity = strings.Join(append(namedScopes(d.scope), identity), "::")
	}
	return identity, owner
}

func namedScopes(scopes []string) []string {
	return slices.DeleteFunc(slices.Clone(scopes), func(name string) bool { return name == "" })
}

func firstName(words []string) string {
	for _, word := range words {
		if isWord(word) && !isReserved(word) && !slices.Contains([]string{"typedef", "enum", "class", "struct"}, word) {
			return word
		}
	}
	return ""
}

// functionName takes from what stands before a function's parameters its name, with its class and template arguments.
func functionName(head []string) []string {
	if at := slices.Index(head, "operator"); at >= 0 {
		return head[at:]
	}
	depth := 0
	for at, word := range slices.Backward(head) {
		switch {
		case word == ">":
			depth++
		case word == "<":
			depth--
		case depth == 0 && isWord(word) && (at == 0 || head[at-1] != "::"):
			return head[at:]
		}
	}
	return nil
}

func parameterTypes(code string, list Span) string {
	var types []string
	for _, p := range parameters(code, list) {
		words := slices.DeleteFunc(pieces(p.Type), func(word string) bool { return word == "const" || strings.HasPrefix(word, "__restrict") })
		types = append(types, strings.Join(words, " "))
	}
	return strings.Join(types, ",")
}
