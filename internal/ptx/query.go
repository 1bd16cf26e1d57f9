package ptx

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// Position is a line of the user's source.
type Position struct {
	File string
	Line int
}

// String leaves out the file's folder.
func (p Position) String() string { return fmt.Sprintf("%s:%d", path.Base(p.File), p.Line) }

// Compare orders positions by file and line.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Line, other.Line))
}

// Position is where a person should look for an instruction: the innermost inlined frame that is not in a library,
// or the PTX text itself where there is no line information.
func (m *Module) Position(in *Instruction) (file string, line int) {
	for loc := in.Loc; loc != nil; loc = loc.InlinedAt {
		if loc.Line > 0 && (loc.InlinedAt == nil || !IsLibrary(loc.File)) {
			return loc.File, loc.Line
		}
	}
	return m.Name, in.Line
}

// Caller is the kernel's line that led to an instruction of an inlined function, unless that is its own position. Else it is zero.
func (in *Instruction) Caller(own Position) Position {
	outermost := in.Loc
	if outermost == nil {
		return Position{}
	}
	for outermost.InlinedAt != nil {
		outermost = outermost.InlinedAt
	}
	if caller := (Position{outermost.File, outermost.Line}); caller.Line != 0 && caller != own {
		return caller
	}
	return Position{}
}

// IsLibrary reports whether a file belongs to a CUDA toolkit or a Python package.
// kspec's compiler names such files "<cuda>/...".
func IsLibrary(file string) bool {
	for _, mark := range []string{"<", "/targets/", "/cuda/include/", "/site-packages/", "/dist-packages/"} {
		if strings.Contains(file, mark) {
			return true
		}
	}
	return false
}

// Origin is the position at which a function starts.
func (m *Module) Origin(f *Function) (file string, line int) {
	for i := range f.Body {
		for loc := f.Body[i].Loc; loc != nil; loc = loc.InlinedAt {
			if loc.InlinedAt == nil && loc.Line > 0 {
				return loc.File, loc.Line
			}
		}
	}
	return m.Name, f.Line
}

// Function returns the function of that name, or nil.
func (m *Module) Function(name string) *Function {
	for _, f := range m.Functions {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// VariablesOf lists the global, constant and shared variables that an entry can reach, in order of first mention.
func (m *Module) VariablesOf(entry *Function) []*Variable {
	found, known := m.reached.Load(entry)
	if !known {
		found, _ = m.reached.LoadOrStore(entry, m.findVariables(entry))
	}
	return found.([]*Variable)
}

func (m *Module) findVariables(entry *Function) []*Variable {
	var found []*Variable
	seen := map[any]bool{entry: true}
	var visit func(operands []Operand)
	visitBody := func(f *Function) {
		for i := range f.Body {
			visit(f.Body[i].Operands)
		}
	}
	visit = func(operands []Operand) {
		for i := range operands {
			o := &operands[i]
			visit(o.Elems)
			if o.Kind != Symbol {
				continue
			}
			if v := o.Var; v == nil {
				if f := m.Function(o.Name); f != nil && !seen[f] {
					seen[f] = true
					visitBody(f)
				}
			} else if v.Space != Param && v.Space != Local && !seen[v] {
				seen[v] = true
				found = append(found, v)
				visit(v.Init)
			}
		}
	}
	visitBody(entry)
	return found
}
