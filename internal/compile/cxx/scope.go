package cxx

import (
	"slices"
	"strings"
)

// Role is what an occurrence of a name does.
type Role uint8

// The roles. All but Use declare the name, and all after Constant hide an outer declaration of it.
const (
	Use      Role = iota
	Constant      // an enumerator, or what is const or constexpr and has an initialiser
	Variable
	Parameter // also what a for or an if declares
	TemplateParameter
)

// Occurrence is one place at which a name stands.
type Occurrence struct {
	Role Role
	At   int
	// Value is the initialiser of a declaration, without its = or its brackets. IsConstexpr says that it must be constant.
	Value       Span
	IsConstexpr bool
	// IsGlobal is true for a declaration outside all functions and classes.
	IsGlobal bool
}

// Occurrences lists the declarations of a name in code, which has no comments, and the uses that no variable or
// parameter hides. A macro that may expand to the name is a use. Preprocessor lines are passed over.
func Occurrences(code, name string, macros Macros) []Occurrence {
	f := &finder{splitter: newSplitter(code, macros), name: name, expands: map[string]bool{name: true}}
	f.walk(-1, len(f.tokens), 0, true, false)
	return f.found
}

type finder struct {
	*splitter
	name    string
	expands map[string]bool
	found   []Occurrence
}

// walk reads the tokens inside the bracket at open. It reports whether they declare something that hides the name.
func (f *finder) walk(open, end, depth int, isGlobal, isHidden bool) (hides bool) {
	// What a head declares, as in f(int n) or template <int n>, is hidden only to the end of its statement.
	statement, inHead := open+1, false
	for i := open + 1; i < min(end, len(f.tokens)); i++ {
		switch text := f.text(i); {
		case text == ";":
			statement, inHead = i+1, inHead && f.text(open) == "("
		case (nesting(text) > 0 || text == "<" && f.text(i-1) == "template") && depth < 4*maxDepth:
			block, _ := f.block(statement)
			inner := f.walk(i, f.closers[i], depth+1, isGlobal && block == i, isHidden || hides || inHead)
			inHead = inHead || inner && text != "{"
			if i = f.closers[i]; text == "{" && f.text(i+1) != "," {
				statement, inHead = i+1, false
			}
		case f.text(i-1) == "." || f.text(i-1) == "->":
		case text == f.name && f.isDeclarator(i, open):
			declaration := f.declarator(i, statement, open, end)
			declaration.IsGlobal = isGlobal || declaration.IsConstexpr && f.isEnumBody(open) && depth == 1
			f.found, hides = append(f.found, declaration), hides || declaration.Role != Constant
		case text == f.name && f.text(i+1) == "(": // A function or a macro of that name.
		case f.mayExpand(text) && (f.text(i-1) == "::" || !isHidden && !hides && !inHead):
			f.found = append(f.found, Occurrence{At: f.tokens[i].Start})
		}
	}
	return hides
}

func (f *finder) mayExpand(text string) bool {
	expands, known := f.expands[text]
	if !known && f.macros[text] != nil {
		expands = f.macros.Mentions(text)[f.name]
		f.expands[text] = expands
	}
	return expands
}

var beforeOperand = strings.Fields("return case else do goto sizeof throw and or not xor")

func (f *finder) isDeclarator(at, open int) bool {
	switch before := f.text(at - 1); {
	case isWord(before):
		return !slices.Contains(beforeOperand, before)
	case f.isEnumBody(open):
		return before == "{" || before == ","
	case before == "*" || before == "&":
		return isReserved(f.text(at-2)) || f.text(at+1) == "="
	case before == "," || before == ">":
		return f.text(at+1) == "=" || f.text(at+1) == "{"
	}
	return false
}

func (f *finder) isEnumBody(open int) bool {
	at := open - 1
	for f.text(at) != "enum" && (isWord(f.text(at)) || f.text(at) == ":" || f.text(at) == "::") {
		at--
	}
	return f.text(open) == "{" && f.text(at) == "enum"
}

func (f *finder) declarator(at, statement, open, end int) Occurrence {
	o := Occurrence{Role: Variable, At: f.tokens[at].Start, Value: f.initialiser(at+1, min(end, len(f.tokens)))}
	says := func(word string) bool {
		return slices.ContainsFunc(f.tokens[statement:at], func(t Token) bool { return t.Text == word })
	}
	o.IsConstexpr = says("constexpr") || f.isEnumBody(open)
	switch {
	case f.text(open) == "<":
		o.Role = TemplateParameter
	case f.text(open) == "(":
		o.Role = Parameter
	case o.Value != Span{} && (o.IsConstexpr || says("const")) && f.text(at-1) != "*":
		o.Role = Constant
	}
	return o
}

func (f *finder) initialiser(at, end int) Span {
	last := at
	switch text := f.text(at); {
	case text == "=":
		for last+1 < end && f.text(last+1) != "," && f.text(last+1) != ";" {
			last = f.closers[last+1]
		}
	case text == "{" || text == "(" && (f.text(f.closers[at]+1) == ";" || f.text(f.closers[at]+1) == ","):
		last = f.closers[at] - 1
	}
	if last <= at || last >= end {
		return Span{}
	}
	return f.span(at+1, last)
}
