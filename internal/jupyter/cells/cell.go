// Package cells keeps a notebook's CUDA code, and joins a kernel's cell with the definitions that it needs.
//
// A cell is read just far enough to know its magics, what it defines and which words it uses (magics.go, definitions.go).
// A Book holds the cells that have run. A Unit is the one text that the engine gets, and the way back to cells and lines.
package cells

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/directive"
)

// Cell is the text of one cell.
type Cell struct {
	// ID stays the same as the cell is edited. It is empty if the client gives none.
	ID string
	// Name stands for a file's name in messages, as in "In[3]".
	Name string
	// Text is what the user wrote, and Code the same with its magics blanked.
	Text, Code string
	Magics     []string
	// Kernels names the cell's __global__ functions, or else those that its directives name.
	Kernels      []string
	HasDirective bool

	definitions []definition
	uses        map[string]bool
}

var namedKernels = regexp.MustCompile(`(?im)kspec\s*:.*\bkernel\s*=\s*["']?(?:\w+::)*(\w+)(.*)`)

// Normalise removes what differs between editors, and the no-break spaces of code that is pasted from a web page.
func Normalise(text string) string { return cxx.Normalise(text) }

// Parse reads a cell. It accepts anything, and leaves errors to the compiler.
func Parse(id, name, text string) *Cell {
	c := &Cell{ID: id, Name: name, Text: Normalise(text)}
	code := []byte(c.Text)
	for _, magic := range outlineOf(c.Text).magics {
		c.Magics = append(c.Magics, strings.ReplaceAll(c.Text[magic.Start:magic.End], "\\\n", " "))
		cxx.Erase(code[magic.Start:magic.End])
	}
	c.Code = string(code)
	bare := cxx.WithoutComments(c.Code)
	c.definitions, c.uses = definitionsOf(bare), cxx.Macros{}.Mentions(bare)
	c.HasDirective = hasDirective(c.Code)
	var named []string
	for _, match := range namedKernels.FindAllStringSubmatch(c.Code, -1) {
		named = append(named, match[1])
		maps.Copy(c.uses, cxx.Macros{}.Mentions(match[1]+strings.Split(match[2], " ")[0]))
	}
	for _, d := range c.definitions {
		if d.isKernel && d.name != "" && !slices.Contains(c.Kernels, d.name) {
			c.Kernels = append(c.Kernels, d.name)
		}
	}
	if c.Kernels == nil && c.HasDirective {
		c.Kernels = named
	}
	if c.Kernels == nil && c.HasDirective {
		c.Kernels = []string{"kernel"} // A macro may make it.
	}
	return c
}

// HasCode is false for a cell of only magics and plain comments.
func (c *Cell) HasCode() bool { return len(c.definitions) > 0 || c.HasDirective }

func hasDirective(code string) bool {
	_, err := directive.Parse(directive.Input{Text: code})
	return !errors.Is(err, directive.ErrNone)
}
