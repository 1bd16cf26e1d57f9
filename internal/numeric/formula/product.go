package formula

import "github.com/kspec-go/kspec/internal/numeric/estimate"

// In a matrix product, each line of a factor serves many sums. So lines are evaluated once and kept.

// mostKept is how many elements of a factor a machine keeps.
const mostKept = 1 << 18

// cross reports whether two factors of a sum are those of a matrix product: each has an index that the other lacks.
func cross(sum *expr, x, y operand) bool {
	return x.free&^y.free != 0 && y.free&^x.free != 0 && x.free&y.free&^sum.free != 0
}

// matrixFactors returns the two factors of a sum that is such a product, if their lines can be kept.
// The outputs of a row mostly share one line of outer, and go through all those of inner.
func (c *compiler) matrixFactors(e *expr) (outer, inner operand, ok bool) {
	factors := factorsOf(e.operands[0])
	isPlain := func(f operand) bool { return f.times == 1 && !f.inverse }
	if e.text != "sum" || len(factors) != 2 || !isPlain(factors[0]) || !isPlain(factors[1]) {
		return outer, inner, false
	}
	outer, inner = factors[0], factors[1]
	if outer.free&^inner.free > inner.free&^outer.free {
		outer, inner = inner, outer
	}
	key, _, _ := c.key(append(c.formula.among(e.free), e.indices...))
	lines := c.volume(c.formula.among(e.free & inner.free &^ outer.free))
	return outer, inner, cross(e, outer, inner) && key != nil && lines*c.volume(e.indices) <= mostKept
}

func (c *compiler) matrixProduct(e *expr, outer, inner operand) evaluation {
	a, how, number := c.Arithmetic, c.summation(e), c.sums
	c.sums++
	left := c.lines(e, outer, 1)
	right := c.lines(e, inner, int(c.volume(c.formula.among(e.free&inner.free&^outer.free))))
	if outer.expr != factorsOf(e.operands[0])[0].expr {
		left, right = right, left
	}
	return func(m *machine) estimate.Estimate {
		xs, ys, terms := left(m), right(m), &m.sums[number]
		terms.Reset(how)
		terms.AddProducts(a, xs, ys)
		return terms.Total(a, terms.Roundings(a))
	}
}

// line is a factor's values along a sum.
type line struct {
	// end is one more than the line's key, so that 0 is no line.
	end    int
	values []estimate.Estimate
}

// lines gives the line of a factor at the machine's indices, and keeps so many.
func (c *compiler) lines(sum *expr, factor operand, room int) func(*machine) []estimate.Estimate {
	key, _, _ := c.key(c.formula.among(sum.free & factor.free))
	a, each, eval, number := c.Arithmetic, c.loop(sum.indices), c.kept(factor.expr), c.factorsKept
	c.factorsKept++
	return func(m *machine) []estimate.Estimate {
		if m.lines[number] == nil {
			m.lines[number] = make([]line, max(room, 1))
		}
		at := key(m)
		l := &m.lines[number][at%max(room, 1)]
		if l.end == at+1 {
			return l.values
		}
		*l = line{values: l.values[:0]}
		each(m, func() { l.values = append(l.values, a.Factor(eval(m))) })
		if m.fault == nil {
			l.end = at + 1
		}
		return l.values
	}
}
