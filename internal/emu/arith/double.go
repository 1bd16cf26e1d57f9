package arith

import (
	"cmp"
	"math"
	"math/big"
)

const (
	quietBit = 1 << 51
	// invalidDouble is the NaN of an f64 operation that had no NaN operand.
	invalidDouble = 0xfff8 << 48
)

// nanFrom is the NaN that results from these operands. Only f64 hands on a payload, the first one's if it can.
func (f *format) nanFrom(first, second uint64) uint64 {
	switch {
	case f != f64:
		return f.nan()
	case f.isNaN(first):
		return first | quietBit
	case f.isNaN(second):
		return second | quietBit
	}
	return invalidDouble
}

func doubleArithmetic(f form) *Op {
	r := f.rounding()
	switch f.opcode {
	case "add":
		return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) {
			return doubleBits(r.fma(double(a), 1, double(b)), b, a), 0
		})
	case "sub":
		return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) {
			return doubleBits(r.fma(double(a), 1, -double(b)), b, a), 0
		})
	case "mul":
		return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) {
			return doubleBits(r.multiply(double(a), double(b)), b, a), 0
		})
	case "div":
		return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) {
			return doubleBits(r.divide(double(a), double(b)), a, b), 0
		})
	case "rcp":
		return f.uniform(1, func(a, _, _, _ uint64) (uint64, uint64) { return doubleBits(r.divide(1, double(a)), a, a), 0 })
	case "sqrt":
		return f.uniform(1, func(a, _, _, _ uint64) (uint64, uint64) { return doubleBits(r.sqrt(double(a)), a, a), 0 })
	}
	return f.uniform(3, func(a, b, c, _ uint64) (uint64, uint64) {
		x := r.fma(double(a), double(b), double(c))
		if f64.isNaN(c) {
			a = c
		}
		return doubleBits(x, b, a), 0
	})
}

func doubleBits(x float64, first, second uint64) uint64 {
	if x != x {
		return f64.nanFrom(first, second)
	}
	return math.Float64bits(x)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (r rounding) fma(x, y, z float64) float64 {
	nearest := math.FMA(x, y, z)
	if r == nearestEven || !finite(x) || !finite(y) || !finite(z) {
		return nearest
	}
	side := residualSign(x, y, z, nearest)
	if nearest == 0 && side == 0 && r == downward {
		return zeroSumDownward(math.Signbit(x) != math.Signbit(y), math.Signbit(z))
	}
	return r.direct(nearest, side)
}

func (r rounding) multiply(x, y float64) float64 {
	if r == nearestEven || !finite(x) || !finite(y) {
		return x * y
	}
	nearest := float64(x * y)
	return r.direct(nearest, residualSign(x, y, 0, nearest))
}

func (r rounding) divide(x, y float64) float64 {
	nearest := x / y
	switch {
	case r == nearestEven || !finite(x) || !finite(y) || y == 0:
		return nearest
	case !finite(nearest):
		return r.direct(nearest, cmp.Compare(0, nearest))
	}
	return r.direct(nearest, residualSign(-nearest, y, x, 0)*cmp.Compare(y, 0))
}

func (r rounding) sqrt(x float64) float64 {
	nearest := math.Sqrt(x)
	if r == nearestEven || !finite(nearest) {
		return nearest
	}
	return r.direct(nearest, residualSign(-nearest, nearest, x, 0))
}

// direct turns the nearest number into the one that a directed mode gives. side is the sign of exact - nearest.
func (r rounding) direct(nearest float64, side int) float64 {
	switch {
	case side > 0 && (r == upward || r == towardZero && nearest < 0):
		return math.Nextafter(nearest, math.Inf(1))
	case side < 0 && (r == downward || r == towardZero && nearest > 0):
		return math.Nextafter(nearest, math.Inf(-1))
	}
	return nearest
}

// residualSign is the sign of the exact x*y + z - w. Only w may be infinite.
func residualSign(x, y, z, w float64) int {
	if !moderate(x) || !moderate(y) || !moderate(z) || !moderate(w) {
		const everyBit = 4400
		sum := new(big.Float).SetPrec(everyBit).Mul(big.NewFloat(x), big.NewFloat(y))
		return sum.Add(sum, big.NewFloat(z)).Cmp(big.NewFloat(w))
	}
	// The terms become parts that do not overlap, smallest first, so the last one that is not 0 decides.
	high := float64(x * y)
	parts := [4]float64{math.FMA(x, y, -high), high, z, -w}
	for i := 2; i < len(parts); i++ {
		for j := range i {
			parts[i], parts[j] = twoSum(parts[i], parts[j])
		}
	}
	return cmp.Compare(cmp.Or(parts[3], parts[2], parts[1], parts[0]), 0)
}

// moderate numbers can be multiplied and added without overflow or underflow.
func moderate(x float64) bool {
	return x == 0 || 0x1p-400 < math.Abs(x) && math.Abs(x) < 0x1p400
}
