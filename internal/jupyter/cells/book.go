package cells

import (
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// Book has the cells with code that have run. The zero value is empty.
type Book struct {
	// cells are in the order of their latest runs.
	cells []*Cell
	// places keeps a cell's rank among the definitions when it is run again, by its ID or else by its text.
	places map[string]int
}

func (c *Cell) identity() string {
	if c.ID != "" {
		return "id " + c.ID
	}
	return "text " + c.Text
}

// Clone returns a book that later changes to this one leave alone.
func (b *Book) Clone() Book { return Book{slices.Clone(b.cells), maps.Clone(b.places)} }

// Put adds a cell in place of its earlier version.
func (b *Book) Put(c *Cell) {
	b.Remove(c)
	if !c.HasCode() {
		return
	}
	if b.places == nil {
		b.places = map[string]int{}
	}
	if _, has := b.places[c.identity()]; !has {
		b.places[c.identity()] = len(b.places)
	}
	b.cells = append(b.cells, c)
}

// Remove drops any version of a cell.
func (b *Book) Remove(c *Cell) {
	b.cells = slices.DeleteFunc(b.cells, func(old *Cell) bool { return old.identity() == c.identity() })
}

// Kernels names the kernels, the one that ran last at the end.
func (b *Book) Kernels() (names []string) {
	for _, c := range b.cells {
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(c.Kernels, name) })
		names = append(names, c.Kernels...)
	}
	return names
}

// Find returns the latest cell with a kernel of that name, or with any kernel if the name is empty. It returns nil if there is none.
func (b *Book) Find(kernel string) *Cell {
	for _, c := range slices.Backward(b.cells) {
		if slices.Contains(c.Kernels, kernel) || kernel == "" && c.Kernels != nil {
			return c
		}
	}
	return nil
}

// Names lists what the cells without a directive define.
func (b *Book) Names() (names []string) {
	for _, c := range b.cells {
		for _, d := range c.definitions {
			if d.name != "" && !c.HasDirective {
				names = append(names, d.name)
			}
		}
	}
	return names
}

// Join puts before a cell the cells without a directive that it needs, and no others, so that the
// text, and with it the compiler's cache, is untouched by the rest of the notebook.
func (b *Book) Join(target *Cell, file string) *Unit {
	parts := b.parts(target)
	unit := &Unit{File: file, Cell: target}
	var add func(*part)
	add = func(p *part) {
		p.added = true
		isLater := false
		for _, other := range parts {
			isLater = isLater || other == p
			if !other.added && (p.needs(other, isLater) || p.Cell == target && other.defines("")) {
				add(other)
			}
		}
		unit.append(p.Cell, p.code)
	}
	add(&part{Cell: target, code: target.Code})
	return unit
}

// part is a cell less the definitions that later ones have replaced.
type part struct {
	*Cell
	code  string
	live  []definition
	added bool
}

// parts are in the order in which the cells first ran.
func (b *Book) parts(target *Cell) (parts []*part) {
	replaced := map[string]bool{}
	replace := func(c *Cell) {
		for _, d := range c.definitions {
			replaced[d.key] = d.key != ""
		}
	}
	replace(target)
	for _, c := range slices.Backward(b.cells) {
		if c == target || c.HasDirective {
			continue
		}
		p, code := &part{Cell: c}, []byte(c.Code)
		for _, d := range c.definitions {
			// A second kernel in the unit would make the directive name its own.
			if replaced[d.key] || d.isKernel && !target.uses[d.name] {
				cxx.Erase(code[d.Start:d.End])
			} else {
				p.live = append(p.live, d)
			}
		}
		p.code, parts = strings.TrimRight(string(code), " \n"), append(parts, p)
		replace(c)
	}
	slices.SortFunc(parts, func(p, q *part) int { return b.places[p.identity()] - b.places[q.identity()] })
	return parts
}

// needs does not count a later overload or specialisation of what p itself defines, which belongs after p.
func (p *part) needs(other *part, isLater bool) bool {
	return slices.ContainsFunc(other.live, func(d definition) bool { return p.uses[d.name] && (!isLater || !p.defines(d.name)) })
}

// defines takes the empty name for what a kernel may need without naming it.
func (p *part) defines(name string) bool {
	return slices.ContainsFunc(p.live, func(d definition) bool { return d.name == name })
}
