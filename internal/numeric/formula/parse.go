package formula

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxLength = 8192

var (
	tokenPattern = regexp.MustCompile(`0[xX][[:xdigit:]]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[fF]?|[A-Za-z_]\w*|\*\*|<<|>>|[<>=!+:]=|&&|\|\||\S`)
	namePattern  = regexp.MustCompile(`^[A-Za-z_]`)

	// levels holds the binary operators, the loosest first.
	levels = [][]string{
		{"||"}, {"&&"}, {"|"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
	}
)

// These are the levels of < and of +.
const relational, additive = 5, 7

type token struct {
	text string
	at   position
}

type parser struct {
	// tokens ends with an empty one.
	tokens []token
	last   token
	// tensor, if set, reads what follows a name that is not called.
	tensor func(name token) *expr
}

func newParser(text string) *parser {
	if len(text) > maxLength {
		position{}.fail("the formula has %d bytes; the most is %d", len(text), maxLength)
	}
	p, end := &parser{}, position{1, 1}
	for number, line := range strings.Split(text, "\n") {
		for _, span := range tokenPattern.FindAllStringIndex(line, -1) {
			p.tokens = append(p.tokens, token{line[span[0]:span[1]], position{number + 1, span[0] + 1}})
			end = position{number + 1, span[1] + 1}
		}
	}
	p.tokens = append(p.tokens, token{at: end})
	return p
}

func (p *parser) peek() string { return p.tokens[0].text }

func (p *parser) here() position { return p.tokens[0].at }

func (p *parser) next() token {
	p.last = p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return p.last
}

func (p *parser) accept(text string) bool { return p.peek() == text && p.next().text != "" }

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.missing("a " + text)
	}
}

// missing blames the end of the last token, which may be on an earlier line than the next.
func (p *parser) missing(what string) {
	at, where := p.here(), fmt.Sprintf("before %q", p.peek())
	if p.last.text != "" && (p.peek() == "" || at.line > p.last.at.line) {
		at, where = position{p.last.at.line, p.last.at.column + len(p.last.text)}, "at the end"
	}
	switch p.peek() {
	case "":
		where = "at the end"
	case "^":
		at.fail("write a power as x**2 or pow(x,2)")
	}
	at.fail("%s is missing %s", what, where)
}

// whole reads an expression that is all of the text.
func (p *parser) whole() *expr {
	e := p.conditional()
	if p.peek() != "" {
		p.missing("an operator")
	}
	return e
}

func (p *parser) conditional() *expr {
	e := p.binary(0)
	if !p.accept("?") {
		return e
	}
	yes := p.conditional()
	p.expect(":")
	return operator("?", e.at, e, yes, p.conditional())
}

func (p *parser) binary(level int) *expr {
	if level == len(levels) {
		return p.unary()
	}
	e := p.binary(level + 1)
	for count := 0; slices.Contains(levels[level], p.peek()); count++ {
		op := p.next()
		if level == relational && count > 0 {
			op.at.fail("comparisons do not chain; write a<x<b as a<x && x<b")
		}
		e = operator(op.text, e.at, e, p.binary(level+1))
	}
	return e
}

func (p *parser) unary() *expr {
	at := p.here()
	switch {
	case p.accept("-"):
		e := p.unary()
		if e.kind == numberExpr {
			return number(-e.value, at)
		}
		return operator("neg", at, e)
	case p.accept("+"):
		return p.unary()
	case p.accept("!"):
		return operator("==", at, p.unary(), number(0, at))
	}
	e := p.primary()
	if p.accept("**") {
		return &expr{kind: callExpr, text: "pow", at: at, operands: []*expr{e, p.unary()}}
	}
	return e
}

func number(x float64, at position) *expr {
	return &expr{kind: numberExpr, text: strconv.FormatFloat(x, 'g', -1, 64), value: x, at: at}
}

// parseNumber takes C's suffix for a float, and hexadecimal integers.
func parseNumber(text string) (float64, error) {
	if strings.HasPrefix(strings.ToLower(text), "0x") {
		return strconv.ParseFloat(text+"p0", 64)
	}
	return strconv.ParseFloat(strings.TrimRight(text, "fF"), 64)
}

func (p *parser) primary() *expr {
	if p.accept("(") {
		e := p.conditional()
		p.expect(")")
		return e
	}
	if !namePattern.MatchString(p.peek()) {
		x, err := parseNumber(p.peek())
		if err != nil {
			p.missing("a name or a number")
		}
		return number(x, p.next().at)
	}
	name := p.next()
	switch {
	case p.accept("("):
		return &expr{kind: callExpr, text: name.text, at: name.at, operands: p.list(")")}
	case p.tensor != nil:
		return p.tensor(name)
	case p.accept("["):
		return &expr{kind: subscriptExpr, text: name.text, at: name.at, operands: p.list("]")}
	}
	return &expr{kind: nameExpr, text: name.text, at: name.at}
}

func (p *parser) list(closing string) []*expr {
	items := []*expr{p.conditional()}
	for p.accept(",") {
		items = append(items, p.conditional())
	}
	p.expect(closing)
	return items
}
