package differential

import (
	"bytes"
	"fmt"
	"iter"
)

// differences names the first row in which two answers to an exact probe differ, and counts the rest.
func (p *probe) differences(got, want answer) error {
	if bytes.Equal(got, want) {
		return nil
	}
	first, count := "", 0
	for i, operands := range p.operands.rows() {
		for result, register := range p.results {
			if x, y := p.value(got, result, i), p.value(want, result, i); x != y {
				count++
				if count == 1 {
					first = fmt.Sprintf("%s is %#x, want %#x, for %#x in row %d", register, x, y, operands, i)
				}
			}
		}
	}
	return fmt.Errorf("%s: %d results differ: %s", p.name, count, first)
}

// values gives the row and the value of each result in an answer to an approximate probe.
func (p *probe) values(a answer) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for i := range p.operands.size {
			if !yield(i, p.value(a, 0, i)) {
				return
			}
		}
	}
}

// misses judges results of an approximate probe.
func (p *probe) misses(values iter.Seq2[int, uint64], visit func(miss)) {
	rows := p.operands.rows()
	for i, value := range values {
		p.bound.misses(rows[i], value, visit)
	}
}

// worst is the result that comes nearest to the documented error, with an error if it goes beyond.
func (p *probe) worst(values iter.Seq2[int, uint64]) (worst miss, err error) {
	p.misses(values, func(m miss) {
		if m.share > worst.share {
			worst = m
		}
	})
	if worst.share > 1 {
		err = fmt.Errorf("%s: %v", p.name, worst)
	}
	return worst, err
}

func (m miss) String() string {
	return fmt.Sprintf("%.3f of the documented error, with %g for %g at (%g, %g)", m.share, m.got, m.want, m.x, m.y)
}
