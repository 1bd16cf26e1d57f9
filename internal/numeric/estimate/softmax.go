package estimate

import (
	"math"
	"slices"
)

// IsInf reports whether the estimate is an infinity that every kernel has too, as that of a mask.
func (e Estimate) IsInf() bool { return e.Error == 0 && math.IsInf(e.Value, 0) }

// IsZero reports whether every kernel has exactly 0.
func (e Estimate) IsZero() bool { return e.Error == 0 && e.Value == 0 }

// MaskedSum mends a sum that is unknown only because a term is an exact infinity.
func MaskedSum(terms []Estimate, sum Estimate) Estimate {
	isUnknown := func(e Estimate) bool { return !e.Known() }
	if math.IsInf(sum.Value, 0) && slices.ContainsFunc(terms, Estimate.IsInf) && !slices.ContainsFunc(terms, isUnknown) {
		return Estimate{Value: sum.Value}
	}
	return sum
}

// MaskedProduct is MaskedSum for a product. A kernel may also skip what is multiplied by 0, and so miss a NaN there.
func MaskedProduct(factors []Estimate, product Estimate) Estimate {
	mayBeZero := func(e Estimate) bool { return !(math.Abs(e.Value) > e.Error) }
	switch {
	case slices.ContainsFunc(factors, Estimate.IsZero):
		return Undefined
	case slices.ContainsFunc(factors, Estimate.IsInf) && !slices.ContainsFunc(factors, mayBeZero):
		return Estimate{Value: product.Value}
	}
	return product
}

// Weight is exp(logit - top), where top is the greatest logit of a row.
func (a *Arithmetic) Weight(logit, top Estimate) Estimate {
	switch {
	case top.IsNaN():
		return NaN
	case !top.Known() || math.IsInf(top.Value, 0):
		return Undefined
	case logit.IsInf():
		return Estimate{}
	}
	gap := Estimate{Value: logit.Value - top.Value, Error: logit.Error}
	gap.Error += (a.Unit + a.Stored) * (gap.Size() + top.Error)
	return a.Apply(exponential, gap)
}

var exponential = Functions["exp"]

// drift is the most by which the logarithm of a sum of weights can be off.
func drift(sum Estimate) float64 {
	relative := sum.Error / sum.Value
	return relative * (1 + relative)
}

// Share is a weight divided by the sum of its row. However uncertain those are, it lies between 0 and 1.
func (a *Arithmetic) Share(weight, sum Estimate) Estimate {
	if weight.IsZero() && sum.Known() {
		return weight
	}
	share := Estimate{Value: weight.Value / sum.Value}
	if !weight.Known() || !sum.Known() {
		return from([]Estimate{weight, sum}, unknown(share.Value))
	}
	share.Error = min((weight.Error+weight.Size()*drift(sum))/sum.Value, 1)
	share.Error += (4*a.Unit+a.Stored)*share.Size() + a.Floor
	return share
}

// LogSum is top + log(sum). It leaves room for working in base 2.
func (a *Arithmetic) LogSum(top, sum Estimate) Estimate {
	logarithm := log(sum.Value)
	result := Estimate{Value: top.Value + logarithm}
	if !top.Known() || !sum.Known() || sum.Value == 0 {
		return from([]Estimate{top, sum}, unknown(result.Value))
	}
	result.Error = drift(sum) + absoluteCost(a, 0, logarithm) + a.Stored*(1+logarithm) + 3*a.Unit*(top.Size()+logarithm)
	return result
}
