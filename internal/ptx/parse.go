package ptx

import (
	"fmt"
	"strings"
)

// The parser's limits.
const (
	MaxTextBytes     = 64 << 20
	MaxNesting       = 64
	MaxVariableBytes = 1 << 36
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

type parser struct {
	lexer
	module    *Module
	functions map[string]*Function
	scope     *scope
	depth     int
	locations locations
}

// Parse reads PTX text. Name is what messages call it. An error is a *SyntaxError.
func Parse(name, text string) (module *Module, err error) {
	if len(text) > MaxTextBytes {
		return nil, &SyntaxError{name, 1, fmt.Sprintf("the file has %d bytes; the limit is %d", len(text), MaxTextBytes)}
	}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *SyntaxError:
			module, err = nil, failure
		default:
			panic(failure)
		}
	}()
	text = lineEnds.Replace(strings.TrimPrefix(text, "\ufeff"))
	p := &parser{
		lexer:     lexer{name: name, text: text, line: 1},
		module:    &Module{Name: name, Text: text},
		functions: map[string]*Function{},
		scope:     &scope{},
		locations: newLocations(),
	}
	p.next()
	p.expect(".version")
	p.module.Version = p.take(number, "a version")
	for p.tok.kind != endOfText {
		p.topLevel()
	}
	p.locations.nameFiles()
	p.module.IsTriton = p.isTriton()
	return p.module, nil
}

func (p *parser) isTriton() bool {
	// Numba's source is Python too, but NVIDIA's compiler makes its PTX.
	if strings.Contains(p.text, "NVIDIA NVVM Compiler") {
		return false
	}
	for _, file := range p.locations.files {
		if strings.HasSuffix(file, ".py") {
			return true
		}
	}
	scratch := p.scope.variable("global_smem")
	return scratch != nil && scratch.Extern
}

// nest counts one level of brackets, and returns the function that leaves it.
func (p *parser) nest() func() {
	p.depth++
	if p.depth > MaxNesting {
		p.fail("brackets are nested more than %d deep", MaxNesting)
	}
	return func() { p.depth-- }
}

// commaList calls item for each element of a list that has at least one.
func (p *parser) commaList(item func()) {
	for item(); p.accept(","); {
		item()
	}
}

// closedList reads a list, which may be empty, whose opening bracket has been read.
func (p *parser) closedList(closing string, item func()) {
	defer p.nest()()
	if !p.accept(closing) {
		p.commaList(item)
		p.expect(closing)
	}
}

func (p *parser) skipPast(text string) {
	for !p.accept(text) {
		if p.next().kind == endOfText {
			p.expect(text)
		}
	}
}

func (p *parser) topLevel() {
	switch {
	case p.accept(".target"):
		p.module.Target = p.take(word, "an architecture")
		for p.accept(",") {
			p.take(word, "a target option")
		}
	case p.accept(".address_size"):
		if size := p.integer(); size != 64 {
			p.fail("the address size is %d; only 64 is supported", size)
		}
	case p.accept(".file"):
		p.fileDirective()
	case p.accept(".section"):
		p.skipPast("}")
	case p.accept(".pragma"):
		p.skipPast(";")
	case p.accept(".alias"):
		alias := p.knownFunction()
		p.expect(",")
		name, target := alias.Name, p.knownFunction()
		*alias = *target
		alias.Name = name
		p.expect(";")
	default:
		p.definition()
	}
}

func (p *parser) knownFunction() *Function {
	f := p.functions[p.tok.text]
	if f == nil {
		p.fail("%v is not a function", p.tok)
	}
	p.next()
	return f
}

func (p *parser) definition() {
	extern := p.accept(".extern")
	_ = p.accept(".visible") || p.accept(".weak") || p.accept(".common")
	switch {
	case p.accept(".entry"):
		p.function(true)
	case p.accept(".func"):
		p.function(false)
	default:
		for _, v := range p.declaration() {
			v.Extern = extern
			p.module.Variables = append(p.module.Variables, v)
		}
	}
}

func (p *parser) function(isEntry bool) {
	f := &Function{IsEntry: isEntry, Line: p.tok.line}
	p.scope = &scope{outer: p.scope}
	defer func() { p.scope = p.scope.outer }()
	f.Results = p.parameters()
	f.Name = p.take(word, "a function's name")
	f.Params = p.parameters()
	p.tuning(f)

	known := p.functions[f.Name]
	if known == nil {
		known = f
		p.functions[f.Name] = f
		p.module.Functions = append(p.module.Functions, f)
	}
	if p.tok.text != "{" {
		p.expect(";")
		return
	}
	if known.Defined {
		p.fail("%s is defined twice", f.Name)
	}
	f.Defined = true
	p.body(f)
	*known = *f
}

func (p *parser) parameters() []*Variable {
	var params []*Variable
	if p.accept("(") {
		p.closedList(")", func() {
			v := p.variable(p.attributes())
			if v.Space != Param && v.Space != Reg {
				p.fail("the parameter %s is in %v memory", v.Name, v.Space)
			}
			params = append(params, v)
		})
	}
	return params
}

// tuning reads the directives between a function's parameters and its body.
func (p *parser) tuning(f *Function) {
	for p.tok.kind == directive {
		switch p.next().text {
		case ".reqntid":
			f.RequiredBlock = p.extents()
		case ".maxntid":
			f.MaxBlock = p.extents()
		case ".reqnctapercluster":
			f.RequiredCluster = p.extents()
		case ".maxclusterrank":
			f.MaxClusterBlocks = p.extents()[0]
		case ".minnctapersm":
			f.MinBlocks = p.extents()[0]
		case ".maxnreg":
			f.MaxRegisters = p.extents()[0]
		case ".explicitcluster":
			f.ExplicitCluster = true
		case ".pragma":
			p.skipPast(";")
		default:
			if p.tok.kind == number {
				p.next()
			}
		}
	}
}

func (p *parser) extents() [3]int {
	const most = 1 << 16
	extents, n := [3]int{1, 1, 1}, 0
	p.commaList(func() {
		extent := p.integer()
		if n == len(extents) || extent < 1 || extent > most {
			p.fail("expected at most three extents from 1 to %d", most)
		}
		extents[n] = int(extent)
		n++
	})
	return extents
}
