package gospec

import (
	"fmt"
	"go/parser"
	"go/scanner"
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

// checkBrackets finds what the compiler would blame on the lines that specFile adds after the cell.
func (s *Spec) checkBrackets() error {
	type bracket struct {
		token.Token
		line int
	}
	openers := map[token.Token]token.Token{token.RPAREN: token.LPAREN, token.RBRACK: token.LBRACK, token.RBRACE: token.LBRACE}
	var open []bracket
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile(s.Name, -1, len(s.Code))
	tokens.Init(file, []byte(s.Code), nil, 0)
	for at, next, _ := tokens.Scan(); next != token.EOF && tokens.ErrorCount == 0; at, next, _ = tokens.Scan() {
		opener, closes := openers[next]
		switch last := len(open) - 1; {
		case next == token.LPAREN || next == token.LBRACK || next == token.LBRACE:
			open = append(open, bracket{next, file.Line(at)})
		case !closes:
		case last < 0:
			return fmt.Errorf("%s:%d: this %v closes nothing", s.Name, file.Line(at), next)
		case open[last].Token != opener:
			return fmt.Errorf("%s:%d: this %v comes while the %v of line %d is still open", s.Name, file.Line(at), next, open[last].Token, open[last].line)
		default:
			open = open[:last]
		}
	}
	if last := len(open) - 1; last >= 0 && tokens.ErrorCount == 0 {
		return fmt.Errorf("%s:%d: this %v is never closed", s.Name, open[last].line, open[last].Token)
	}
	return nil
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
