package formula

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/internal/numeric/estimate"
)

type evaluation func(m *machine) estimate.Estimate

type node struct {
	eval evaluation
	// rounds is true where the result is a new number, which a kernel may store.
	rounds bool
}

// compiler turns expressions into functions, for one set of Values.
type compiler struct {
	Values
	formula *Formula
	steps   map[*Step]node
	// masks lets an exact infinity through sums and products, as a mask before a softmax needs.
	masks bool
	// These count what each machine must have room for.
	memos, sums, scans, factorsKept int
}

var comparisons = map[string]func(x, y float64) bool{
	"<": func(x, y float64) bool { return x < y }, "<=": func(x, y float64) bool { return x <= y },
	">": func(x, y float64) bool { return x > y }, ">=": func(x, y float64) bool { return x >= y },
	"==": func(x, y float64) bool { return x == y }, "!=": func(x, y float64) bool { return x != y },
}

func (c *compiler) real(e *expr) node {
	if e.kind == numberExpr || e.kind == scalarExpr {
		return c.general(e)
	}
	isCondition := comparisons[e.text] != nil || e.is("&&", "||", "floor")
	needsWhole := e.is("%", "cdiv", "pow2ceil") || e.isBitwise()
	if !needsWhole && !isWhole(e, noScalar, false) && (!isCondition || !isWhole(e, c.isWholeScalar, false)) {
		return c.general(e)
	}
	value, a := c.whole(e), c.Arithmetic
	return node{eval: func(m *machine) estimate.Estimate { return a.Constant(float64(value(m))) }}
}

// general is real without the short cut through whole numbers.
func (c *compiler) general(e *expr) node {
	switch {
	case e.kind == numberExpr:
		return c.constant(e.value)
	case e.kind == scalarExpr:
		return c.constant(c.Scalars[e.number])
	case e.kind == inputExpr:
		return c.input(e)
	case e.kind == stepExpr:
		return c.step(e)
	case e.kind == reductionExpr:
		return c.reduction(e)
	case e.is("+", "-"):
		return c.sum(e)
	case e.is("*", "/"), isSmallPower(e):
		return c.product(c.factors(e))
	case e.is("pow"):
		logarithm := c.apply("log", c.kept(e.operands[0]))
		return c.apply("exp", c.keep(c.product([]factor{{c.kept(e.operands[1]), 1}, {c.keep(logarithm), 1}})))
	}
	var x []evaluation
	for _, operand := range e.operands {
		x = append(x, c.kept(operand))
	}
	if estimate.Functions[e.text] != nil {
		return c.apply(e.text, x[0])
	}
	return node{eval: c.exactOperator(e.text, x)}
}

func (c *compiler) exactOperator(name string, x []evaluation) evaluation {
	zero := c.constant(0).eval
	switch name {
	case "neg":
		return negative(x[0])
	case "?":
		return choice(x[0], x[1], x[2])
	case "&&":
		return choice(x[0], test("!=", x[1], zero), zero)
	case "||":
		return choice(x[0], c.constant(1).eval, test("!=", x[1], zero))
	case "max":
		return func(m *machine) estimate.Estimate { return estimate.Max(x[0](m), x[1](m)) }
	case "fmax":
		return func(m *machine) estimate.Estimate { return estimate.Fmax(x[0](m), x[1](m)) }
	case "min":
		return negative(c.exactOperator("max", []evaluation{negative(x[0]), negative(x[1])}))
	case "fmin":
		return negative(c.exactOperator("fmax", []evaluation{negative(x[0]), negative(x[1])}))
	}
	return test(name, x[0], x[1])
}

func (c *compiler) constant(x float64) node {
	value := c.Arithmetic.Constant(x)
	return node{eval: func(*machine) estimate.Estimate { return value }}
}

func (c *compiler) kept(e *expr) evaluation { return c.keep(c.real(e)) }

// keep makes an intermediate of a node.
func (c *compiler) keep(n node) evaluation {
	if !n.rounds {
		return n.eval
	}
	a, masks := c.Arithmetic, c.masks
	return func(m *machine) estimate.Estimate {
		e := n.eval(m)
		if masks && (e.IsInf() || e.IsZero()) {
			return e
		}
		return a.Keep(e)
	}
}

