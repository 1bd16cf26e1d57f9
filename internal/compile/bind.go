package compile

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// ownTMacro turns the alias T off, for a file that turns out to declare its own.
const ownTMacro = "KSPEC_OWN_T"

var (
	conditionPattern = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*(?:el)?if(?:n?def)?\b((?:\\\n|.)*)`)
	ownTPattern      = regexp.MustCompile(`error: .*"T".*(?:already been|redeclaration|previous)|error: .*(?:redeclaration of|incompatible with).*\bT\b`)
)

// binding gives a name its value. As a C++ declaration it leaves template parameters of the same name alone,
// so it is a macro only where the preprocessor tests it.
type binding struct {
	value, declaration string
	isMacro            bool
	// isAgreed is true if the source computes a constant of this name, which must then have the same value.
	isAgreed bool
}

type bindings map[string]binding

// bind chooses how to declare T and the constants for code, which has no comments.
func bind(request Request, defined defines, code string) (bindings, error) {
	given, tested := bindings{}, testedNames(code)
	for name, value := range request.Constants {
		if identifierPattern.FindString(name) != name || name == "" {
			return nil, fmt.Errorf("the constant %q is not a C identifier", name)
		}
		if _, isDefined := defined[name]; isDefined {
			return nil, fmt.Errorf("%s is both a constant and given with -D; to change the constant, use --set %[1]s=VALUE", name)
		}
		b := binding{value: literal(value), isMacro: tested[name]}
		if !slices.ContainsFunc(cxx.Occurrences(code, name, nil), isGlobalConstant) {
			b.declaration = fmt.Sprintf("constexpr auto %s = %s;", name, b.value)
		}
		given[name] = b
	}
	_, isConstant := given["T"]
	if _, isDefined := defined["T"]; request.Element != "" && !isConstant && !isDefined {
		given["T"] = binding{
			value: request.Element, isMacro: tested["T"],
			declaration: fmt.Sprintf("#ifndef %s\nusing T = %s;\n#endif", ownTMacro, request.Element),
		}
	}
	return given, nil
}

func literal(value int64) string {
	switch {
	case value == math.MinInt64:
		return "(-9223372036854775807LL - 1)"
	case value < -math.MaxInt32 || value > math.MaxInt32:
		return fmt.Sprintf("(%dLL)", value)
	case value < 0:
		return fmt.Sprintf("(%d)", value)
	}
	return strconv.FormatInt(value, 10)
}

// testedNames is the set of names on which an #if depends, also through other macros.
func testedNames(code string) map[string]bool {
	macros, conditions := cxx.Macros{}, ""
	macros.Read(code)
	for _, condition := range conditionPattern.FindAllStringSubmatch(code, -1) {
		conditions += condition[1] + " "
	}
	return macros.Mentions(conditions)
}

// isGlobalConstant reports whether a second declaration of the name would clash with this one.
func isGlobalConstant(o cxx.Occurrence) bool { return o.Role == cxx.Constant && o.IsGlobal }

func (given bindings) declarations() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if given[name].isAgreed {
			text.WriteString(agreement(name, given[name].value))
		}
		if !given[name].isMacro {
			text.WriteString(given[name].declaration + "\n")
		}
	}
	_, define := given.macros()
	return text.String() + define
}

func (given bindings) macros() (undefine, define string) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if b := given[name]; b.isMacro {
			undefine += "#undef " + name + "\n"
			define += "#define " + name + " " + b.value + "\n"
		}
	}
	return undefine, define
}

// shield sends a file's includes of the toolkit through headers, added to headers, that hide the macros from it.
func (given bindings) shield(text string, headers map[string]string) string {
	undefine, define := given.macros()
	if define == "" {
		return text
	}
	return rewrite(text, includePattern, func(groups []string) string {
		if strings.HasPrefix(groups[0], `"`+userAlias) {
			return groups[0]
		}
		alias := fmt.Sprintf("kspec-shield-%d", len(headers))
		headers[alias] = named("<kspec>", undefine+"#include "+groups[0]+"\n"+define)
		return quote(alias)
	})
}

// substitute writes the given values into a kernel's name.
func (given bindings) substitute(kernel string) string {
	return identifierPattern.ReplaceAllStringFunc(kernel, func(name string) string {
		if b, ok := given[name]; ok {
			return b.value
		}
		return name
	})
}
