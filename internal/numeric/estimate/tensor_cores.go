package estimate

import (
	"math"

	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// TF32 is what tensor cores keep of a float32. They cut the other bits off, and do not round.
var TF32 = floats.Format{Epsilon: 0x1p-10, MinStep: 0x1p-136, MinNormal: floats.Single.MinNormal, Max: floats.Single.Max}

// TensorCores is what a kernel's matrix products lose, beside the truncation of float32 sums that all are allowed.
type TensorCores struct {
	// Inputs is the format of the input tensors that has the largest subnormals, or nil.
	Inputs *floats.Format
	// Operands is the format to which factors are rounded, or nil.
	Operands *floats.Format
	// ScalesOperands says that a factor of the whole sum may go into an operand before that is rounded.
	ScalesOperands bool
	// HalfSums says that they accumulate in float16, and FP8Sums that they keep only 13 bits of fraction, as for FP8.
	HalfSums, FP8Sums bool
}

const (
	halfUnit = 0x1p-11
	// shortestBlock is the fewest products that any GPU adds before it rounds a float16 sum.
	shortestBlock = 4
	fp8Unit       = 0x1p-13
	// A block's terms are cut at one place, which its greatest exponent decides. These are the cuts of a whole block,
	// as a share of that power of two.
	blockCuts, fp8BlockCuts = 16 * 0x1p-24, 33 * fp8Unit
)

// OperandUnit is the relative error of a factor that does not fit the operands' format.
func (c *TensorCores) OperandUnit() float64 {
	switch c.Operands {
	case nil:
		return 0
	case &TF32:
		return TF32.Epsilon
	}
	return c.Operands.Epsilon / 2
}

// Fits reports whether numbers whose float64 bits together are those lose no bits of their fractions as operands.
func (c *TensorCores) Fits(bits uint64) bool {
	const fractionBits = 52
	return c.Operands == nil || bits&(uint64(c.Operands.Epsilon*(1<<fractionBits))-1) == 0
}

// Subnormal is the size below which a factor has a SubnormalError.
func (c *TensorCores) Subnormal() (size float64) {
	for _, format := range []*floats.Format{c.Inputs, c.Operands} {
		if format != nil {
			size = max(size, format.MinNormal)
		}
	}
	return size
}

// SubnormalError is what a small factor costs, for each unit of the other factor. Tensor cores do not normalise it, so
// they cut the terms beside it as if it were normal. It may also underflow as it is rounded.
func (c *TensorCores) SubnormalError(x float64) (cost float64) {
	size := math.Abs(x)
	if x == 0 {
		return 0
	}
	if c.Inputs != nil && size < c.Inputs.MinNormal {
		cuts := blockCuts
		if c.FP8Sums {
			cuts = fp8BlockCuts
		}
		cost = cuts * c.Inputs.MinNormal
	}
	if c.Operands != nil && size < c.Operands.MinNormal && c.Operands.Round(x) != x {
		cost += min(size, c.Operands.MinStep/2)
	}
	return cost
}

// ShortUnit is the relative error of one step of a sum that is shorter than float32, or 0.
func (c *TensorCores) ShortUnit() float64 {
	switch {
	case c.HalfSums:
		return halfUnit
	case c.FP8Sums:
		return fp8Unit
	}
	return 0
}

// Reach is the greatest partial sum, in any order, of terms whose sizes add up to size: all those of one sign.
func Reach(sum, size float64) float64 { return (size + math.Abs(sum)) / 2 }

// ShortError is what short sums lose of length terms, of which count are not 0, if no partial sum exceeds reach.
func (c *TensorCores) ShortError(length, count, reach float64) (cost float64) {
	if c.HalfSums {
		roundings := min(count, length/shortestBlock) + 2
		if reach*(1+roundings*halfUnit) > floats.Half.Max {
			// A partial sum may overflow.
			return math.Inf(1)
		}
		cost = roundings * (halfUnit*reach + min(reach, floats.Half.MinStep/2))
	}
	if c.FP8Sums {
		// Each term is cut, and so is the sum, before and after each block of 16 or more.
		cost += (count + 2*min(count, length/16+1)) * fp8Unit * reach
	}
	return cost
}

// operand is a factor as tensor cores take it.
func (a *Arithmetic) operand(x Estimate) Estimate {
	c := &a.TensorCores
	cost := c.SubnormalError(x.Value)
	switch {
	case c.Operands == nil:
	case !x.isExact():
		// A sum of the rounded factors may divide the result, as in attention, which counts the rounding twice.
		cost += 2*c.OperandUnit()*x.Size() + min(x.Size(), c.Operands.MinStep/2)
	case !c.Fits(math.Float64bits(x.Value)):
		x.Exact, cost = false, cost+c.OperandUnit()*x.Size()
	}
	if cost > 0 && x.Known() {
		x.Exact, x.Error = false, x.Error+cost
	}
	return x
}

// WideTerm is a term of a matrix product that has more than two factors. Any of them may go into either operand.
func (a *Arithmetic) WideTerm(term Estimate) Estimate {
	c := &a.TensorCores
	if c.Operands == nil || term.IsZero() || !term.Known() || term.isExact() && c.Fits(math.Float64bits(term.Value)) {
		return term
	}
	return Estimate{Value: term.Value, Error: term.Error + 2*c.OperandUnit()*term.Size() + c.Operands.MinStep}
}