func negative(x evaluation) evaluation {
	return func(m *machine) estimate.Estimate { return x(m).Neg() }
}

func test(operator string, x, y evaluation) evaluation {
	holds := comparisons[operator]
	return func(m *machine) estimate.Estimate { return estimate.Test(holds, x(m), y(m)) }
}

// choice leaves out the branch that is surely not taken, which may read beyond a tensor.
func choice(condition, yes, no evaluation) evaluation {
	return func(m *machine) estimate.Estimate {
		switch holds := condition(m); {
		case holds.Error != 0:
			return estimate.Select(holds, yes(m), no(m))
		case holds.Value != 0:
			return yes(m)
		}
		return no(m)
	}
}

func (c *compiler) apply(name string, x evaluation) node {
	f, a := estimate.Functions[name], c.Arithmetic
	return node{func(m *machine) estimate.Estimate { return a.Apply(f, x(m)) }, !f.Exact()}
}

// subscripts returns a function that gives an element's subscripts, and reports whether they lie in the tensor.
func (c *compiler) subscripts(e *expr) func(m *machine, at *[mostAxes]int) bool {
	shape := e.tensor.Shape(c.Sizes)
	var subscripts []whole
	for _, subscript := range e.operands {
		subscripts = append(subscripts, c.whole(subscript))
	}
	return func(m *machine, at *[mostAxes]int) bool {
		var found [mostAxes]int
		for axis, subscript := range subscripts {
			if found[axis] = subscript(m); uint(found[axis]) >= uint(shape[axis]) {
				m.fail("in %v, %v reaches %d, but that axis has %d elements; mend the subscript, guard it with ?:, or "+
					"narrow the sizes with where", e, e.operands[axis], found[axis], shape[axis])
				return false
			}
		}
		*at = found
		return true
	}
}

func (c *compiler) input(e *expr) node {
	shape, subscripts := e.tensor.Shape(c.Sizes)[:len(e.operands)], c.subscripts(e)
	length := 1
	for _, axis := range shape {
		length *= axis
	}
	a, t, read := c.Arithmetic, e.tensor, c.Read
	if e.traits&MayStray == 0 {
		var slots []int
		for _, subscript := range e.operands {
			slots = append(slots, subscript.indices[0].slot)
		}
		return node{eval: func(m *machine) estimate.Estimate {
			at := 0
			for axis, slot := range slots {
				at = at*shape[axis] + m.indices[slot]
			}
			return a.Input(m.load(t, length, at, read))
		}}
	}
	return node{eval: func(m *machine) estimate.Estimate {
		if !subscripts(m, &m.subscripts) {
			return estimate.Undefined
		}
		at := 0
		for axis, length := range shape {
			at = at*length + m.subscripts[axis]
		}
		return a.Input(m.load(t, length, at, read))
	}}
}

func (c *compiler) step(e *expr) node {
	step, subscripts := e.tensor.Result, c.subscripts(e)
	body, found := c.steps[step]
	if !found {
		body = c.readBack(e.tensor, c.real(step.body))
		body.eval = c.remembered(body.eval, step.indices)
		c.steps[step] = body
	}
	return node{rounds: body.rounds, eval: func(m *machine) estimate.Estimate {
		if !subscripts(m, &m.subscripts) {
			return estimate.Undefined
		}
		for axis, i := range step.indices {
			m.indices[i.slot] = m.subscripts[axis]
		}
		return body.eval(m)
	}}
}

// readBack lets a kernel go on from an output as it was stored.
func (c *compiler) readBack(t *Tensor, n node) node {
	if c.Rounding == nil || !n.rounds || !slices.Contains(c.formula.Outputs, t) {
		return n
	}
	eval := c.keep(n)
	return node{eval: func(m *machine) estimate.Estimate {
		e := eval(m)
		if e.Known() && !math.IsInf(e.Value, 0) {
			// Where keep has allowed for a 16-bit format, this is the same rounding.
			cost := c.Rounding(t, e.Size())
			e.Error += max(cost-c.Arithmetic.Stored*e.Size(), 0)
			e.Exact = e.Exact && cost <= max(c.Arithmetic.Stored, c.Arithmetic.Unit)*e.Size()
		}
		return e
	}}
}
