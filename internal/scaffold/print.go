package scaffold

import (
	"bytes"
	"fmt"
	"go/format"
	"path/filepath"
	"strings"

	"github.com/kspec-go/kspec/internal/plain"
)

// Text lists the kernels, each with its directive, what was guessed, and a command that tries it on the file as it is.
func Text(drafts []*Draft) string {
	var text strings.Builder
	for i, d := range drafts {
		if i > 0 {
			text.WriteString("\n")
		}
		fmt.Fprintf(&text, "%s: %s\n  // kspec: %s\n", d.Place, d.Signature, d.Directive())
		for _, guess := range d.guesses() {
			fmt.Fprintf(&text, "  %s\n", guess)
		}
		switch {
		case d.Described:
			fmt.Fprintf(&text, "  the file has directives already: kspec check %s\n", plain.Quote(d.File))
		case d.IsComplete():
			fmt.Fprintf(&text, "  try: kspec check %s --set %s\n", plain.Quote(d.File), plain.Quote(d.Directive()))
		}
	}
	return plain.Text(text.String())
}

func (d *Draft) guesses() (lines []string) {
	for _, f := range d.Fields {
		switch {
		case strings.Contains(f.Value, unknown):
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("fill in %s: %s", f.Key, f.Guess), ": "))
		case f.Guess != "":
			lines = append(lines, fmt.Sprintf("guessed %s: %s", f.Key, f.Guess))
		}
	}
	return lines
}

const suiteStart = `package kernels_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	. "github.com/kspec-go/kspec/framework"
)

func TestKernels(t *testing.T) { RunKernelSpecs(t, "kernels") }
`

// Suite is the source of a Ginkgo suite that checks the kernels, for the folder from which their paths start.
// A kernel whose draft is incomplete gets a pending spec.
func Suite(drafts []*Draft) (string, error) {
	text := bytes.NewBufferString(suiteStart)
	for _, d := range drafts {
		file := filepath.ToSlash(d.File)
		if d.Described {
			fmt.Fprintf(text, "\nvar _ = Describe(%q, func() {\nItConforms(%[1]q)\n})\n", file)
			break
		}
		name, _, _ := strings.Cut(d.Signature, "(")
		fmt.Fprintf(text, "\nvar _ = Describe(%q, func() {\n", name)
		for _, guess := range d.guesses() {
			fmt.Fprintf(text, "// %s\n", strings.Join(strings.Fields(plain.Text(guess)), " "))
		}
		if !d.IsComplete() {
			text.WriteString("PIt(\"conforms, once each ? is filled in\")\n// ")
		}
		fmt.Fprintf(text, "ItConforms(%q, \"--set\", %q)\n})\n", file, d.Directive())
	}
	source, err := format.Source(text.Bytes())
	return string(source), err
}
