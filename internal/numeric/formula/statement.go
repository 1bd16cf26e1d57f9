package formula

import (
	"math"
	"slices"
)

// statement is a declaration, or a step if it has a body.
type statement struct {
	name token
	// subscripts are a declaration's lengths, or a step's indices.
	subscripts []*expr
	dtype      token
	least      int
	limit      *expr
	orders     []string

	// assigns is =, += or :=.
	assigns string
	body    *expr
}

func (p *parser) statements() (all []*statement) {
	for p.peek() != "" {
		if !p.accept(";") && !p.accept(",") {
			all = append(all, p.statement())
		}
	}
	return all
}

func (p *parser) statement() *statement {
	s := &statement{name: p.name("a tensor's name")}
	if p.accept("[") {
		s.subscripts = p.list("]")
	}
	if p.accept(":") {
		p.dtype(s)
	}
	if !slices.Contains([]string{"=", "+=", ":="}, p.peek()) {
		if s.subscripts == nil {
			s.name.at.fail("%s needs lengths, as in %[1]s[rows,cols], or a value, as in %[1]s = ...", s.name.text)
		}
		if p.peek() == "<" || p.peek() == "<=" {
			p.here().fail("a range follows a dtype, as in %s[rows]:int32<cols", s.name.text)
		}
		return s
	}
	s.assigns = p.next().text
	s.body = p.conditional()
	if p.peek() != "" && p.peek() != ";" && p.here().line == p.last.at.line {
		p.missing("an operator")
	}
	return s
}

func (p *parser) name(what string) token {
	if !namePattern.MatchString(p.peek()) {
		p.missing(what)
	}
	return p.next()
}

// dtype reads such as float32, int32<cols, or 1<=int32<=keys:sorted.
func (p *parser) dtype(s *statement) {
	hasLeast := !namePattern.MatchString(p.peek())
	if hasLeast {
		least := p.unary()
		if least.kind != numberExpr || !isWholeNumber(least.value) {
			least.at.fail("the least value is a whole number, as in 1<=int32<=cols")
		}
		s.least = int(least.value)
		p.expect("<=")
	}
	s.dtype = p.name("a dtype")
	switch {
	case p.accept("<"):
		s.limit = p.binary(additive)
	case p.accept("<="):
		s.limit = successor(p.binary(additive))
	case hasLeast:
		p.missing("the greatest value, as in 1<=int32<=cols,")
	}
	for s.limit != nil && p.accept(":") {
		order := p.name("sorted or distinct")
		if order.text != "sorted" && order.text != "distinct" {
			order.at.fail("an index tensor can be sorted or distinct, but not %s", order.text)
		}
		s.orders = append(s.orders, order.text)
	}
}

func successor(e *expr) *expr { return operator("+", e.at, e, number(1, e.at)) }

func isWholeNumber(x float64) bool { return x == math.Trunc(x) && math.Abs(x) <= 1<<31 }
