package formula

import "slices"

// Work is about how many nodes are visited in evaluating all of a step, at those sizes.
func (f *Formula) Work(step *Step, sizes []int) float64 {
	c := &compiler{Values: Values{Sizes: sizes}, formula: f, steps: map[*Step]node{}}
	return c.work(step.body, c.volume(step.indices))
}

func (c *compiler) work(e *expr, visits float64) float64 {
	work := visits
	switch e.kind {
	case inputExpr:
		return work
	case stepExpr:
		step := e.tensor.Result
		if _, counted := c.steps[step]; !counted {
			c.steps[step] = node{}
			work += c.work(step.body, c.volume(step.indices))
		}
		return work
	case reductionExpr:
		visits = c.volume(c.formula.among(e.free))
		if e.text != "softmax" && e.text != "cumsum" {
			visits *= c.volume(e.indices)
		}
		if outer, inner, ok := c.matrixFactors(e); ok {
			const termsPerNode = 4
			lineWork := func(f operand) float64 { return c.work(f.expr, c.volume(c.formula.among(f.free))) }
			return work + visits/termsPerNode + lineWork(outer) + lineWork(inner)
		}
		if e.text == "softmax" || e.text == "logsumexp" {
			const passes, exponentials = 3, 8
			work += exponentials * visits
			visits *= passes
		}
	}
	for _, operand := range e.operands {
		work += c.work(operand, visits)
	}
	return work
}

// volume counts the values of some indices. One whose length varies is taken to run as far as the greatest size.
func (c *compiler) volume(indices []*index) float64 {
	count := 1.0
	for _, i := range indices {
		length, fixed := c.fixedLength(i)
		if !fixed {
			length = slices.Max(append([]int{1}, c.Sizes...))
		}
		count *= float64(length)
	}
	return count
}
