package compile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// A source that gives a name a value of its own would make a sweep test one kernel many times.
// So a constant replaces that value, or must agree with it, and a -D must not be replaced.

// override puts the given values in place of a file's own.
func (given bindings) override(text string) string {
	code := cxx.WithoutComments(text)
	directives := cxx.Directives(code)
	var edits []edit
	for name, b := range given {
		if name == "T" || !strings.Contains(code, name) {
			continue
		}
		edits = append(edits, given.redeclarations(name, code, 0)...)
		edits = append(edits, undefinitions(code, directives, name)...)
		for _, d := range directives {
			if d.Name != "define" {
				continue
			}
			if body, isFunction := d.Body(code); d.Macro() == name && !isFunction {
				edits = append(edits, replacement(code, body, " "+b.value))
			} else if slices.Contains(d.Tokens, name) {
				edits = append(edits, given.redeclarations(name, strings.ReplaceAll(code[body.Start:body.End], "#", " "), body.Start)...)
			}
		}
	}
	return applied(text, edits)
}

// redeclarations deals with the C++ constants of one name in code, which starts at an offset in its file.
func (given bindings) redeclarations(name, code string, offset int) (edits []edit) {
	b := given[name]
	for _, o := range cxx.Occurrences(code, name, nil) {
		switch {
		case o.Role != cxx.Constant:
		case isLiteral(code[o.Value.Start:o.Value.End]):
			edits = append(edits, replacement(code, o.Value, b.value))
		case !isRunTime(code, o):
			// Other constants depend on what this one is computed from, so replacing it could break a right kernel.
			edits = append(edits, insertion(o.Value.Start, "::"+agreementPrefix+name+"<("), insertion(o.Value.End, ")>::value"))
			b.isAgreed = true
		}
	}
	for i := range edits {
		edits[i].Start, edits[i].End = edits[i].Start+offset, edits[i].End+offset
	}
	given[name] = b
	return edits
}

var (
	typeWordPattern = regexp.MustCompile(`^(?:int|unsigned|long|short|u?int\d+_t|size_t|std|static_cast|true|false|f)$`)
	builtInVariable = regexp.MustCompile(`^(?:(?:thread|block)Idx|(?:block|grid)Dim|warpSize)$`)
)

// namesIn lists the names in an expression, but for types and for the suffix of 1.f.
func namesIn(expression string) []string {
	return slices.DeleteFunc(identifierPattern.FindAllString(strings.ReplaceAll(expression, "'", ""), -1), typeWordPattern.MatchString)
}

func isLiteral(expression string) bool {
	return len(namesIn(expression)) == 0 && !strings.ContainsAny(expression, `{"`)
}

// isRunTime tells "const int n = blockDim.x" from "const int n = BM * 2", by the names that lead to the initialiser.
func isRunTime(code string, declaration cxx.Occurrence) bool {
	if declaration.IsConstexpr {
		return false
	}
	names, seen := namesIn(code[declaration.Value.Start:declaration.Value.End]), map[string]bool{}
	for i := 0; i < len(names); i++ {
		if builtInVariable.MatchString(names[i]) {
			return true
		}
		if seen[names[i]] {
			continue
		}
		seen[names[i]] = true
		for _, o := range cxx.Occurrences(code[:declaration.At], names[i], nil) {
			if o.Role == cxx.Variable || o.Role == cxx.Parameter {
				return true
			}
			if o.Role == cxx.Constant && !o.IsConstexpr {
				names = append(names, namesIn(code[o.Value.Start:o.Value.End])...)
			}
		}
	}
	return false
}

const agreementPrefix = "kspec_given_"

// agreement declares the template through which the source's own value of a constant passes.
func agreement(name, value string) string {
	message := fmt.Sprintf("the source computes another %s than the given %s; set what it is computed from, or rename one", name, value)
	return fmt.Sprintf("template <auto own> struct %s%s {\nstatic_assert(own == %s, %s);\nstatic constexpr auto value = own;\n};\n",
		agreementPrefix, name, value, quote(message))
}

// assertions follow a source with headers that kspec did not see, and so could not override.
func (given bindings) assertions() (text string) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if name != "T" {
			message := quote("a header that a macro names gives " + name + " another value")
			text += fmt.Sprintf("#ifdef %s\nstatic_assert((%[1]s) == %s, %s);\n#endif\n", name, given[name].value, message)
		}
	}
	return text
}

// undefinitions turns an #undef into an error if it comes before every use of the name, and no #define follows.
func undefinitions(code string, directives []cxx.Directive, name string) []edit {
	var first *cxx.Directive
	for i, d := range directives {
		switch {
		case d.Name == "define" && d.Macro() == name:
			return nil
		case first != nil || !slices.Contains(d.Tokens, name):
		case d.Name == "undef":
			first = &directives[i]
		case i+1 == len(directives) || directives[i+1].Name != "undef":
			return nil
		}
	}
	if first == nil || len(cxx.Occurrences(code[:first.Start], name, nil)) > 0 {
		return nil
	}
	return []edit{replacement(code, first.Span, "#error the source undefines "+name+" here, so the given value has no effect")}
}

// defines has the value of each macro of -D. That of a function-like macro starts with its parameters.
type defines map[string]string

func readDefines(written []string) (defines, error) {
	all := defines{}
	for _, define := range written {
		head, value, hasValue := strings.Cut(define, "=")
		name := identifierPattern.FindString(head)
		parameters, isName := strings.CutPrefix(head, name)
		if name == "" || !isName || parameters != "" && parameters[0] != '(' {
			return nil, fmt.Errorf("-D %q is not NAME or NAME=VALUE", define)
		}
		if !hasValue {
			value = "1"
		}
		if earlier, isTwice := all[name]; isTwice && earlier != parameters+value {
			return nil, fmt.Errorf("-D gives %s two values; to try both, make it a constant with --set %[1]s=%s,%s", name, earlier, value)
		}
		all[name] = parameters + value
	}
	return all, nil
}

// protect makes it an error for the preprocessor to reach a line that would take a macro's given value away.
func (defined defines) protect(text string) string {
	code := cxx.WithoutComments(text)
	directives := cxx.Directives(code)
	var edits []edit
	for name, value := range defined {
		if platformMacro.MatchString(name) {
			continue
		}
		edits = append(edits, undefinitions(code, directives, name)...)
		for _, d := range directives {
			if d.Name != "define" || d.Macro() != name {
				continue
			}
			if own := strings.Join(d.Tokens[1:], ""); own != strings.ReplaceAll(value, " ", "") && (own != "" || value != "1") {
				message := fmt.Sprintf("#error the source defines %s here, in place of -D; put the line under #ifndef %[1]s", name)
				edits = append(edits, replacement(code, d.Span, message))
			}
		}
	}
	return applied(text, edits)
}
