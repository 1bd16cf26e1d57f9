// Package estimate is running error analysis: arithmetic on exact values, each with the most that a GPU's own
// result can differ from it. docs/operations.md gives the reasons for its numbers.
package estimate

import (
	"math"

	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// Estimate is an exact value, and how far from it honest arithmetic can land.
type Estimate struct{ Value, Error float64 }

// Unknown is a result about which honest kernels disagree without limit.
var Unknown = Estimate{math.NaN(), math.Inf(1)}

// Known reports whether a kernel can be held to the estimate.
func (e Estimate) Known() bool { return e.Error <= math.MaxFloat64 && !math.IsNaN(e.Value) }

// Size is the greatest magnitude that a kernel can have computed.
func (e Estimate) Size() float64 { return math.Abs(e.Value) + e.Error }

// Arithmetic is how a kernel may compute. Unit and Floor are the relative and absolute errors of one operation.
// Stored and StoredFloor are those of keeping an intermediate in a 16-bit type, or 0.
type Arithmetic struct {
	Unit, Floor         float64
	Stored, StoredFloor float64

	working, stored *floats.Format
}

// New describes arithmetic in one format, whose intermediates may be stored in another. That may be nil.
func New(working, stored *floats.Format) *Arithmetic {
	a := &Arithmetic{Unit: working.Epsilon / 2, Floor: working.MinNormal, working: working, stored: working}
	if working == &floats.Double {
		// The estimates are themselves computed in float64, and can be off by as much as the kernel.
		a.Unit *= 2
	}
	if stored != nil {
		a.Stored, a.StoredFloor, a.stored = stored.Epsilon/2, stored.MinStep/2, stored
	}
	return a
}

// Input is a value that was loaded. Fast math reads a subnormal as zero.
func (a *Arithmetic) Input(x float64) Estimate {
	if size := math.Abs(x); size < a.working.FlushBelow() {
		return Estimate{x, size}
	}
	return Estimate{Value: x}
}

// Constant is a number that the kernel holds in either format.
func (a *Arithmetic) Constant(x float64) Estimate {
	e := a.Input(x)
	for _, format := range []*floats.Format{a.working, a.stored} {
		if math.Abs(x) <= format.Max {
			e.Error = max(e.Error, math.Abs(format.Round(x)-x))
		}
	}
	return e
}

// Keep makes an intermediate of a result: it may be stored, and must not overflow.
func (a *Arithmetic) Keep(e Estimate) Estimate {
	if e.Error += a.Stored*e.Size() + a.StoredFloor; !(e.Size() <= a.stored.Max) {
		return Unknown
	}
	return e
}

// Sum adds two terms or more, in any order.
func (a *Arithmetic) Sum(terms []Estimate) Estimate {
	var sum Estimate
	size := 0.0
	for _, term := range terms {
		sum.Value, sum.Error, size = sum.Value+term.Value, sum.Error+term.Error, size+term.Size()
	}
	if len(terms) > 2 {
		sum.Error += float64(len(terms)-2) * (a.Keep(Estimate{Value: size}).Error + a.Unit*size + a.Floor)
	}
	sum.Error += a.Unit*sum.Size() + a.Floor
	return sum
}

// Product multiplies two factors or more, in any order.
func (a *Arithmetic) Product(factors []Estimate) Estimate {
	product := Estimate{Value: 1}
	// No partial product exceeds growth, and none is multiplied by more.
	growth := 1.0
	for _, f := range factors {
		product = Estimate{product.Value * f.Value, product.Error*f.Size() + math.Abs(product.Value)*f.Error}
		growth *= max(f.Size(), 1)
	}
	if len(factors) > 2 {
		if !(growth*(1+float64(len(factors))*(a.Unit+a.Stored)) <= a.stored.Max) {
			return Unknown
		}
		for range factors[2:] {
			product.Error += (a.Unit+a.Stored)*product.Size() + (a.Floor+a.StoredFloor)*growth
		}
	}
	product.Error += a.Unit*product.Size() + a.Floor
	return product
}

// Reciprocal is the factor that stands for a division, which fast math does to 2 ULP and gives up on near the format's ends.
func (a *Arithmetic) Reciprocal(x Estimate) Estimate {
	least := math.Abs(x.Value) - x.Error
	if !(least >= a.working.MinNormal && x.Size() <= 1/a.working.MinNormal) {
		return Unknown
	}
	return Estimate{1 / x.Value, (x.Error/math.Abs(x.Value) + 3*a.Unit) / least}
}

// Max is the greater of two.
func Max(x, y Estimate) Estimate {
	if !x.Known() || !y.Known() {
		return Unknown
	}
	if x.Value < y.Value {
		x, y = y, x
	}
	if reach := y.Value - x.Value + y.Error; reach > x.Error {
		x.Error = reach
	}
	return x
}

// Neg is -e.
func (e Estimate) Neg() Estimate { return Estimate{-e.Value, e.Error} }

// Test is 1 or 0, as a comparison holds or not. Its error is 1 where those of the operands can turn it.
func Test(holds func(x, y float64) bool, x, y Estimate) Estimate {
	if !x.Known() || !y.Known() {
		return Unknown
	}
	var truth Estimate
	if holds(x.Value, y.Value) {
		truth.Value = 1
	}
	if doubt := x.Error + y.Error; doubt > 0 && math.Abs(x.Value-y.Value) <= doubt {
		truth.Error = 1
	}
	return truth
}

// Select is C's ?:. It spans both answers where the condition is in doubt.
func Select(condition, yes, no Estimate) Estimate {
	if !condition.Known() {
		return Unknown
	}
	if condition.Value == 0 {
		yes, no = no, yes
	}
	if condition.Error > 0 && math.Abs(condition.Value) <= condition.Error {
		yes.Error = max(yes.Error, math.Abs(no.Value-yes.Value)+no.Error)
	}
	return yes
}
