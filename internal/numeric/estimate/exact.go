package estimate

import "math"

func (e Estimate) isExact() bool { return e.Error == 0 || e.Exact }

// blur is the error that a comparison, or a rounding to whole numbers, must allow for.
func (e Estimate) blur() float64 {
	if e.Exact {
		return 0
	}
	return e.Error
}

// lowestBit is the greatest power of two that divides x, which is finite, normal and not 0.
func lowestBit(x float64) float64 {
	const fraction = 1<<52 - 1
	size, bits := math.Abs(x), math.Float64bits(math.Abs(x))
	if bits&fraction == 0 {
		return size
	}
	return size - math.Float64frombits(bits&(bits-1))
}

// holds reports whether every multiple of step, up to size, is a normal value of every format in use.
func (a *Arithmetic) holds(size, step float64) bool {
	return size <= a.stored.Max && step >= a.stored.MinNormal && size*a.stored.Epsilon < 2*step
}

// addExactly reports whether the terms add without rounding, in any order.
func (a *Arithmetic) addExactly(terms []Estimate) bool {
	size, step := 0.0, math.Inf(1)
	for _, term := range terms {
		if !term.isExact() {
			return false
		}
		if term.Value != 0 {
			size, step = size+math.Abs(term.Value), min(step, lowestBit(term.Value))
		}
	}
	return a.holds(size, step)
}

// multiplyExactly reports whether the factors multiply without rounding, in any order.
func (a *Arithmetic) multiplyExactly(factors []Estimate) bool {
	size, step, greatest, least := 1.0, 1.0, 1.0, 1.0
	for _, f := range factors {
		if !f.isExact() {
			return false
		}
		if f.Value != 0 {
			bit := lowestBit(f.Value)
			size, step = size*math.Abs(f.Value), step*bit
			greatest, least = greatest*max(math.Abs(f.Value), 1), least*min(bit, 1)
		}
	}
	return a.holds(size, step) && greatest <= a.stored.Max && least >= a.stored.MinNormal
}
