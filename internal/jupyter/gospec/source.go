package gospec

import (
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// given are the packages that a spec need not import, each with a use of it, since Go refuses an idle import.
var given = map[string]struct{ as, use string }{
	"fmt":                       {"", "fmt.Sprint"},
	"math":                      {"", "math.Abs"},
	"github.com/onsi/ginkgo/v2": {".", "Describe"},
	"github.com/onsi/gomega":    {".", "Expect"},
	module + "/fixtures":        {"", "fixtures.MakeTensor"},
	module + "/framework":       {".", "Matrix"},
	module + "/framework/gpu":   {"", "gpu.FromSource"},
}

// specFile makes a file of the cell, which may hold declarations, or the body of a Describe. Both may follow imports.
func (s *Spec) specFile() string {
	const clause = "package notebook;"
	files := token.NewFileSet()
	missing, importsEnd := maps.Clone(given), 0
	if head, err := parser.ParseFile(files, "", clause+s.Code, parser.ImportsOnly); err == nil && len(head.Decls) > 0 {
		importsEnd = files.Position(head.Decls[len(head.Decls)-1].End()).Offset - len(clause)
		for _, own := range head.Imports {
			path, _ := strconv.Unquote(own.Path.Value)
			delete(missing, path)
		}
	}
	var imports, uses strings.Builder
	for _, path := range slices.Sorted(maps.Keys(missing)) {
		fmt.Fprintf(&imports, "import %s %q\n", missing[path].as, path)
		fmt.Fprintf(&uses, "var _ = %s\n", missing[path].use)
	}
	rest := s.Code[importsEnd:]
	if _, err := parser.ParseFile(files, "", clause+s.Code, 0); err != nil && !strings.Contains(rest, "\nfunc ") {
		rest = `; var _ = Describe("spec", func() {` + rest + "\n})"
		if importsEnd == 0 {
			rest = rest[1:]
		}
	}
	return fmt.Sprintf("%s\n%s//line %s:1\n%s%s\n%s", clause, &imports, s.Name, s.Code[:importsEnd], rest, &uses)
}

const suiteSource = `package notebook

import (
	"testing"

	"` + module + `/framework"
	"` + module + `/framework/gpu"
)

func TestNotebook(t *testing.T) { framework.RunKernelSpecs(t, "notebook") }

// Kernel is the kernel of that name in the notebook.
func Kernel(name string) *gpu.Kernel {
	switch name {
%s	}
	panic("the notebook has no kernel " + name + %q)
}
`

func (s *Spec) suiteFile() string {
	var cases strings.Builder
	names := slices.Sorted(maps.Keys(s.Kernels))
	for _, name := range names {
		k := s.Kernels[name]
		fmt.Fprintf(&cases, "\tcase %q:\n\t\treturn gpu.FromSource(%q, %q)", name, k.File, k.Text)
		if k.Named {
			fmt.Fprintf(&cases, ".Named(%q)", name)
		}
		cases.WriteString("\n")
	}
	return fmt.Sprintf(suiteSource, &cases, fmt.Sprintf("; it has %q", names))
}
