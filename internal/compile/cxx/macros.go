package cxx

import "slices"

// Macros has the body of every definition of each macro, in whichever branch of an #if it stands.
type Macros map[string][][]string

// Read adds the macros that code defines. It must have no comments.
func (m Macros) Read(code string) {
	for _, d := range Directives(code) {
		if d.Name != "define" || len(d.Tokens) == 0 {
			continue
		}
		body := d.Tokens[1:]
		if _, isFunction := d.Body(code); isFunction {
			// A parameter is not the thing of the same name outside the macro.
			parameters := body[:slices.Index(body, ")")+1]
			body = slices.DeleteFunc(slices.Clone(body[len(parameters):]), func(text string) bool {
				return isWord(text) && slices.Contains(parameters, text)
			})
		}
		m[d.Macro()] = append(m[d.Macro()], body)
	}
}

// Mentions returns the set of tokens in code and in all macros that it may expand.
func (m Macros) Mentions(code string) map[string]bool {
	seen := map[string]bool{}
	for pending := pieces(code); len(pending) > 0; {
		text := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !seen[text] {
			seen[text] = true
			pending = append(pending, slices.Concat(m[text]...)...)
		}
	}
	return seen
}

// standsAlone reports whether a macro expands to whole declarations, and so needs no semicolon.
func (m Macros) standsAlone(name string, seen map[string]bool) bool {
	if seen[name] {
		return false
	}
	seen[name] = true
	return slices.ContainsFunc(m[name], func(body []string) bool {
		last := lastCallee(body)
		return last == ";" || last == "}" || last == "{" || m.standsAlone(last, seen)
	})
}

// lastCallee is the last token of a body, or the one before the parentheses that end it.
func lastCallee(body []string) string {
	depth := 0
	for _, text := range slices.Backward(body) {
		switch {
		case text == ")":
			depth++
		case text == "(":
			depth--
		case depth == 0:
			return text
		}
	}
	return ""
}

// branch is an open #if.
type branch struct {
	// depth is that of the brackets at the #if.
	depth int
	// start counts the tokens that were kept before the branch.
	start int
	// outside is true if the #if itself is skipped.
	outside bool
}

// withoutDirectives drops preprocessor lines, what is under #if 0, and the later branches of an #if
// whose first one leaves a bracket open or closes one, as they would count that bracket again.
// Where each branch closes a brace, as that of a namespace, all are kept, and only the last closes it.
func withoutDirectives(tokens []Token) []Token {
	var kept []Token
	var open []branch
	depth, skipped := 0, false
	for _, t := range tokens {
		if t.Text[0] != '#' {
			if !skipped {
				kept, depth = append(kept, t), depth+nesting(t.Text)
			}
			continue
		}
		line, top := append(pieces(t.Text), ""), len(open)-1
		switch {
		case line[1] == "if" || line[1] == "ifdef" || line[1] == "ifndef":
			open = append(open, branch{depth: depth, start: len(kept), outside: skipped})
			skipped = skipped || line[1] == "if" && len(line) == 4 && line[2] == "0"
		case top >= 0 && (line[1] == "else" || line[1] == "elif"):
			if depth < open[top].depth {
				inside := withoutLoneBraces(kept[open[top].start:])
				depth += len(kept) - open[top].start - len(inside)
				kept = append(kept[:open[top].start], inside...)
			}
			skipped = open[top].outside || depth != open[top].depth
		case top >= 0 && line[1] == "endif":
			skipped, open = open[top].outside, open[:top]
		}
	}
	return kept
}

// withoutLoneBraces drops each } that closes nothing among the tokens.
func withoutLoneBraces(tokens []Token) (kept []Token) {
	depth := 0
	for _, t := range tokens {
		if depth > 0 || t.Text != "}" {
			kept, depth = append(kept, t), depth+nesting(t.Text)
		}
	}
	return kept
}

func nesting(text string) int {
	switch text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}
