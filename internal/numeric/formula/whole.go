package formula

import (
	"math"
	"math/bits"
	"slices"
)

// whole computes with integers, in which / and % round down.
type whole func(m *machine) int

func anyScalar(int) bool { return true }

func noScalar(int) bool { return false }

// isWhole reports whether e has only whole numbers. Unless divides is set, it must also be the same on real numbers.
func isWhole(e *expr, scalar func(number int) bool, divides bool) bool {
	all := func(scalar func(int) bool, divides bool) bool {
		return !slices.ContainsFunc(e.operands, func(operand *expr) bool { return !isWhole(operand, scalar, divides) })
	}
	switch {
	case e.kind == numberExpr:
		return isWholeNumber(e.value)
	case e.kind == scalarExpr:
		return scalar(e.number)
	case e.kind == sizeExpr, e.kind == indexExpr, e.kind == constantExpr:
		return true
	case e.kind == inputExpr:
		return e.tensor.IsIndex() || e.tensor.Packed || e.tensor.integer && e.tensor.Source != nil
	case e.kind == stepExpr:
		return e.tensor.Result.whole
	case e.is("/"):
		// A quotient must not change its meaning with the value of a scalar.
		return divides && all(noScalar, true)
	case e.is("floor"):
		x := e.operands[0]
		return x.is("/") && isWhole(x.operands[0], scalar, false) && isWhole(x.operands[1], scalar, false)
	case e.is("%", "cdiv", "pow2ceil"), e.isBitwise(), comparisons[e.text] != nil:
		return all(scalar, true)
	}
	return e.is("+", "-", "*", "neg", "?", "&&", "||", "min", "max", "abs") && all(scalar, divides)
}

// isLength reports whether e is a whole number that follows from the sizes alone.
func (e *expr) isLength() bool {
	return e.isFixed() && isWhole(e, noScalar, true) && !e.contains(func(e *expr) bool { return e.kind == stepExpr })
}

// lengthAt evaluates an expression of sizes.
func lengthAt(e *expr, sizes []int) int {
	if e.kind == sizeExpr {
		return sizes[e.number]
	}
	var m machine
	length := (&compiler{Values: Values{Sizes: sizes}}).wholeNode(e)(&m)
	if m.fault != nil {
		return 0
	}
	return max(length, 0)
}

var wholeOperators = map[string]func(x, y int) int{
	"+":   func(x, y int) int { return x + y },
	"-":   func(x, y int) int { return x - y },
	"*":   func(x, y int) int { return x * y },
	"&":   func(x, y int) int { return x & y },
	"|":   func(x, y int) int { return x | y },
	"<<":  func(x, y int) int { return x << uint(y) },
	">>":  func(x, y int) int { return x >> uint(y) },
	"min": func(x, y int) int { return min(x, y) },
	"max": func(x, y int) int { return max(x, y) },
}

var divisions = map[string]func(x, y int) int{
	"/":    floorDiv,
	"%":    func(x, y int) int { return x - y*floorDiv(x, y) },
	"cdiv": func(x, y int) int { return -floorDiv(-x, y) },
}

func floorDiv(x, y int) int {
	if x%y != 0 && (x < 0) != (y < 0) {
		return x/y - 1
	}
	return x / y
}

func truth(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (c *compiler) whole(e *expr) whole {
	value := c.wholeNode(e)
	if !e.isLength() {
		return value
	}
	var m machine
	if n := value(&m); m.fault == nil {
		return func(*machine) int { return n }
	}
	return value
}

func (c *compiler) wholeNode(e *expr) whole {
	switch {
	case e.kind == sizeExpr:
		size := c.Sizes[e.number]
		return func(*machine) int { return size }
	case e.kind == numberExpr && isWholeNumber(e.value):
		return func(*machine) int { return int(e.value) }
	case e.kind == indexExpr:
		slot := e.indices[0].slot
		return func(m *machine) int { return m.indices[slot] }
	case e.kind == constantExpr, e.is("floor") && isWhole(e, c.isWholeScalar, true):
		return c.whole(e.operands[0])
	case e.is("?"):
		condition, yes, no := c.condition(e.operands[0]), c.whole(e.operands[1]), c.whole(e.operands[2])
		return func(m *machine) int {
			if condition(m) != 0 {
				return yes(m)
			}
			return no(m)
		}
	case e.is("neg", "abs", "pow2ceil"):
		return wholeFunction(e.text, c.whole(e.operands[0]))
	case e.is("+", "-", "*", "/", "%", "cdiv", "min", "max"), e.isBitwise(),
		e.kind == operatorExpr && isWhole(e, c.isWholeScalar, true):
		return wholeOperator(e, c.whole(e.operands[0]), c.whole(e.operands[1]))
	}
	return c.rounded(e)
}

func (c *compiler) isWholeScalar(number int) bool { return isWholeNumber(c.Scalars[number]) }

func (c *compiler) condition(e *expr) whole {
	if isWhole(e, c.isWholeScalar, true) {
		return c.whole(e)
	}
	value := c.real(e).eval
	return func(m *machine) int { return truth(value(m).Value != 0) }
}

// rounded takes a whole number from a tensor, a scalar or any other real expression.
func (c *compiler) rounded(e *expr) whole {
	value := c.general(e).eval
	return func(m *machine) int {
		x := value(m).Value
		if x != math.Trunc(x) || math.Abs(x) > 1<<53 {
			m.fail("%v is %v, where a whole number is needed", e, x)
			return 0
		}
		return int(x)
	}
}

func wholeFunction(name string, x whole) whole {
	switch name {
	case "neg":
		return func(m *machine) int { return -x(m) }
	case "abs":
		return func(m *machine) int { n := x(m); return max(n, -n) }
	}
	return func(m *machine) int { return 1 << bits.Len(uint(max(x(m), 1)-1)) }
}

func wholeOperator(e *expr, x, y whole) whole {
	if f := wholeOperators[e.text]; f != nil {
		return func(m *machine) int { return f(x(m), y(m)) }
	}
	if holds := comparisons[e.text]; holds != nil {
		return func(m *machine) int { return truth(holds(float64(x(m)), float64(y(m)))) }
	}
	switch e.text {
	case "&&":
		return func(m *machine) int { return truth(x(m) != 0 && y(m) != 0) }
	case "||":
		return func(m *machine) int { return truth(x(m) != 0 || y(m) != 0) }
	}
	divide := divisions[e.text]
	return func(m *machine) int {
		divisor := y(m)
		if divisor == 0 {
			m.fail("%v divides by zero", e)
			return 0
		}
		return divide(x(m), divisor)
	}
}
