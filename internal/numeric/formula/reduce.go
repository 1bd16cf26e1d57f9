package formula

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/internal/numeric/estimate"
)

// mostTerms is the longest reduction that is computed. A longer one is not compared.
const mostTerms = 1 << 22

func (c *compiler) reduction(e *expr) node {
	body := e.operands[0]
	free := c.formula.among(e.free)
	switch e.text {
	case "max":
		return node{eval: c.remembered(c.greatest(e.indices, c.kept(body)), free)}
	case "min":
		return node{eval: c.remembered(negative(c.greatest(e.indices, negative(c.kept(body)))), free)}
	case "cumsum":
		return node{c.scan(e), true}
	case "softmax", "logsumexp":
		return node{c.normalised(e), true}
	}
	if outer, inner, ok := c.matrixFactors(e); ok {
		return node{c.remembered(c.matrixProduct(e, outer, inner), free), true}
	}
	total := c.total(e.indices, c.term(body), c.summation(e), e.text == "mean")
	return node{c.remembered(total, free), true}
}

// loop calls visit at each value of some indices, which it then puts back. It gives up on too many.
type loop func(m *machine, visit func()) (count int)

func (c *compiler) loop(indices []*index) loop {
	slot, length := indices[0].slot, c.whole(indices[0].length)
	var inner loop
	if len(indices) > 1 {
		inner = c.loop(indices[1:])
	}
	return func(m *machine, visit func()) (count int) {
		before, n := m.indices[slot], length(m)
		if n > mostTerms {
			return n
		}
		for k := 0; k < n && count <= mostTerms; k++ {
			m.indices[slot] = k
			if inner != nil {
				count += inner(m, visit)
			} else {
				visit()
				count++
			}
		}
		m.indices[slot] = before
		return count
	}
}

func (c *compiler) greatest(indices []*index, body evaluation) evaluation {
	each := c.loop(indices)
	return func(m *machine) estimate.Estimate {
		top := estimate.Estimate{Value: math.Inf(-1)}
		if each(m, func() { top = estimate.Max(top, body(m)) }) > mostTerms {
			return estimate.Undefined
		}
		return top
	}
}

// term compiles what a sum adds. The sum allows for storing it.
func (c *compiler) term(e *expr) evaluation {
	operands := factorsOf(e)
	if len(operands) > 2 {
		eval := c.real(e).eval
		return func(m *machine) estimate.Estimate { return c.Arithmetic.WideTerm(eval(m)) }
	}
	if len(operands) != 2 || operands[0].times != 1 || operands[1].times != 1 {
		return c.real(e).eval
	}
	// Most of the time goes into dot products.
	factors, a := c.factors(e), c.Arithmetic
	x, y := factors[0].eval, factors[1].eval
	return func(m *machine) estimate.Estimate { return a.Term(x(m), y(m)) }
}

func (c *compiler) summation(e *expr) estimate.Summation {
	body := e.operands[0]
	s := estimate.Summation{Scaled: c.formula.scalesSums, Rescaled: body.traits&Exponentiates != 0}
	factors := factorsOf(body)
	for _, x := range factors {
		s.Truncated = s.Truncated || slices.ContainsFunc(factors, func(y operand) bool { return cross(e, x, y) })
	}
	return s
}

func (c *compiler) total(indices []*index, term evaluation, how estimate.Summation, mean bool) evaluation {
	a, each, number := c.Arithmetic, c.loop(indices), c.sums
	c.sums++
	return func(m *machine) estimate.Estimate {
		terms := &m.sums[number]
		terms.Reset(how)
		count := each(m, func() { terms.Add(term(m)) })
		if count > mostTerms {
			return estimate.Undefined
		}
		sum := terms.Total(a, terms.Roundings(a))
		if mean {
			return a.Product([]estimate.Estimate{sum, a.Reciprocal(a.Constant(float64(count)))})
		}
		return sum
	}
}

// normalised is softmax or logsumexp. Any number near the maximum serves as the shift, so its own error costs nothing.
func (c *compiler) normalised(e *expr) evaluation {
	a, logit := c.Arithmetic, c.kept(e.operands[0])
	row := slices.DeleteFunc(c.formula.among(e.free), func(i *index) bool { return slices.Contains(e.indices, i) })
	top := c.remembered(c.greatest(e.indices, logit), row)
	weight := func(m *machine) estimate.Estimate { return a.Weight(logit(m), top(m)) }
	sum := c.remembered(c.total(e.indices, weight, estimate.Summation{Scaled: true, Rescaled: true}, false), row)
	if e.text == "softmax" {
		return func(m *machine) estimate.Estimate { return a.Share(weight(m), sum(m)) }
	}
	return func(m *machine) estimate.Estimate { return a.LogSum(top(m), sum(m)) }
}

// scanCache holds whole lines of a scan, by the other indices.
type scanCache struct {
	lines map[int][]estimate.Estimate
	held  int
}

func (c *compiler) scan(e *expr) evaluation {
	along := e.indices[0]
	key, _, _ := c.key(c.formula.among(e.free &^ (1 << along.slot)))
	line, number := c.scanLine(e), c.scans
	c.scans++
	return func(m *machine) estimate.Estimate {
		cache := &m.scans[number]
		var sums []estimate.Estimate
		if key != nil {
			sums = cache.lines[key(m)]
		}
		if sums == nil {
			sums = line(m)
			if cache.lines == nil || cache.held > mostTerms/4 {
				*cache = scanCache{lines: map[int][]estimate.Estimate{}}
			}
			if key != nil && m.fault == nil {
				cache.lines[key(m)], cache.held = sums, cache.held+len(sums)
			}
		}
		if at := m.indices[along.slot]; at < len(sums) {
			return sums[at]
		}
		return estimate.Undefined
	}
}

func (c *compiler) scanLine(e *expr) func(*machine) []estimate.Estimate {
	a, each, term, how := c.Arithmetic, c.loop(e.indices), c.term(e.operands[0]), c.summation(e)
	return func(m *machine) []estimate.Estimate {
		var line []estimate.Estimate
		each(m, func() { line = append(line, term(m)) })
		a.Scan(line, how)
		return line
	}
}
