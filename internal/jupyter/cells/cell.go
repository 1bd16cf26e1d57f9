// Package cells keeps a notebook's CUDA code, and joins a kernel's cell with the definitions that it needs.
//
// A cell is read just far enough to know its magics, what it defines and which words it uses (lexer.go, definitions.go).
// A Book holds the cells that have run. A Unit is the one text that the engine gets, and the way back to cells and lines.
package cells

import (
	"errors"
	"regexp"
	"slices"
	"strings"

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

var (
	lineEnds     = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")
	anyWord      = regexp.MustCompile(`[A-Za-z_]\w*`)
	namedKernels = regexp.MustCompile(`(?im)kspec\s*:.*\bkernel\s*=\s*["']?(?:\w+::)*(\w+)(.*)`)
)

// Normalise removes what differs between editors, and the no-break spaces of code that is pasted from a web page.
func Normalise(text string) string { return lineEnds.Replace(strings.TrimPrefix(text, "\uFEFF")) }

// Parse reads a cell. It accepts anything, and leaves errors to the compiler.
func Parse(id, name, text string) *Cell {
	c := &Cell{ID: id, Name: name, Text: Normalise(text), uses: map[string]bool{}}
	code, tokens := []byte(c.Text), lex(c.Text).tokens
	for _, t := range tokens {
		switch t.kind {
		case magic:
			c.Magics = append(c.Magics, strings.ReplaceAll(t.text, "\\\n", " "))
			blank(code[t.start:t.end()])
		case word, preprocessor:
			c.use(t.text)
		}
	}
	c.Code, c.definitions = string(code), definitionsOf(tokens)
	c.HasDirective = hasDirective(c.Code)
	var named []string
	for _, match := range namedKernels.FindAllStringSubmatch(c.Code, -1) {
		named = append(named, match[1])
		c.use(match[1] + strings.Split(match[2], " ")[0])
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

func (c *Cell) use(text string) {
	for _, name := range anyWord.FindAllString(text, -1) {
		c.uses[name] = true
	}
}

// HasCode is false for a cell of only magics and plain comments.
func (c *Cell) HasCode() bool { return len(c.definitions) > 0 || c.HasDirective }

func hasDirective(code string) bool {
	_, err := directive.Parse(directive.Input{Text: code})
	return !errors.Is(err, directive.ErrNone)
}

// blank keeps the line ends, so that line numbers stay true.
func blank(text []byte) {
	for i, b := range text {
		if b != '\n' {
			text[i] = ' '
		}
	}
}
