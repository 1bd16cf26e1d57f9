package formula

import (
	"maps"
	"math"
	"slices"

	"github.com/kspec-go/kspec/internal/numeric/estimate"
)

type estimates = []estimate.Estimate

func newNode(compute func(*Values, estimates) estimate.Estimate, operands ...*node) *node {
	n := &node{operands: operands, compute: compute, steps: 1}
	for _, operand := range operands {
		n.steps += operand.steps
		n.gated = n.gated || operand.gated
	}
	return n
}

func literal(x float64) *node {
	n := newNode(func(v *Values, _ estimates) estimate.Estimate { return v.Arithmetic.Constant(x) })
	n.number = &x
	return n
}

func chain(op byte, operands ...*node) *node {
	var flat []*node
	for _, operand := range operands {
		if operand.chain == op {
			flat = append(flat, operand.operands...)
		} else {
			flat = append(flat, operand)
		}
	}
	n := newNode(func(v *Values, in estimates) estimate.Estimate {
		if op == '+' {
			return v.Arithmetic.Sum(in)
		}
		return v.Arithmetic.Product(in)
	}, flat...)
	n.chain, n.rounds = op, true
	return n
}

func negative(x *node) *node {
	if x.number != nil {
		return literal(-*x.number)
	}
	return newNode(func(_ *Values, in estimates) estimate.Estimate { return in[0].Neg() }, x)
}

func reciprocal(x *node) *node {
	return newNode(func(v *Values, in estimates) estimate.Estimate { return v.Arithmetic.Reciprocal(in[0]) }, x)
}

func apply(name string, x *node) *node {
	f := estimate.Functions[name]
	n := newNode(func(v *Values, in estimates) estimate.Estimate { return v.Arithmetic.Apply(f, in[0]) }, x)
	n.rounds, n.gated = !f.Exact(), n.gated || f.IsGate()
	return n
}

// maximum is estimate.Max or estimate.Fmax.
type maximum func(x, y estimate.Estimate) estimate.Estimate

func (m maximum) greater(x, y *node) *node {
	return newNode(func(_ *Values, in estimates) estimate.Estimate { return m(in[0], in[1]) }, x, y)
}

func (m maximum) lesser(x, y *node) *node { return negative(m.greater(negative(x), negative(y))) }

func choice(condition, yes, no *node) *node {
	return newNode(func(_ *Values, in estimates) estimate.Estimate { return estimate.Select(in[0], in[1], in[2]) }, condition, yes, no)
}

var comparisons = map[string]func(x, y float64) bool{
	"<": func(x, y float64) bool { return x < y }, "<=": func(x, y float64) bool { return x <= y },
	">": func(x, y float64) bool { return x > y }, ">=": func(x, y float64) bool { return x >= y },
	"==": func(x, y float64) bool { return x == y }, "!=": func(x, y float64) bool { return x != y },
}

func test(op string, x, y *node) *node {
	holds := comparisons[op]
	return newNode(func(_ *Values, in estimates) estimate.Estimate { return estimate.Test(holds, in[0], in[1]) }, x, y)
}

// power multiplies out a small whole exponent, which leaves the base free to be negative.
func power(base, exponent *node) *node {
	const mostFactors = 8
	if n := exponent.number; n != nil && *n == math.Trunc(*n) && math.Abs(*n) <= mostFactors {
		factors := slices.Repeat([]*node{base}, int(math.Abs(*n)))
		if *n < 0 {
			factors = slices.Repeat([]*node{reciprocal(base)}, len(factors))
		}
		for len(factors) < 2 {
			factors = append(factors, literal(1))
		}
		return chain('*', factors...)
	}
	return apply("exp", chain('*', exponent, apply("log", base)))
}

type function struct {
	arity int
	build func(x []*node) *node
}

var functions = func() map[string]function {
	keeping, dropping := maximum(estimate.Max), maximum(estimate.Fmax)
	all := map[string]function{
		"max":   {2, func(x []*node) *node { return keeping.greater(x[0], x[1]) }},
		"min":   {2, func(x []*node) *node { return keeping.lesser(x[0], x[1]) }},
		"fmax":  {2, func(x []*node) *node { return dropping.greater(x[0], x[1]) }},
		"fmin":  {2, func(x []*node) *node { return dropping.lesser(x[0], x[1]) }},
		"pow":   {2, func(x []*node) *node { return power(x[0], x[1]) }},
		"clamp": {3, func(x []*node) *node { return keeping.lesser(keeping.greater(x[0], x[1]), x[2]) }},
		"where": {3, func(x []*node) *node { return choice(x[0], x[1], x[2]) }},
		"fma":   {3, func(x []*node) *node { return chain('+', chain('*', x[0], x[1]), x[2]) }},
	}
	for name := range estimate.Functions {
		all[name] = function{1, func(x []*node) *node { return apply(name, x[0]) }}
	}
	return all
}()

// Functions lists the names that a formula can call.
func Functions() []string { return slices.Sorted(maps.Keys(functions)) }
