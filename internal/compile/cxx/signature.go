package cxx

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Kernel is the signature of a __global__ function.
type Kernel struct {
	// Name has its namespaces, but for unnamed ones. From Demangle it also has the template's arguments.
	Name             string
	Template, Params []Param
	// Line is that of the start of the definition, or 0 from Demangle.
	Line int
	// Head and Body are the text of the definition before its opening brace and from it on.
	Head, Body string
}

// Param is a parameter of a function or of a template. Its Name and Default may be empty.
type Param struct{ Type, Name, Default string }

// The compiler makes up these scopes for what is private to a file.
var privateScope = regexp.MustCompile(`\(anonymous namespace\)::|\b_INTERNAL_\w+::`)

var (
	floatType   = regexp.MustCompile(`^(?:const )?(?:float|double)(?: const)?$`)
	integerType = regexp.MustCompile(`^(?:(?:const|unsigned|signed|long|short|int|char|bool|uint|(?:std::)?(?:s?size|ptrdiff|u?int\d+|index)_t) ?)+$`)
)

// IsPointer reports whether the type is written as a pointer or an array.
func (p Param) IsPointer() bool { return strings.ContainsAny(p.Type, "*[") }

// IsFloat reports whether the type is float or double.
func (p Param) IsFloat() bool { return floatType.MatchString(p.Type) }

// IsInteger reports whether the type is a built-in or standard integer.
func (p Param) IsInteger() bool { return integerType.MatchString(p.Type) }

// Readable is a symbol as C++ writes it, with the types of its parameters.
func Readable(symbol string) string {
	kernel, ok := Demangle(symbol)
	if !ok {
		return privateScope.ReplaceAllString(demangle.Filter(symbol), "")
	}
	types := make([]string, len(kernel.Params))
	for i, p := range kernel.Params {
		types[i] = p.Type
	}
	return kernel.Name + "(" + strings.Join(types, ", ") + ")"
}

// Demangle recovers a kernel's name and the types of its parameters from its symbol, unless that is a plain C name.
func Demangle(symbol string) (Kernel, bool) {
	tree, err := demangle.ToAST(withoutDependentScopes(symbol))
	if err != nil {
		return Kernel{}, false
	}
	typed, ok := tree.(*demangle.Typed)
	if !ok {
		return Kernel{}, false
	}
	function, ok := typed.Type.(*demangle.FunctionType)
	if !ok {
		return Kernel{}, false
	}
	text := func(part demangle.AST) string { return privateScope.ReplaceAllString(demangle.ASTToString(part), "") }
	kernel := Kernel{Name: text(typed.Name)}
	for _, arg := range function.Args {
		kernel.Params = append(kernel.Params, Param{Type: text(arg)})
	}
	return kernel, true
}

var (
	dependentScope = regexp.MustCompile(`sr\d`)
	scopeEnd       = regexp.MustCompile(`EE\d`)
)

// withoutDependentScopes turns each Trait<T>::value in a symbol into Trait<T>.value. The demangler counts Trait as
// something that the symbol may refer back to, which NVRTC does not, and so gives all later parameters wrong types.
func withoutDependentScopes(symbol string) string {
	const mostScopes, mostBytes = 4, 2048
	if len(symbol) > mostBytes {
		return symbol
	}
scopes:
	for _, start := range slices.Backward(dependentScope.FindAllStringIndex(symbol, -1)) {
		before, rest := symbol[:start[0]], symbol[start[0]+len("sr"):]
		for _, end := range scopeEnd.FindAllStringIndex(rest, -1) {
			for depth := 1; depth <= mostScopes; depth++ {
				changed := before + strings.Repeat("dt", depth) + rest[:end[0]] + rest[end[0]+1:]
				if _, err := demangle.ToAST(changed); err == nil {
					symbol = changed
					continue scopes
				}
			}
		}
	}
	return symbol
}
