package cxx

import "slices"

// reading is the state of the scan of one declaration.
type reading struct {
	*splitter
	d *Declaration
	// name is the latest word that could be what is declared, and nameAt its token.
	name   string
	nameAt int
	// classKey is struct, class, union or enum, until its braces are passed.
	classKey string
	// colon is the token that starts a list of bases or of initialisers, or 0.
	colon                             int
	inValue, inLambda, inReturn       bool
	isOperator, isNameless, isAliased bool
}

// declaration fills in d, which starts at a token, and returns its last one.
func (s *splitter) declaration(d *Declaration, at, end int) int {
	r := &reading{splitter: s, d: d}
	r.isNameless = s.text(at) == "using" && s.text(at+1) == "namespace"
	r.isAliased = s.text(at) == "typedef" || s.text(at) == "using"
	for ; at < end; at = s.closers[at] + 1 {
		if r.step(at) && s.closers[at] < end {
			r.finish()
			return s.closers[at]
		}
	}
	*d = Declaration{Kind: Unfinished, scope: d.scope}
	return end - 1
}

// step takes a token, with all up to its partner if it is a bracket, and reports whether the declaration ends there.
func (r *reading) step(at int) bool {
	switch text := r.text(at); {
	case text == ";":
		r.declare()
		return true
	case text == "{":
		return r.braces(at)
	case r.inValue:
		r.inValue, r.inLambda = text != ",", r.inLambda || text == "["
	case r.colon > 0 || r.inReturn:
	case text == "operator":
		r.isOperator, r.isNameless = true, true
	case text == "(":
		r.parentheses(at)
	case r.isOperator:
	case text == "=" || text == "," || text == "[" && r.text(at+1) != "[":
		r.declare()
		r.inValue = text == "="
	case text == ":":
		r.colon = at
	case text == "->":
		r.inReturn = true
	case text == "<" && r.text(at-1) == "template":
		r.d.template = r.span(at, r.closers[at])
	case text == "struct" || text == "class" || text == "union" || text == "enum":
		r.isNameless = r.isNameless || text == "enum"
		r.classKey, r.name = text, ""
	case isWord(text) && !isReserved(text):
		r.name, r.nameAt = text, at
	}
	return false
}

func (r *reading) declare() {
	if r.name != "" && r.d.Kind != Function {
		r.d.Names = append(r.d.Names, r.name)
	}
	r.name = ""
}

// parentheses takes the last pair after a name for the parameters, since earlier ones are macros for attributes.
func (r *reading) parentheses(at int) {
	closer := r.closers[at]
	followsName := r.name != "" && (r.nameAt == at-1 || r.closers[r.nameAt+1] == at-1 && r.text(at-1) == ">")
	switch {
	case r.isOperator && r.text(at-1) == "operator":
	case r.text(at+1) == "*" && isWord(r.text(at+2)) && closer == at+3: // a pointer to a function
		r.d.Names, r.name = append(r.d.Names, r.text(at+2)), ""
	case followsName && r.classKey != "" && r.text(r.nameAt-1) == r.classKey:
		r.name = ""
	case r.isOperator || followsName && !r.isAliased:
		r.d.Kind, r.d.Arguments, r.d.Names = Function, r.span(at, closer), []string{r.name}
		r.d.Qualified = !r.isOperator && r.text(r.nameAt-1) == "::"
		r.isOperator, r.classKey = false, ""
	}
}

func (r *reading) braces(at int) (ends bool) {
	before, closer, start := r.text(at-1), r.closers[at], at
	if r.colon > 0 {
		start = r.colon
	}
	switch {
	case r.inValue && (before != ")" || r.inLambda):
	case r.classKey != "" && !r.inValue:
		r.class(at, start)
	case r.d.Kind == Function && r.colon > 0 && before != ")" && before != "}" && before != ".": // a member's initialiser
	case r.d.Kind == Function || before == ")":
		r.isNameless = r.isNameless || r.d.Kind != Function
		r.d.Kind, r.d.Body = Function, r.span(start, closer)
		return true
	}
	return false
}

func (r *reading) class(brace, start int) {
	if !r.isNameless && len(r.d.scope) < maxDepth {
		r.d.Kind = Class
		r.d.Members = r.scope(brace+1, r.closers[brace], append(slices.Clip(r.d.scope), r.name), true)
	}
	if r.name != "" {
		r.d.Body = r.span(start, r.closers[brace])
		if r.text(r.nameAt+1) == "<" {
			r.d.Arguments = r.span(r.nameAt+1, r.closers[r.nameAt+1])
		}
	}
	r.declare()
	r.classKey, r.colon = "", 0
}

func (r *reading) finish() {
	if r.isNameless || slices.ContainsFunc(r.d.Names, func(name string) bool { return r.macros[name] != nil }) {
		r.d.Names = nil
	}
}
