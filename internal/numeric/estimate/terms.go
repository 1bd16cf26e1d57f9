package estimate

import (
	"math"

	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// Summation is what a kernel may do in adding up many terms, beside choosing their order.
type Summation struct {
	// Scaled says that it may multiply the terms by a factor of the sum, so that whole numbers no longer add exactly.
	Scaled bool
	// Rescaled says that it may multiply the running sum by an exponential at each new maximum, as online softmax does.
	Rescaled bool
	// Truncated says that it may use tensor cores, which cut off their sums.
	Truncated bool
}

// Terms is a sum of any length that is being added up.
type Terms struct {
	how    Summation
	values []float64
	// sum and lost together are the exact sum. size is that of the terms' sizes, and error that of their errors.
	sum, lost, size, error float64
	// length is the number of terms, and count that of those that are not 0.
	length, count float64
	// step is a power of two that divides every term, or 0 if one is not exact.
	step float64
	// rescaled adds up the running sums that met a term greater than top, the greatest before it.
	top, rescaled float64
	nan           bool
}

// Reset starts another sum.
func (t *Terms) Reset(how Summation) {
	*t = Terms{how: how, values: t.values[:0]}
	if !how.Scaled {
		t.step = math.Inf(1)
	}
}

// Add takes one more term.
func (t *Terms) Add(e Estimate) {
	t.error, t.length = t.error+e.Error, t.length+1
	if t.step != 0 && !e.isExact() {
		t.step = 0
	}
	if e.Value == 0 {
		return
	}
	size, exact := math.Abs(e.Value), floats.Sum(t.sum, e.Value)
	if t.how.Rescaled && size > t.top {
		t.top, t.rescaled = size, t.rescaled+t.size
	}
	if t.step != 0 {
		t.step = min(t.step, lowestBit(e.Value))
	}
	t.sum, t.lost, t.size, t.count = exact.Hi, t.lost+exact.Lo, t.size+size, t.count+1
	t.values = append(t.values, e.Value)
	t.nan = t.nan || e.IsNaN()
}

// Roundings is how many roundings of the terms' total size it can cost to add them.
func (t *Terms) Roundings(a *Arithmetic) float64 {
	if t.how.Truncated {
		return 2 * t.count
	}
	return a.SumRoundings(t.values, floats.Part{})
}

// Total is the sum so far, if it takes that many roundings. Each term or partial sum may also be stored once.
func (t *Terms) Total(a *Arithmetic, roundings float64) Estimate {
	sum, size := Estimate{Value: t.sum + t.lost, Error: t.error}, t.size+t.error
	switch {
	case t.nan:
		return NaN
	case !(size*(1+roundings*a.Summed) <= a.Accumulator.Max):
		// A partial sum may overflow.
		return unknown(sum.Value)
	}
	// Multiples of one step add exactly, however many there are. The margin is for tensor cores, which align first.
	sum.Exact = t.step >= a.stored.MinNormal && 4*a.Summed*t.size <= t.step
	if sum.Exact {
		// A sum that starts from another value still rounds that, each time that it grows past a power of two.
		sum.Error += 2 * a.Summed * t.size
	} else {
		// A rescaling is an exponential and a product.
		sum.Error += roundings*a.Summed*size + 5*a.Unit*t.rescaled + 2*t.count*a.Floor
	}
	if !sum.Exact || a.Stored*t.size > t.step {
		sum.Error, sum.Exact = sum.Error+a.Stored*size+t.count*a.StoredFloor, false
	}
	if t.how.Truncated {
		return t.onTensorCores(&a.TensorCores, sum)
	}
	return sum
}

// onTensorCores adds what a matrix product loses there.
func (t *Terms) onTensorCores(c *TensorCores, sum Estimate) Estimate {
	if t.how.Scaled && c.ScalesOperands {
		sum.Error += c.OperandUnit() * (t.size + t.error)
	}
	reach := Reach(sum.Value, t.size)
	switch unit := c.ShortUnit(); {
	case unit == 0:
	case t.step >= floats.Half.MinStep && unit*reach <= t.step && reach <= floats.Half.Max:
		// The terms add exactly, but not to a value that the sum starts from.
		sum.Error += 2 * unit * reach
	default:
		sum.Error, sum.Exact = sum.Error+c.ShortError(t.length, t.count, reach+t.error), false
	}
	return sum
}

// Scan replaces each term by the sum of it and those before it.
func (a *Arithmetic) Scan(terms []Estimate, how Summation) {
	var ahead, sum Terms
	ahead.Reset(how)
	sum.Reset(how)
	roundings := 0.0
	// The roundings are measured each time that the length doubles.
	for done := 0; done < len(terms); {
		part := terms[done:min(2*done+shortRow, len(terms))]
		for _, term := range part {
			ahead.Add(term)
		}
		roundings = max(roundings, ahead.Roundings(a))
		for i, term := range part {
			sum.Add(term)
			part[i] = sum.Total(a, min(roundings, 2*sum.count))
		}
		done += len(part)
	}
}

// Term is the product of two factors, for Terms, which tests whether it is exact or overflows.
func (a *Arithmetic) Term(x, y Estimate) Estimate {
	if min(math.Abs(x.Value), math.Abs(y.Value)) < a.operandsBelow {
		x, y = a.operand(x), a.operand(y)
	}
	return a.factorsTerm(x, y)
}

// Factor prepares a value for AddProducts.
func (a *Arithmetic) Factor(x Estimate) Estimate {
	if math.Abs(x.Value) < a.operandsBelow {
		return a.operand(x)
	}
	return x
}

func (a *Arithmetic) factorsTerm(x, y Estimate) Estimate {
	product := Estimate{Value: x.Value * y.Value, Exact: x.isExact() && y.isExact()}
	product.Error = x.Error*y.Size() + math.Abs(x.Value)*y.Error
	product.Error += a.Unit*product.Size() + a.Floor
	if math.IsNaN(product.Value) {
		factors := []Estimate{x, y}
		return MaskedProduct(factors, from(factors, product))
	}
	return product
}

// AddProducts is Add of the Term of each pair of Factors, for a Truncated sum. It keeps its state in registers.
func (t *Terms) AddProducts(a *Arithmetic, xs, ys []Estimate) {
	ys = ys[:len(xs)]
	sum, lost, size, errs, count := t.sum, t.lost, t.size, t.error, t.count
	step, top, rescaled := t.step, t.top, t.rescaled
	for i := range xs {
		x, y := &xs[i], &ys[i]
		value := float64(x.Value * y.Value)
		own := math.Abs(value)
		cost := x.Error*(math.Abs(y.Value)+y.Error) + math.Abs(x.Value)*y.Error
		errs += cost + (a.Unit*(own+cost) + a.Floor)
		if step != 0 && (!x.isExact() || !y.isExact()) {
			step = 0
		}
		if value == 0 {
			continue
		}
		if t.how.Rescaled && own > top {
			top, rescaled = own, rescaled+size
		}
		if step != 0 && lowestBit(value) < step {
			step = lowestBit(value)
		}
		exact := floats.Sum(sum, value)
		sum, lost, size, count = exact.Hi, lost+exact.Lo, size+own, count+1
	}
	if !(size+errs <= math.MaxFloat64) {
		// NaN and masks need the rules of Term.
		for i := range xs {
			t.Add(a.factorsTerm(xs[i], ys[i]))
		}
		return
	}
	t.sum, t.lost, t.size, t.error, t.count, t.length = sum, lost, size, errs, count, t.length+float64(len(xs))
	t.step, t.top, t.rescaled = step, top, rescaled
}
