package directive

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// definition is a kernel that a file defines.
type definition struct {
	// name is as in C++, and symbol as in PTX. For source, the name has no template arguments, and there is no symbol.
	name, symbol string
	line         int
	isTemplate   bool
}

var entryPattern = regexp.MustCompile(`\.entry\s+([\w$]+)`)

// kernelsIn lists the kernels of code that has no comments, but for those that a macro defines.
func kernelsIn(file, code string) (kernels []definition) {
	if IsPTX(file) {
		for _, match := range entryPattern.FindAllStringSubmatch(code, -1) {
			demangled, _ := cxx.Demangle(match[1])
			kernels = append(kernels, definition{name: cmp.Or(demangled.Name, match[1]), symbol: match[1]})
		}
		return kernels
	}
	macros := cxx.Macros{}
	macros.Read(code)
	for _, k := range cxx.Kernels(code, macros) {
		kernels = append(kernels, definition{name: k.Name, line: k.Line, isTemplate: k.Template != nil})
	}
	return kernels
}

func namesOf(kernels []definition) (names []string) {
	for _, k := range kernels {
		names = append(names, k.name)
	}
	return distinct(names)
}

func plainKernels(kernels []definition) []definition {
	return slices.DeleteFunc(slices.Clone(kernels), func(k definition) bool { return k.isTemplate })
}

func spaceless(name string) string { return strings.ReplaceAll(name, " ", "") }

// sameFunction reports whether two names are of one function, whatever their template arguments and leading namespaces.
func sameFunction(a, b string) bool {
	stem := func(name string) string {
		name, _, _ = strings.Cut(spaceless(name), "<")
		return "::" + strings.TrimPrefix(name, "::")
	}
	return strings.HasSuffix(stem(a), stem(b)) || strings.HasSuffix(stem(b), stem(a))
}

func (k definition) isCalled(name string) bool {
	if k.symbol != "" {
		return name == k.symbol || spaceless(name) == spaceless(k.name)
	}
	name, _, _ = strings.Cut(spaceless(name), "<")
	return k.name == strings.TrimPrefix(name, "::")
}

// kernel is the value of the comment's key. One that cannot be read has none, and is reported if it is chosen.
func (c comment) kernel() string {
	fields, _ := splitFields(c.text)
	return lookup(fields, "kernel")
}

// attach gives the key kernel to each of several directives that lacks it and stands straight above a kernel.
func attach(comments []comment, kernels []definition) {
	if len(comments) < 2 || len(namesOf(kernels)) < 2 || plainKernels(kernels) == nil {
		return
	}
	for i, c := range comments {
		below := slices.IndexFunc(kernels, func(k definition) bool { return k.line == c.codeLine })
		if below >= 0 && c.kernel() == "" {
			comments[i].text += " kernel=" + kernels[below].name
		}
	}
}

// chosen keeps the directives of one kernel: by its whole name, or else by its function's. It reports whether the
// name only chooses them, and else it replaces their key.
func chosen(comments []comment, name string) (kept []comment, onlyChooses bool, err error) {
	if name == "" {
		return comments, false, nil
	}
	var names []string
	var whole, alike []comment
	for _, c := range comments {
		own := c.kernel()
		if names = append(names, own); spaceless(own) == spaceless(name) {
			whole = append(whole, c)
		} else if sameFunction(own, name) {
			alike = append(alike, c)
		}
	}
	switch {
	case whole != nil:
		return whole, true, nil
	case alike != nil && (strings.Contains(name, "<") || !strings.Contains(name, "::") || strings.Contains(alike[0].kernel(), "::")):
		return alike, !strings.Contains(name, "<"), nil
	case len(comments) == 1:
		return comments, false, nil
	}
	return nil, false, unknown("kernel", name, names)
}

// leftOut lists the kernels that none of the names is for. The empty name is for whichever is not a template.
func leftOut(kernels []definition, names []string) []string {
	plain := plainKernels(kernels)
	return namesOf(slices.DeleteFunc(slices.Clone(kernels), func(k definition) bool {
		isUnnamed := !k.isTemplate || plain == nil && len(kernels) == 1
		return slices.ContainsFunc(names, k.isCalled) || isUnnamed && slices.Contains(names, "")
	}))
}

// NoneError is the error for a file that has no directive. It wraps ErrNone.
type NoneError struct {
	File string
	// Kernels are those that the file defines.
	Kernels []string
}

func (e *NoneError) Error() string {
	return fmt.Sprintf("%s: %v; `kspec init FILE` drafts one, which is a line such as\n"+
		"  // kspec: op=softmax args=x,y,rows,cols grid=rows block=256\nAdd it to the file, or give its keys with --set.\n"+
		"For a whole program or a test in Python, `kspec run` needs no directive", e.File, ErrNone)
}

func (*NoneError) Unwrap() error { return ErrNone }
