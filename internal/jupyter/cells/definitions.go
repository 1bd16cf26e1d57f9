package cells

import (
	"regexp"
	"slices"
	"strings"
)

// definition is one declaration outside any function or class.
type definition struct {
	// name is what code that needs it would say. It is empty where no one word does, as for an operator or an #include.
	name string
	// key is the same for two definitions that cannot stand together, and empty for one that may be repeated.
	key        string
	isKernel   bool
	start, end int
}

var macroPattern = regexp.MustCompile(`^#\s*define\s+(\w+)`)

// definitionsOf reads declarations, and those in namespaces, without knowing C++'s types. What it misreads is only ever kept.
func definitionsOf(tokens []token) (found []definition) {
	var scopes []string
	for len(tokens) > 0 {
		first, length := tokens[0], 1
		switch brace := scopeBrace(tokens); {
		case first.kind == preprocessor:
			d := definition{start: first.start, end: first.end()}
			if match := macroPattern.FindStringSubmatch(first.text); match != nil {
				d.name, d.key = match[1], match[1]
			}
			found = append(found, d)
		case brace > 0:
			scopes, length = append(scopes, ""), brace+1
			if first.text != "extern" {
				scopes[len(scopes)-1] = spell(tokens[1:brace]) + "::"
			}
		case first.text == "}":
			scopes = scopes[:max(len(scopes)-1, 0)]
		case first.kind != magic && first.text != ";":
			length = declarationLength(tokens)
			d := describe(tokens[:length])
			if d.key != "" {
				d.key = strings.Join(scopes, "") + d.key
			}
			found = append(found, d)
		}
		tokens = tokens[length:]
	}
	return found
}

// scopeBrace is the index of the brace of a namespace or an extern "C" block that starts here, or 0.
func scopeBrace(tokens []token) int {
	if tokens[0].text == "extern" && len(tokens) > 2 && tokens[2].text == "{" {
		return 2
	}
	if tokens[0].text == "namespace" {
		if at := indexOf(tokens, "{", ";"); at > 0 && tokens[at].text == "{" {
			return at
		}
	}
	return 0
}

func indexOf(tokens []token, texts ...string) int {
	return slices.IndexFunc(tokens, func(t token) bool { return slices.Contains(texts, t.text) })
}

func spell(tokens []token) string {
	var texts []string
	for _, t := range tokens {
		texts = append(texts, t.text)
	}
	return strings.Join(texts, " ")
}

// skip returns the index after the token at i or, if that opens a bracket, after the one that closes it.
func skip(tokens []token, i int) int {
	for depth := 0; i < len(tokens); {
		switch tokens[i].text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if i++; depth <= 0 {
			break
		}
	}
	return i
}

// skipAngles is skip for the arguments of a template.
func skipAngles(tokens []token, i int) int {
	for depth := 0; i < len(tokens); {
		switch tokens[i].text {
		case "<":
			depth++
		case ">":
			depth--
		}
		if i = skip(tokens, i); depth <= 0 {
			break
		}
	}
	return i
}

// declarationLength runs to a semicolon, or to the end of a function's body.
func declarationLength(tokens []token) int {
	for i := 0; i < len(tokens); i = skip(tokens, i) {
		if tokens[i].text == ";" {
			return i + 1
		}
		if tokens[i].text != "{" {
			continue
		}
		end := skip(tokens, i)
		if end < len(tokens) && tokens[end].text == ";" {
			return end + 1
		}
		if head := headOf(tokens[:i]); head.stop == "(" {
			return end
		}
	}
	return len(tokens)
}

// head is a declaration up to its name.
type head struct {
	// name is with its template arguments and qualifiers, and word is its first word.
	name, word string
	// stop is the token that ends the name, and rest starts with it.
	stop string
	rest []token
}

var attributes = []string{"__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__attribute__", "__align__", "__declspec", "alignas", "decltype"}

func headOf(tokens []token) (h head) {
	qualified := false
	for i := 0; i < len(tokens); {
		t, next := tokens[i], i+1
		switch {
		case slices.Contains(attributes, t.text):
			next = skip(tokens, next)
		case t.text == "[" && next < len(tokens) && tokens[next].text == "[":
			next = skip(tokens, i)
		case t.text == "operator":
			next += max(indexOf(tokens[next:], "("), 0)
			h.name, h.word = spell(tokens[i:next]), ""
		case t.text == "<":
			next = skipAngles(tokens, i)
			h.name += spell(tokens[i:next])
		case t.text == ":" && next < len(tokens) && tokens[next].text == ":":
			next, qualified = next+1, true
		case t.kind == word && qualified:
			h.name, qualified = h.name+"::"+t.text, false
		case t.kind == word:
			h.name, h.word = t.text, t.text
		case t.kind == punctuation && strings.ContainsAny(t.text, "([{=;:,"):
			h.stop, h.rest = t.text, tokens[i:]
			return h
		}
		i = next
	}
	return h
}

func describe(tokens []token) definition {
	h, last := headOf(tokens), tokens[len(tokens)-1]
	d := definition{name: h.word, key: h.name, start: tokens[0].start, end: last.end()}
	before, body := tokens[:len(tokens)-len(h.rest)], indexOf(h.rest, "{") >= 0
	switch {
	case h.stop == "(" && !body:
		d.key = ""
	case h.stop == "(" && indexOf(before, "__global__") >= 0:
		d.isKernel = true
	case h.stop == "(":
		d.key += "(" + parameterTypes(h.rest[1:skip(h.rest, 0)]) + ")"
	case h.stop == ";" && indexOf(before, "struct", "class", "using", "extern") >= 0:
		d.key = ""
	}
	if h.stop == "(" && !body || indexOf(before, "enum", "typedef", "namespace") >= 0 || h.stop != "(" && declaresSeveral(h.rest) {
		d.name = ""
	}
	return d
}

func declaresSeveral(tokens []token) bool {
	for i := 0; i < len(tokens); i = skip(tokens, i) {
		if tokens[i].text == "," {
			return true
		}
	}
	return false
}

var typeWords = []string{"char", "short", "int", "long", "float", "double", "unsigned", "signed"}

// parameterTypes drops the names and defaults of parameters, which end with their closing bracket.
func parameterTypes(tokens []token) string {
	var types []string
	for from, i := 0, 0; i < len(tokens); i = skip(tokens, i) {
		if tokens[i].text != "," && tokens[i].text != ")" {
			continue
		}
		parameter := slices.DeleteFunc(slices.Clone(tokens[from:i]), func(t token) bool { return t.text == "const" || t.text == "__restrict__" })
		if at := indexOf(parameter, "=", "["); at >= 0 {
			parameter = parameter[:at]
		}
		if n := len(parameter); n > 1 && parameter[n-1].kind == word && !slices.Contains(typeWords, parameter[n-1].text) {
			parameter = parameter[:n-1]
		}
		types, from = append(types, spell(parameter)), i+1
	}
	return strings.Join(types, ",")
}
