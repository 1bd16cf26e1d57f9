package directive

import (
	"path/filepath"
	"regexp"
	"strings"
)

// Function is the reference that ref=FILE:NAME gives: a Python function, or a plain kernel.
type Function struct{ File, Name string }

var functionPattern = regexp.MustCompile(`(?i)^(.+\.(?:py|cu|cuh))\s*(?::\s*(.*))?$`)

// parseFunction reads the value of ref in the directive of a file. It returns nil for a formula.
func parseFunction(file, ref string) *Function {
	match := functionPattern.FindStringSubmatch(strings.TrimSpace(ref))
	if match == nil {
		return nil
	}
	f := &Function{File: filepath.Clean(match[1]), Name: match[2]}
	if !filepath.IsAbs(f.File) {
		f.File = filepath.Join(filepath.Dir(file), f.File)
	}
	return f
}

// IsPython reports whether the function is not a kernel.
func (f *Function) IsPython() bool { return strings.EqualFold(filepath.Ext(f.File), ".py") }

func (f *Function) String() string { return strings.TrimSuffix(f.File+":"+f.Name, ":") }

// FunctionsIn lists the references that a file's directives name, whatever else is wrong with them.
func FunctionsIn(in Input) (functions []*Function) {
	fields, _ := setFields(in.Set)
	for _, c := range scan(in.Text).comments {
		own, _ := splitFields(c.text)
		fields = append(fields, own...)
	}
	for _, each := range fields {
		if f := parseFunction(in.File, each.value); f != nil && strings.EqualFold(each.key, refKey) {
			functions = append(functions, f)
		}
	}
	return functions
}

// Twice returns an expression of twice the value, or nil for nil.
func (e *Expr) Twice() *Expr {
	if e == nil {
		return nil
	}
	return &Expr{op: "+", text: "2*(" + e.text + ")", operands: []*Expr{e, e}}
}
