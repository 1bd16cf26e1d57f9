package directive

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxDepth = 64

var (
	tokenPattern = regexp.MustCompile(`(?s)^(?:[A-Za-z_][\w.]*|[0-9][\w.']*|<<|>>|<=|>=|==|!=|&&|\|\||.)`)
	namePattern  = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)
	powerPattern = regexp.MustCompile(`\b(?:2|10) *\^ *\d`)
	// levels has C's binary operators, the loosest first.
	levels = [][]string{
		{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
	}
	// arities has the fewest and the most arguments of each function.
	arities = map[string][2]int{"cdiv": {2, 2}, "min": {2, 8}, "max": {2, 8}, "pow2ceil": {1, 1}}
)

// exprParser descends recursively. After an error it sees only the end of the text.
type exprParser struct {
	text      string
	at, depth int
	// resolve returns the proper spelling of a name.
	resolve func(name string) (string, error)
	err     error
}

func parseExpr(text string, resolve func(string) (string, error)) (*Expr, error) {
	p := &exprParser{text: text, resolve: resolve}
	if powerPattern.MatchString(text) {
		p.fail(fmt.Errorf("%q has ^, which in C is no power but an exclusive or; write 2^15 as (1<<15) or 32768", text))
	}
	e := p.conditional()
	if p.peek() != "" {
		p.unexpected("an operator")
	}
	return e, p.err
}

func (p *exprParser) peek() string {
	if p.err != nil {
		return ""
	}
	p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at:], " "))
	return tokenPattern.FindString(p.text[p.at:])
}

// take consumes the next token and returns it, if it is one of those given.
func (p *exprParser) take(tokens ...string) string {
	token := p.peek()
	if !slices.Contains(tokens, token) {
		return ""
	}
	p.at += len(token)
	return token
}

func (p *exprParser) expect(token string) {
	if p.take(token) == "" {
		p.unexpected(strconv.Quote(token))
	}
}

func (p *exprParser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *exprParser) unexpected(want string) {
	switch token := p.peek(); token {
	case "":
		p.fail(fmt.Errorf("%q ends where it needs %s", p.text, want))
	case "=":
		p.fail(fmt.Errorf("%q has = where it needs %s; equality is ==", p.text, want))
	default:
		p.fail(fmt.Errorf("%q has %q where it needs %s", p.text, token, want))
	}
}

func (p *exprParser) node(start int, op string, operands ...*Expr) *Expr {
	return &Expr{op: op, operands: operands, text: strings.TrimSpace(p.text[start:p.at])}
}

func (p *exprParser) conditional() *Expr {
	start := p.at
	condition := p.binary(0)
	if p.take("?") == "" {
		return condition
	}
	then := p.conditional()
	p.expect(":")
	return p.node(start, "?", condition, then, p.conditional())
}

func (p *exprParser) binary(level int) *Expr {
	if level == len(levels) {
		return p.unary()
	}
	start, chained := p.at, false
	left := p.binary(level + 1)
	for op := p.take(levels[level]...); op != ""; op = p.take(levels[level]...) {
		if chained && slices.Contains(levels[level], "<") {
			p.fail(fmt.Errorf("%q chains comparisons, which in C compares a truth value; join them with &&", p.text))
		}
		left, chained = p.node(start, op, left, p.binary(level+1)), true
	}
	return left
}

func (p *exprParser) unary() *Expr {
	if p.depth++; p.depth > maxDepth {
		p.fail(fmt.Errorf("the expression is nested more than %d deep", maxDepth))
	}
	defer func() { p.depth-- }()
	start := p.at
	if op := p.take("-", "+", "!", "~"); op != "" {
		return p.node(start, op, p.unary())
	}
	if p.take("(") != "" {
		inner := p.conditional()
		p.expect(")")
		return inner
	}
	token, leaf := p.peek(), &Expr{}
	var err error
	switch {
	case token != "" && token[0] >= '0' && token[0] <= '9':
		p.take(token)
		leaf.number, err = parseNumber(token)
	case !namePattern.MatchString(token):
		p.unexpected("a number or a name")
	case p.take(token) != "" && p.take("(") != "":
		return p.call(start, token)
	default:
		leaf.name, err = p.resolve(token)
	}
	p.fail(err)
	leaf.text = token
	return leaf
}

func (p *exprParser) call(start int, written string) *Expr {
	name := strings.ToLower(written)
	arity, known := arities[name]
	if !known {
		p.fail(unknown("function", written, []string{"cdiv", "min", "max", "pow2ceil"}))
	}
	operands := []*Expr{p.conditional()}
	for p.take(",") != "" {
		operands = append(operands, p.conditional())
	}
	p.expect(")")
	if len(operands) < arity[0] || len(operands) > arity[1] {
		p.fail(fmt.Errorf("%s cannot take %d arguments", name, len(operands)))
	}
	return p.node(start, name, operands...)
}

// parseNumber reads C's integer literals.
func parseNumber(token string) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimRight(strings.ReplaceAll(token, "'", ""), "uUlL"), 0, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s does not fit in 64 bits", token)
	case err != nil:
		return 0, fmt.Errorf("%s is not an integer", token)
	}
	return n, nil
}
