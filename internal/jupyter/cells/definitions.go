package cells

import (
	"slices"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// definition is one declaration outside any function or class, or one line for the preprocessor.
type definition struct {
	cxx.Span
	// name is what code that needs it would say. It is empty where no one word does, as for an operator or an #include.
	name string
	// key is the same for two definitions that cannot stand together, and empty for one that may be repeated.
	key      string
	isKernel bool
}

// definitionsOf reads code that has no comments. What it misreads is only ever kept.
func definitionsOf(code string) (found []definition) {
	macros := cxx.Macros{}
	macros.Read(code)
	declarations := cxx.Split(code, macros)
	for _, d := range declarations {
		key, name := d.Identity(code)
		isKernel := d.Kind == cxx.Function && key != "" && macros.Mentions(code[d.Start:d.Body.Start])["__global__"]
		found = append(found, definition{d.Span, name, key, isKernel})
	}
	for _, line := range cxx.Directives(code) {
		if slices.ContainsFunc(declarations, func(d *cxx.Declaration) bool { return d.Start < line.Start && line.Start < d.End }) {
			continue
		}
		d := definition{Span: line.Span}
		if line.Name == "define" {
			d.name, d.key = line.Macro(), line.Macro()
		}
		found = append(found, d)
	}
	slices.SortFunc(found, func(a, b definition) int { return a.Start - b.Start })
	return found
}
