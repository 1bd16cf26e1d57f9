// Package estimate is running error analysis: arithmetic on exact values, each with the most that a GPU's own
// result can differ from it. docs/tolerances.md gives the reasons for its numbers.
package estimate

import (
	"math"
	"slices"
)

// Estimate is an exact value, and how far from it honest arithmetic can land.
type Estimate struct {
	Value, Error float64
	// Exact says that no step so far needs rounding. Error then only leaves room for other forms of the same
	// expression, and does not blur a tie or a comparison.
	Exact bool
}

var (
	// Undefined is a result, such as inf-inf, that has no value.
	Undefined = unknown(math.NaN())
	// NaN is the result that an input of NaN calls for.
	NaN = Estimate{Value: math.NaN()}
)

// unknown is a value about which honest kernels disagree without limit.
func unknown(value float64) Estimate { return Estimate{Value: value, Error: math.Inf(1)} }

// Known reports whether the estimate is a number that a kernel can be held to.
func (e Estimate) Known() bool { return e.Error <= math.MaxFloat64 && !math.IsNaN(e.Value) }

// IsNaN reports whether the estimate comes from an input of NaN.
func (e Estimate) IsNaN() bool { return e.Error == 0 && math.IsNaN(e.Value) }

// Size is the greatest magnitude that a kernel can have computed.
func (e Estimate) Size() float64 { return math.Abs(e.Value) + e.Error }

// Neg is -e.
func (e Estimate) Neg() Estimate {
	e.Value = -e.Value
	return e
}

// from returns the result of a step, or NaN if an operand is.
func from(operands []Estimate, result Estimate) Estimate {
	switch {
	case !math.IsNaN(result.Value):
		return result
	case slices.ContainsFunc(operands, Estimate.IsNaN):
		return NaN
	}
	return Undefined
}

// Input is a value that was loaded. Fast math reads a subnormal as zero, so a comparison may also take one for another.
func (a *Arithmetic) Input(x float64) Estimate {
	if size := math.Abs(x); size < a.working.FlushBelow() && x != 0 {
		return Estimate{Value: x, Error: size + a.Floor}
	}
	return Estimate{Value: x}
}

// Constant is a number that the kernel holds in either format.
func (a *Arithmetic) Constant(x float64) Estimate {
	e := a.Input(x)
	if math.Abs(x) <= a.working.Max {
		e.Error = max(e.Error, math.Abs(a.working.Round(x)-x))
	}
	if math.Abs(x) <= a.stored.Max {
		e.Error = max(e.Error, math.Abs(a.stored.Round(x)-x))
	}
	return e
}

// Keep makes an intermediate of a result: it may be stored, and must not overflow.
func (a *Arithmetic) Keep(e Estimate) Estimate {
	if e.IsNaN() {
		return e
	}
	e.Error += a.Stored*e.Size() + a.StoredFloor
	if !(e.Size() <= a.limit) {
		return unknown(e.Value)
	}
	return e
}

// Finish makes the output of a formula or an activation from its last step.
func (a *Arithmetic) Finish(e Estimate) Estimate {
	switch {
	case e.Exact && a.quantises:
		e.Error = 0
	case e.Error > 0 && a.Approximate > 0:
		e.Error += a.Approximate * math.Abs(e.Value)
	}
	return e
}

// Sum adds two terms or more, in any order.
func (a *Arithmetic) Sum(terms []Estimate) Estimate {
	sum := Estimate{Exact: a.addExactly(terms)}
	size := 0.0
	for _, term := range terms {
		sum.Value, sum.Error, size = sum.Value+term.Value, sum.Error+term.Error, size+term.Size()
	}
	if len(terms) > 2 {
		sum.Error += float64(len(terms)-2) * (a.Keep(Estimate{Value: size}).Error + a.Unit*size + a.Floor)
	}
	sum.Error += a.Unit*sum.Size() + a.Floor
	return from(terms, sum)
}

// Product multiplies two factors or more, in any order.
func (a *Arithmetic) Product(factors []Estimate) Estimate {
	product := Estimate{Value: 1, Exact: a.multiplyExactly(factors)}
	// No partial product exceeds growth, and none is multiplied by more.
	growth := 1.0
	for _, f := range factors {
		product.Error = product.Error*f.Size() + math.Abs(product.Value)*f.Error
		product.Value *= f.Value
		growth *= max(f.Size(), 1)
	}
	if len(factors) > 2 && !(growth*(1+float64(len(factors))*(a.Unit+a.Stored)) <= a.limit) {
		return from(factors, unknown(product.Value))
	}
	for range factors[2:] {
		product.Error += (a.Unit+a.Stored)*product.Size() + (a.Floor+a.StoredFloor)*growth
	}
	product.Error += a.Unit*product.Size() + a.Floor
	return from(factors, product)
}

// Reciprocal is the factor that stands for a division, which fast math does to 2 ULP and gives up on near the format's ends.
func (a *Arithmetic) Reciprocal(x Estimate) Estimate {
	if x.IsNaN() {
		return x
	}
	least := math.Abs(x.Value) - x.Error
	if !(least >= a.working.MinNormal && x.Size() <= 1/a.working.MinNormal) {
		return unknown(1 / x.Value)
	}
	return Estimate{
		Value: 1 / x.Value, Error: (x.Error/math.Abs(x.Value) + 3*a.Unit) / least,
		// Even the approximate reciprocal of a power of two is exact.
		Exact: x.isExact() && lowestBit(x.Value) == math.Abs(x.Value),
	}
}

// Max is the greater of two, or NaN if one is.
func Max(x, y Estimate) Estimate {
	if !x.Known() || !y.Known() {
		return from([]Estimate{x, y}, unknown(max(x.Value, y.Value)))
	}
	if x.Value < y.Value {
		x, y = y, x
	}
	x.Exact = x.isExact() && y.isExact()
	if reach := y.Value - x.Value + y.Error; reach > x.Error {
		x.Error = reach
	}
	return x
}

// Fmax is C's function, which drops a NaN.
func Fmax(x, y Estimate) Estimate {
	switch {
	case x.IsNaN():
		return y
	case y.IsNaN():
		return x
	}
	return Max(x, y)
}

// Test is 1 or 0, as a comparison holds or not. Its error is 1 where those of the operands can turn it.
func Test(holds func(x, y float64) bool, x, y Estimate) Estimate {
	var truth Estimate
	if holds(x.Value, y.Value) {
		truth.Value = 1
	}
	switch margin := x.blur() + y.blur(); {
	case x.IsNaN() || y.IsNaN():
	case !x.Known() || !y.Known():
		return unknown(truth.Value)
	case margin > 0 && math.Abs(x.Value-y.Value) <= margin:
		truth.Error = 1
	}
	return truth
}

// Select is C's ?:. It spans both answers where the condition is in doubt.
func Select(condition, yes, no Estimate) Estimate {
	if condition.Value == 0 {
		yes, no = no, yes
	}
	switch margin := condition.blur(); {
	case condition.IsNaN():
	case math.IsNaN(condition.Value):
		return Undefined
	case !condition.Known():
		return unknown(yes.Value)
	case margin > 0 && math.Abs(condition.Value) <= margin:
		yes.Error, yes.Exact = max(yes.Error, math.Abs(no.Value-yes.Value)+no.Error), false
	}
	return yes
}
