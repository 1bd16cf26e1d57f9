package formula

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/internal/numeric/estimate"
)

const (
	maxLength = 1024
	maxSteps  = 1024
)

var (
	tokenPattern = regexp.MustCompile(`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[fF]?|[A-Za-z_]\w*|\[[^\]]*\]|\*\*|[<>=!]=|&&|\|\||\S`)
	namePattern  = regexp.MustCompile(`^[A-Za-z_]`)

	constants = map[string]float64{"pi": math.Pi, "inf": math.Inf(1), "infinity": math.Inf(1)}
	// levels holds the binary operators, the loosest first.
	levels = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/"}}
)

// parser keeps its first error, and from then on sees the end of the text.
type parser struct {
	*Formula
	tokens, scalars []string
	err             error
}

// Parse reads a formula. A name among scalars is a number that is given later, and any other is a tensor.
func Parse(text string, scalars []string) (*Formula, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("the formula has %d bytes; the most is %d", len(text), maxLength)
	}
	p := &parser{Formula: &Formula{Output: "y"}, tokens: tokenPattern.FindAllString(text, -1), scalars: scalars}
	if len(p.tokens) > 1 && p.tokens[1] == "=" && namePattern.MatchString(p.tokens[0]) {
		p.Output, p.tokens = p.tokens[0], p.tokens[2:]
	}
	p.root = p.conditional()
	switch {
	case p.peek() == "^":
		p.fail(errors.New("write a power as x**2 or pow(x,2)"))
	case p.peek() != "":
		p.fail(fmt.Errorf("an operator is missing before %q", p.peek()))
	case len(p.Tensors) == 0:
		p.fail(errors.New("it names no tensor"))
	}
	if p.err != nil {
		return nil, fmt.Errorf("bad formula %q: %w", text, p.err)
	}
	return p.Formula, nil
}

func (p *parser) fail(err error) *node {
	if p.err == nil {
		p.err, p.tokens = err, nil
	}
	return literal(0)
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *parser) accept(token string) bool { return p.peek() == token && p.next() != "" }

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail(fmt.Errorf("a %s is missing %s", token, before(p.peek())))
	}
}

func before(token string) string {
	if token == "" {
		return "at the end"
	}
	return fmt.Sprintf("before %q", token)
}

// bounded stops nested powers from multiplying out without limit.
func (p *parser) bounded(n *node) *node {
	if n.steps > maxSteps {
		return p.fail(fmt.Errorf("it has more than %d steps", maxSteps))
	}
	return n
}

func (p *parser) conditional() *node {
	n := p.binary(0)
	if p.accept("?") {
		yes := p.conditional()
		p.expect(":")
		n = choice(n, yes, p.conditional())
	}
	return p.bounded(n)
}

func (p *parser) binary(level int) *node {
	if level == len(levels) {
		return p.unary()
	}
	n := p.binary(level + 1)
	for slices.Contains(levels[level], p.peek()) {
		op := p.next()
		n = p.bounded(combine(op, n, p.binary(level+1)))
	}
	return n
}

func combine(op string, x, y *node) *node {
	switch op {
	case "+", "*":
		return chain(op[0], x, y)
	case "-":
		return chain('+', x, negative(y))
	case "/":
		return chain('*', x, reciprocal(y))
	case "&&":
		return choice(x, test("!=", y, literal(0)), literal(0))
	case "||":
		return choice(x, literal(1), test("!=", y, literal(0)))
	}
	return test(op, x, y)
}

func (p *parser) unary() *node {
	switch {
	case p.accept("-"):
		return negative(p.unary())
	case p.accept("+"):
		return p.unary()
	case p.accept("!"):
		return test("==", p.unary(), literal(0))
	}
	n := p.primary()
	if p.accept("**") {
		return p.bounded(power(n, p.unary()))
	}
	return n
}

func (p *parser) primary() *node {
	token := p.next()
	switch {
	case token == "(":
		defer p.expect(")")
		return p.conditional()
	case !namePattern.MatchString(token):
		x, err := strconv.ParseFloat(strings.TrimRight(token, "fF"), 64)
		if err != nil {
			return p.fail(fmt.Errorf("a name or a number is missing %s", before(token)))
		}
		return literal(x)
	case p.accept("("):
		return p.call(token)
	case slices.Contains(p.scalars, token):
		i := intern(&p.Scalars, token)
		return newNode(func(v *Values, _ estimates) estimate.Estimate { return v.Arithmetic.Constant(v.Scalars[i]) })
	}
	if x, found := constants[strings.TrimPrefix(strings.ToLower(token), "m_")]; found {
		return literal(x)
	}
	return p.tensor(token)
}

// intern returns an item's index in a list, which gains it if need be.
func intern[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}

func (p *parser) call(name string) *node {
	args := []*node{p.conditional()}
	for p.accept(",") {
		args = append(args, p.conditional())
	}
	p.expect(")")
	// C has fabs, expf, fmaxf and __expf.
	bare := strings.TrimLeft(strings.ToLower(name), "_")
	short := strings.TrimSuffix(bare, "f")
	for _, spelling := range []string{bare, short, strings.TrimPrefix(short, "f")} {
		if f, found := functions[spelling]; found && len(args) == f.arity {
			return f.build(args)
		} else if found {
			return p.fail(fmt.Errorf("%s takes %d operands, not %d", name, f.arity, len(args)))
		}
	}
	return p.fail(fmt.Errorf("unknown function %q: use one of %s", name, strings.Join(Functions(), ", ")))
}
