package directive

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"
)

// Expr is an integer expression, with C's operators and precedence, in 64 bits.
type Expr struct {
	// op is an operator or a function. It is empty for a name or a number.
	op       string
	operands []*Expr
	name     string
	number   int64
	text     string
}

// Env gives the value of each name in an expression.
type Env func(name string) (int64, error)

var (
	errOverflow = errors.New("the result does not fit in 64 bits")
	errDivision = errors.New("division by zero")
	errShift    = errors.New("the shift must be from 0 to 63")
)

// String returns the expression as it was written.
func (e *Expr) String() string { return e.text }

// EqualNames returns those of an expression such as m==n, and otherwise at least one empty name.
func (e *Expr) EqualNames() (left, right string) {
	if e.op != "==" {
		return "", ""
	}
	return e.operands[0].name, e.operands[1].name
}

// Eval computes the expression. Overflow and division by zero are errors. As in C, &&, || and ?: skip what they do not need.
func (e *Expr) Eval(env Env) (int64, error) {
	switch {
	case e.name != "":
		return env(e.name)
	case e.op == "":
		return e.number, nil
	}
	a, err := e.operands[0].Eval(env)
	switch {
	case err != nil:
		return 0, err
	case e.op == "?":
		return e.operands[2-truth(a != 0)].Eval(env)
	case e.op == "&&" && a == 0, e.op == "||" && a != 0:
		return truth(a != 0), nil
	case len(e.operands) == 1:
		a, err = unary(e.op, a)
	}
	for _, operand := range e.operands[1:] {
		var b int64
		if b, err = operand.Eval(env); err != nil {
			return 0, err
		}
		a, err = binary(e.op, a, b)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", e, err)
	}
	return a, nil
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func unary(op string, a int64) (int64, error) {
	switch op {
	case "-":
		return binary("-", 0, a)
	case "!":
		return truth(a == 0), nil
	case "~":
		return ^a, nil
	case "pow2ceil":
		if a > 1<<62 {
			return 0, errOverflow
		}
		return 1 << bits.Len64(uint64(max(a, 1)-1)), nil
	}
	return a, nil
}

func binary(op string, a, b int64) (int64, error) {
	switch op {
	case "+":
		return checked(a+b, a+b > a == (b > 0))
	case "-":
		return checked(a-b, a-b < a == (b > 0))
	case "*":
		return checked(a*b, a == int64(int32(a)) && b == int64(int32(b)) || new(big.Int).Mul(big.NewInt(a), big.NewInt(b)).IsInt64())
	case "/", "%", "cdiv":
		return divide(op, a, b)
	case "<<", ">>":
		return shift(op, a, b)
	case "&":
		return a & b, nil
	case "|":
		return a | b, nil
	case "^":
		return a ^ b, nil
	case "&&", "||":
		return truth(b != 0), nil
	case "min":
		return min(a, b), nil
	case "max":
		return max(a, b), nil
	}
	return truth(compare(op, a, b)), nil
}

func checked(value int64, fits bool) (int64, error) {
	if !fits {
		return 0, errOverflow
	}
	return value, nil
}

func divide(op string, a, b int64) (int64, error) {
	switch {
	case b == 0:
		return 0, errDivision
	case a == math.MinInt64 && b == -1:
		return 0, errOverflow
	case op == "%":
		return a % b, nil
	}
	return a/b + truth(op == "cdiv" && a%b != 0 && a < 0 == (b < 0)), nil
}

func shift(op string, a, b int64) (int64, error) {
	switch {
	case b < 0 || b > 63:
		return 0, errShift
	case op == ">>":
		return a >> b, nil
	}
	return checked(a<<b, a<<b>>b == a)
}

func compare(op string, a, b int64) bool {
	switch op {
	case "<":
		return a < b
	case "<=":
		return a <= b
	case ">":
		return a > b
	case ">=":
		return a >= b
	case "==":
		return a == b
	}
	return a != b
}

func (e *Expr) walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	for _, operand := range e.operands {
		operand.walk(visit)
	}
}

// Names lists the names that the expression uses. Like the other queries, it takes a nil expression.
func (e *Expr) Names() (names []string) {
	e.walk(func(part *Expr) {
		if part.name != "" && !slices.Contains(names, part.name) {
			names = append(names, part.name)
		}
	})
	return names
}

// Divisors lists what the expression divides by.
func (e *Expr) Divisors() (divisors []*Expr) {
	e.walk(func(part *Expr) {
		if part.op == "/" || part.op == "%" || part.op == "cdiv" {
			divisors = append(divisors, part.operands[1])
		}
	})
	return divisors
}

// Contests lists the pairs that the expression compares, min and max included. It changes course where a pair's order does.
func (e *Expr) Contests() (pairs [][2]*Expr) {
	e.walk(func(part *Expr) {
		if slices.Contains([]string{"<", "<=", ">", ">=", "==", "!=", "min", "max"}, part.op) {
			for i, a := range part.operands {
				for _, b := range part.operands[:i] {
					pairs = append(pairs, [2]*Expr{b, a})
				}
			}
		}
	})
	return pairs
}

// Conjuncts splits a condition at its outermost &&s.
func (e *Expr) Conjuncts() []*Expr {
	switch {
	case e == nil:
		return nil
	case e.op == "&&":
		return append(e.operands[0].Conjuncts(), e.operands[1].Conjuncts()...)
	}
	return []*Expr{e}
}
