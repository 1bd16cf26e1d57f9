package formula

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/internal/numeric/estimate"
)

// operand is a term or a factor of a chain, which takes in others of its kind so that their order is free.
type operand struct {
	*expr
	// inverse is set for what is subtracted, or divided by.
	inverse bool
	times   int
}

func termsOf(e *expr) []operand {
	switch {
	case e.is("+"):
		return append(termsOf(e.operands[0]), termsOf(e.operands[1])...)
	case e.is("-"):
		return append(termsOf(e.operands[0]), operand{e.operands[1], true, 1})
	}
	return []operand{{e, false, 1}}
}

// isSmallPower reports whether e has a whole exponent that is multiplied out, which leaves the base free to be negative.
func isSmallPower(e *expr) bool {
	const mostFactors = 8
	if !e.is("pow") {
		return false
	}
	exponent := e.operands[1]
	return exponent.kind == numberExpr && isWholeNumber(exponent.value) && math.Abs(exponent.value) <= mostFactors
}

func factorsOf(e *expr) []operand {
	switch {
	case e.is("*"):
		return append(factorsOf(e.operands[0]), factorsOf(e.operands[1])...)
	case e.is("/"):
		return append(factorsOf(e.operands[0]), operand{e.operands[1], true, 1})
	case isSmallPower(e):
		exponent := e.operands[1].value
		return []operand{{e.operands[0], exponent < 0, int(math.Abs(exponent))}}
	}
	return []operand{{e, false, 1}}
}

type factor struct {
	eval  evaluation
	times int
}

func (c *compiler) factors(e *expr) (all []factor) {
	a := c.Arithmetic
	for _, f := range factorsOf(e) {
		kept := c.kept(f.expr)
		eval := kept
		if f.inverse {
			eval = func(m *machine) estimate.Estimate { return a.Reciprocal(kept(m)) }
		}
		all = append(all, factor{eval, f.times})
	}
	return all
}

func (c *compiler) product(factors []factor) node {
	a, masks := c.Arithmetic, c.masks
	return node{rounds: true, eval: func(m *machine) estimate.Estimate {
		base := len(m.stack)
		for _, f := range factors {
			e := f.eval(m)
			for range f.times {
				m.stack = append(m.stack, e)
			}
		}
		for len(m.stack) < base+2 {
			m.stack = append(m.stack, estimate.Estimate{Value: 1})
		}
		operands := m.stack[base:]
		m.stack = m.stack[:base]
		result := a.Product(operands)
		if masks && !result.Known() {
			return estimate.MaskedProduct(operands, result)
		}
		return result
	}}
}

func (c *compiler) sum(e *expr) node {
	terms := termsOf(e)
	var evals []evaluation
	// A kernel may start a long sum from the other terms, which each of its additions then rounds again.
	// It does not do so with a sum that many elements share.
	additions, long := 0.0, make([]bool, len(terms))
	for k, term := range terms {
		eval := c.kept(term.expr)
		if term.inverse {
			eval = negative(eval)
		}
		if length := c.additionsIn(term.expr); length > 0 && term.free == e.free {
			additions, long[k] = additions+length, true
		}
		evals = append(evals, eval)
	}
	if slices.Contains(long[slices.Index(long, true)+1:], true) {
		// Several sums may share one accumulator.
		clear(long)
	}
	a, masks := c.Arithmetic, c.masks
	return node{rounds: true, eval: func(m *machine) estimate.Estimate {
		base, start := len(m.stack), 0.0
		for k, eval := range evals {
			term := eval(m)
			m.stack = append(m.stack, term)
			if !long[k] {
				start += term.Size()
			}
		}
		operands := m.stack[base:]
		m.stack = m.stack[:base]
		result := a.Sum(operands)
		switch {
		case masks && !result.Known():
			return estimate.MaskedSum(operands, result)
		case additions > 0 && (!result.Exact || c.formula.scalesSums):
			result.Error += additions * a.Carried() * start
		}
		return result
	}}
}

// additionsIn counts the terms of a sum that e is, or is a multiple of.
func (c *compiler) additionsIn(e *expr) float64 {
	switch {
	case e.traits&Sums == 0:
	case e.kind == stepExpr:
		return c.additionsIn(e.tensor.Result.body)
	case e.kind == reductionExpr && e.text == "sum":
		return c.volume(e.indices)
	case e.is("*"):
		for _, f := range factorsOf(e) {
			if f.traits&Sums != 0 && f.free == e.free && !f.inverse {
				return c.additionsIn(f.expr)
			}
		}
	}
	return 0
}
