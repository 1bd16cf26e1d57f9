package directive

import (
	"path/filepath"
	"regexp"
	"slices"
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

// FunctionFiles lists the files that the directives of a file take their references from.
func FunctionFiles(directives []*Directive) (files []string) {
	for _, d := range directives {
		if d.Function != nil && !slices.Contains(files, d.Function.File) {
			files = append(files, d.Function.File)
		}
	}
	return files
}
