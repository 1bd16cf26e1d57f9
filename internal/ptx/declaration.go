package ptx

import (
	"strconv"
	"strings"
)

// scope holds the names declared between one pair of braces.
type scope struct {
	outer     *scope
	variables map[string]*Variable
	// ranges holds declarations such as %r<100>, whose registers are made when first named.
	ranges map[string]registerRange
	labels map[string]*label
}

type registerRange struct {
	like  Variable
	count int64
}

func put[V any](m *map[string]V, name string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[name] = value
}

func (s *scope) variable(name string) *Variable {
	stem := strings.TrimRight(name, "0123456789")
	index, notNumbered := strconv.ParseInt(name[len(stem):], 10, 64)
	for ; s != nil; s = s.outer {
		if v := s.variables[name]; v != nil {
			return v
		}
		if r, ok := s.ranges[stem]; ok && notNumbered == nil && index < r.count {
			v := r.like
			v.Name = name
			put(&s.variables, name, &v)
			return &v
		}
	}
	return nil
}

// element returns one register of a vector register.
func (v *Variable) element(index int) Operand {
	for len(v.elements) < v.width {
		name := v.Name + "." + "xyzw"[len(v.elements):][:1]
		v.elements = append(v.elements, &Variable{Name: name, Space: Reg, Type: v.Type, Size: int64(v.Type.Bytes())})
	}
	return Operand{Kind: Register, Var: v.elements[index], Name: v.elements[index].Name}
}

var spaces = map[string]Space{".reg": Reg, ".param": Param, ".global": Global, ".shared": Shared, ".local": Local, ".const": Const}

// declaration reads a statement that declares variables, and returns those that are not registers.
func (p *parser) declaration() []*Variable {
	var declared []*Variable
	like := p.attributes()
	p.commaList(func() {
		if v := p.variable(like); v.Space != Reg {
			declared = append(declared, v)
		}
	})
	p.expect(";")
	return declared
}

// attributes reads what stands before a variable's name.
func (p *parser) attributes() Variable {
	space, ok := spaces[p.tok.text]
	if !ok {
		p.fail("expected a declaration, found %v", p.tok)
	}
	p.next()
	v := Variable{Space: space}
	for p.tok.kind == directive {
		name := p.next().text
		_, isSpace := spaces[name]
		switch {
		case name == ".align":
			if align := p.alignment(); !v.IsPointer {
				v.Align = align
			}
		case name == ".ptr":
			v.IsPointer = true
		case name == ".attribute":
			p.skipPast(")")
		case name == ".v2" || name == ".v4":
			v.width = int(name[2] - '0')
		case Type(name[1:]).Bits() != 0:
			v.Type = Type(name[1:])
		case !isSpace || !v.IsPointer:
			p.fail("%.40s is not a type or an attribute that kspec knows", name)
		}
	}
	if v.Type == "" {
		p.fail("the declaration has no type")
	}
	v.Size = int64(max(v.width, 1)) * int64((v.Type.Bits()+7)/8)
	v.Align = max(v.Align, int(v.Size))
	return v
}

func (p *parser) alignment() int {
	align := p.integer()
	if align < 1 || align > 1<<16 || align&(align-1) != 0 {
		p.fail("the alignment %d is not a power of two up to 65536", align)
	}
	return int(align)
}

func (p *parser) variable(v Variable) *Variable {
	v.Name = p.take(word, "a name")
	if v.Space == Reg && p.accept("<") {
		put(&p.scope.ranges, v.Name, registerRange{v, p.integer()})
		p.expect(">")
		return &v
	}
	put(&p.scope.variables, v.Name, &v)
	for v.Space != Reg && p.accept("[") {
		v.IsArray = true
		length := int64(0)
		if p.tok.text != "]" {
			length = p.expression(0)
		}
		if length < 0 || length > 0 && v.Size > MaxVariableBytes/length {
			p.fail("%s is larger than %d bytes", v.Name, MaxVariableBytes)
		}
		v.Size *= length
		p.expect("]")
	}
	if p.accept("=") {
		p.initialise(&v)
	}
	return &v
}

func (p *parser) initialise(v *Variable) {
	lists := p.initialiser(v)
	given := int64(len(v.Init)) * int64((v.Type.Bits()+7)/8)
	switch {
	case v.Size == 0:
		v.Size = given
	case given > v.Size:
		p.fail("%s has more initial values than elements", v.Name)
	case given < v.Size && lists > 1:
		p.fail("the nested initial values of %s must be complete", v.Name)
	}
}

// initialiser appends values to v.Init, and returns how many pairs of braces it read.
func (p *parser) initialiser(v *Variable) (lists int) {
	if !p.accept("{") {
		v.Init = append(v.Init, p.initialValue())
		return 0
	}
	p.closedList("}", func() { lists += p.initialiser(v) })
	return lists + 1
}

func (p *parser) initialValue() Operand {
	defer p.nest()()
	generic := p.accept("generic")
	var value Operand
	if !generic {
		value = p.term()
		if value.Kind != Integer || p.tok.text != "(" {
			return value
		}
	}
	p.expect("(")
	inner := p.initialValue()
	p.expect(")")
	if inner.Kind != Symbol {
		p.fail("expected the address of a variable")
	}
	inner.IsGeneric, inner.Bits = inner.IsGeneric || generic, value.Bits
	inner.Offset += p.offset()
	return inner
}
