package ptx

import (
	"math"
	"strconv"
	"strings"
)

const warpSize = "WARP_SZ"

// isKnown reports whether a name is anything but a label.
func (p *parser) isKnown(name string) bool {
	if _, ok := p.vectorElement(name); ok {
		return true
	}
	return name[0] == '%' || name == "_" || name == warpSize || p.scope.variable(name) != nil || p.functions[name] != nil
}

func (p *parser) operand() Operand {
	if p.accept("[") {
		return p.address()
	}
	first := p.termOrVector()
	if p.accept("|") {
		return Operand{Kind: Pair, Elems: []Operand{first, p.term()}}
	}
	return first
}

func (p *parser) termOrVector() Operand {
	if p.accept("{") {
		return Operand{Kind: Vector, Elems: p.terms("}")}
	}
	return p.term()
}

func (p *parser) terms(closing string) []Operand {
	var elems []Operand
	p.closedList(closing, func() { elems = append(elems, p.term()) })
	return elems
}

func (p *parser) address() Operand {
	base := p.term()
	address := Operand{Kind: Address, Offset: base.Offset + p.offset()}
	base.Offset = 0
	address.Elems = []Operand{base}
	// Textures and tensor maps have coordinates here.
	for p.accept(",") {
		address.Elems = append(address.Elems, p.termOrVector())
	}
	p.expect("]")
	return address
}

func (p *parser) offset() int64 {
	if p.tok.text == "+" || p.tok.text == "-" {
		return p.expression(0)
	}
	return 0
}

// term reads a name or a constant.
func (p *parser) term() Operand {
	if p.accept("!") {
		negated := p.name()
		negated.Negated = true
		return negated
	}
	if p.tok.kind == word && p.tok.text != warpSize {
		return p.name()
	}
	negative := p.accept("-")
	if literal, ok := floatLiteral(p.tok, negative); ok {
		p.next()
		return literal
	}
	first := p.unary()
	if negative {
		first = -first
	}
	return Operand{Kind: Integer, Bits: uint64(p.operators(first, 0))}
}

func (p *parser) name() Operand {
	line := p.tok.line
	name := p.take(word, "a name")
	if element, ok := p.vectorElement(name); ok {
		element.Offset = p.offset()
		return element
	}
	v := p.scope.variable(name)
	switch {
	case v != nil && v.Space == Reg && v.width != 0:
		vector := Operand{Kind: Vector}
		for i := range v.width {
			vector.Elems = append(vector.Elems, v.element(i))
		}
		return vector
	case v != nil && v.Space == Reg:
		return Operand{Kind: Register, Var: v, Name: name, Offset: p.offset()}
	case v != nil || p.functions[name] != nil:
		return Operand{Kind: Symbol, Var: v, Name: name, Offset: p.offset()}
	case name == "_":
		return Operand{Kind: Sink}
	case name[0] != '%':
		p.failAt(line, "%.60s is not declared", name)
	}
	return Operand{Kind: Special, Name: name}
}

// vectorElement reads a name such as v.y, or v.g for the same.
func (p *parser) vectorElement(name string) (Operand, bool) {
	stem, letter, _ := strings.Cut(name, ".")
	if len(letter) != 1 {
		return Operand{}, false
	}
	v, index := p.scope.variable(stem), strings.Index("xyzwrgba", letter)%4
	if v == nil || v.Space != Reg || index < 0 || index >= v.width {
		return Operand{}, false
	}
	return v.element(index), true
}

func floatLiteral(t token, negative bool) (Operand, bool) {
	if t.kind != number || len(t.text) < 2 {
		return Operand{}, false
	}
	literal, sign := Operand{Kind: Float64}, uint64(1<<63)
	var err error
	switch prefix := strings.ToLower(t.text[:2]); {
	case prefix == "0f":
		literal.Kind, sign = Float32, 1<<31
		literal.Bits, err = strconv.ParseUint(t.text[2:], 16, 32)
	case prefix == "0d":
		literal.Bits, err = strconv.ParseUint(t.text[2:], 16, 64)
	case prefix != "0x" && strings.ContainsAny(t.text, ".eE"):
		var value float64
		value, err = strconv.ParseFloat(t.text, 64)
		literal.Bits = math.Float64bits(value)
	default:
		return Operand{}, false
	}
	if negative {
		literal.Bits ^= sign
	}
	return literal, err == nil
}

func (p *parser) integer() int64 {
	value, err := strconv.ParseUint(strings.TrimSuffix(p.tok.text, "U"), 0, 64)
	if err != nil {
		p.fail("expected an integer, found %v", p.tok)
	}
	p.next()
	return int64(value)
}

func (p *parser) unary() int64 {
	if p.tok.kind == number {
		return p.integer()
	}
	defer p.nest()()
	switch {
	case p.accept(warpSize):
		return 32
	case p.accept("-"):
		return -p.unary()
	case p.accept("+"):
		return p.unary()
	case p.accept("~"):
		return ^p.unary()
	case p.accept("("):
		value := p.expression(0)
		p.expect(")")
		return value
	}
	return p.integer()
}

var precedence = map[string]int{"|": 1, "^": 2, "&": 3, "<<": 4, ">>": 4, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}

// expression reads a constant expression whose operators bind tighter than above.
func (p *parser) expression(above int) int64 { return p.operators(p.unary(), above) }

func (p *parser) operators(value int64, above int) int64 {
	for precedence[p.tok.text] > above {
		operator := p.next().text
		value = p.apply(operator, value, p.expression(precedence[operator]))
	}
	return value
}

func (p *parser) apply(operator string, a, b int64) int64 {
	switch operator {
	case "|":
		return a | b
	case "^":
		return a ^ b
	case "&":
		return a & b
	case "<<":
		return a << uint64(b)
	case ">>":
		return a >> uint64(b)
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	if b == 0 {
		p.fail("a constant is divided by zero")
	}
	if operator == "/" {
		return a / b
	}
	return a % b
}
