package formula

import (
	"fmt"
	"sync"

	"github.com/kspec-go/kspec/internal/numeric/estimate"
)

// Values are what a formula is evaluated on. The slices follow the Formula's Sizes and Scalars.
type Values struct {
	Arithmetic *estimate.Arithmetic
	Sizes      []int
	Scalars    []float64
	// Read fills dst with an input's elements from the flat position start on. Several goroutines may call it at once.
	Read func(t *Tensor, start int, dst []float64)
	// Rounding, if set, is what it costs to store a value in an output, from which a later step may read it back.
	Rounding func(t *Tensor, size float64) float64
}

// Evaluator computes any elements of one step. Goroutines may share it.
type Evaluator struct {
	arithmetic *estimate.Arithmetic
	step       *Step
	shape      []int
	body       evaluation
	machines   sync.Pool
}

// Bind returns the evaluator of one of the formula's steps.
func (f *Formula) Bind(step *Step, values Values) *Evaluator {
	if step.Has(Reduces) {
		values.Arithmetic = values.Arithmetic.InWorkingRange()
	}
	c := &compiler{Values: values, formula: f, steps: map[*Step]node{}, masks: step.Has(Reduces)}
	e := &Evaluator{
		arithmetic: values.Arithmetic, step: step, shape: step.tensor.Shape(values.Sizes), body: c.real(step.body).eval,
	}
	e.machines.New = func() any {
		return &machine{
			inputs: make([]pages, len(f.Tensors)), memos: make([]memo, c.memos),
			sums: make([]estimate.Terms, c.sums), scans: make([]scanCache, c.scans),
			lines: make([][]line, c.factorsKept),
		}
	}
	return e
}

// Eval gives the exact values from the flat position start on, and their errors before they are converted to the
// output's type. An element that cannot be computed, as where a subscript leaves its axis, is NaN; the first such
// mistake is returned.
func (e *Evaluator) Eval(start int, values, errors []float64) (first error) {
	if len(values) == 0 {
		return nil
	}
	m := e.machines.Get().(*machine)
	defer e.machines.Put(m)
	indices := e.step.indices
	for axis := len(indices) - 1; axis >= 0; axis-- {
		m.indices[indices[axis].slot] = start % e.shape[axis]
		start /= e.shape[axis]
	}
	for k := range values {
		result := e.arithmetic.Finish(e.body(m))
		if e.step.Has(Reduces) && result.IsInf() {
			// Kernels start a maximum from the least finite number, and clamp a logarithm.
			result = estimate.Undefined
		}
		if m.fault != nil {
			if first == nil {
				first = m.fault
			}
			result, m.fault = estimate.NaN, nil
		}
		values[k], errors[k] = result.Value, result.Error
		for axis := len(indices) - 1; axis >= 0; axis-- {
			at := &m.indices[indices[axis].slot]
			if *at++; *at < e.shape[axis] {
				break
			}
			*at = 0
		}
	}
	return first
}

// machine is the state of one goroutine's evaluation.
type machine struct {
	indices [mostNames]int
	// subscripts are those of the element that is about to be read.
	subscripts [mostAxes]int
	stack      []estimate.Estimate
	inputs     []pages
	memos      []memo
	sums       []estimate.Terms
	scans      []scanCache
	lines      [][]line
	fault      error
}

func (m *machine) fail(format string, args ...any) {
	if m.fault == nil {
		m.fault = fmt.Errorf(format, args...)
	}
}

const (
	pageLength = 128
	// mostPages is prime, so that the pages of a column do not evict one another.
	mostPages = 4093
)

// pages holds the parts of an input that were read last.
type pages []page

type page struct {
	// end is one more than the page's number, so that 0 is no page.
	end    int
	values *[pageLength]float64
}

func (m *machine) load(t *Tensor, length, at int, read func(*Tensor, int, []float64)) float64 {
	held := m.inputs[t.number]
	if held == nil {
		held = make(pages, min(length/pageLength+1, mostPages))
		m.inputs[t.number] = held
	}
	number := at / pageLength
	p := &held[number%mostPages]
	if p.end != number+1 {
		if p.values == nil {
			p.values = new([pageLength]float64)
		}
		p.end = number + 1
		read(t, number*pageLength, p.values[:min(pageLength, length-number*pageLength)])
	}
	return p.values[at%pageLength]
}

// memo holds results by their position, in pages that are made when they are first needed.
type memo []*[pageLength]memoEntry

func (m *memo) entry(place, room int) *memoEntry {
	if *m == nil {
		*m = make(memo, room/pageLength+1)
	}
	page := &(*m)[place/pageLength]
	if *page == nil {
		*page = new([pageLength]memoEntry)
	}
	return &(*page)[place%pageLength]
}

type memoEntry struct {
	// end is one more than the element's flat position.
	end   int
	value estimate.Estimate
}

// remembered keeps the latest results of an evaluation that depends only on those indices.
func (c *compiler) remembered(eval evaluation, indices []*index) evaluation {
	const leastRoom, mostRoom = 1 << 14, 1 << 21
	key, count, last := c.key(indices)
	if key == nil {
		return eval
	}
	room, number := max(int(min(count, max(leastRoom, 2*last), mostRoom)), 1), c.memos
	c.memos++
	return func(m *machine) estimate.Estimate {
		at := key(m)
		entry := m.memos[number].entry(at%room, room)
		if entry.end == at+1 {
			return entry.value
		}
		value := eval(m)
		if m.fault == nil {
			*entry = memoEntry{at + 1, value}
		}
		return value
	}
}

// key numbers the values of some indices, and counts them and those of the last. It is nil if they are too many,
// or if their lengths vary.
func (c *compiler) key(indices []*index) (key whole, count, last float64) {
	count = 1
	var slots, lengths []int
	for _, i := range indices {
		length, fixed := c.fixedLength(i)
		if count *= float64(length); !fixed || count > 1<<62 {
			return nil, 0, 0
		}
		slots, lengths, last = append(slots, i.slot), append(lengths, length), float64(length)
	}
	return func(m *machine) (at int) {
		for k, slot := range slots {
			at = at*lengths[k] + m.indices[slot]
		}
		return at
	}, count, last
}

func (c *compiler) fixedLength(i *index) (length int, fixed bool) {
	if !i.length.isLength() {
		return 0, false
	}
	return lengthAt(i.length, c.Sizes), true
}

// among lists the indices of a set.
func (f *Formula) among(set uint64) (indices []*index) {
	for _, i := range f.indices {
		if set&(1<<i.slot) != 0 {
			indices = append(indices, i)
		}
	}
	return indices
}
