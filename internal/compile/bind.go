package compile

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ownTMacro turns the alias T off, for a file that turns out to declare its own.
const ownTMacro = "KSPEC_OWN_T"

var (
	conditionPattern = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*(?:el)?if(?:n?def)?\b((?:\\\n|.)*)`)
	macroPattern     = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)`)
	// The value of an object-like macro on one line, and of a constant that is set to a literal.
	macroValue    = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+([^\s\\](?:[^\n\\]*[^\s\\])?)(?:[ \t]|\\\n)*$`)
	constantValue = regexp.MustCompile(`\b(?:constexpr|const)\s+(?:[\w:]+\s+)+(\w+)\s*=\s*(-?\d[\w']*)\s*;`)
	ownTPattern   = regexp.MustCompile(`error: .*"T".*(?:already been|redeclaration|previous)|error: .*(?:redeclaration of|incompatible with).*\bT\b`)
)

// binding gives a name its value. As a C++ declaration it leaves template parameters of the same name alone,
// so it is a macro only where the preprocessor tests it.
type binding struct {
	value, declaration string
	isMacro            bool
}

type bindings map[string]binding

// bind chooses how to declare T and the constants for code, which has no comments.
func bind(request Request, code string) (bindings, error) {
	given, tested := bindings{}, testedNames(code)
	for name, value := range request.Constants {
		if identifierPattern.FindString(name) != name || name == "" {
			return nil, fmt.Errorf("the constant %q is not a C identifier", name)
		}
		b := binding{value: literal(value), isMacro: tested[name]}
		if !declaresConstant(code, name) {
			b.declaration = fmt.Sprintf("constexpr auto %s = %s;", name, b.value)
		}
		given[name] = b
	}
	if _, isConstant := given["T"]; request.Element != "" && !isConstant {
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
	code = strings.ReplaceAll(code, "\\\n", "")
	bodies := map[string][]string{}
	for _, macro := range macroPattern.FindAllStringSubmatch(code, -1) {
		bodies[macro[1]] = append(bodies[macro[1]], macro[2])
	}
	var pending []string
	for _, condition := range conditionPattern.FindAllStringSubmatch(code, -1) {
		pending = append(pending, condition[1])
	}
	tested := map[string]bool{}
	for i := 0; i < len(pending); i++ {
		for _, name := range identifierPattern.FindAllString(pending[i], -1) {
			if !tested[name] {
				tested[name] = true
				pending = append(pending, bodies[name]...)
			}
		}
	}
	return tested
}

// declaresConstant reports whether code sets name to a literal outside all braces, where a second declaration would clash.
func declaresConstant(code, name string) bool {
	for _, match := range constantValue.FindAllStringSubmatchIndex(code, -1) {
		before := code[:match[0]]
		if code[match[2]:match[3]] == name && strings.Count(before, "{") == strings.Count(before, "}") {
			return true
		}
	}
	return false
}

func (given bindings) declarations() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(given)) {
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

// override puts the given values in place of a file's own, which would otherwise make a sweep test one kernel many times.
func (given bindings) override(text string) string {
	for _, pattern := range []*regexp.Regexp{macroValue, constantValue} {
		text = rewrite(text, pattern, func(groups []string) string {
			if b, ok := given[groups[0]]; ok && groups[0] != "T" {
				return b.value
			}
			return groups[1]
		})
	}
	return text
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
