package judge_test

import (
	"cmp"
	"math"
	"slices"

	f "github.com/kspec-go/kspec/fixtures"
)

// softmaxModel does in float32 what a kernel would do. The zero value is a plain kernel with a warp for each row.
type softmaxModel struct {
	// lanes is the number of partial sums.
	lanes int
	exp   func(float32) float32
	// online finds the maximum and the sum in one pass, from firstMax.
	online   bool
	firstMax float32
	// storeExp rounds each exponential to the output's dtype, and sumStored also sums the rounded ones.
	storeExp, sumStored bool
	// reciprocal multiplies by 1/sum, and storeReciprocal first rounds that to the output's dtype.
	reciprocal, storeReciprocal bool
	flush                       bool

	// Faults.
	noMax        bool
	zeroFill     int
	narrowSum    bool
	skipLastTerm bool
	finish       func(y float64, dtype f.DType) float64
}

func expf(x float32) float32 { return float32(math.Exp(float64(x))) }

// fastExp is __expf at its worst: the argument is scaled in float32, and ex2.approx is always off by 1.5 ULP one way before rounding.
func fastExp(sign float64) func(float32) float32 {
	return func(x float32) float32 {
		if x == 0 {
			return 1
		}
		e := math.Exp2(float64(x * math.Log2E))
		_, exponent := math.Frexp(e)
		if e > 0 {
			e += math.Ldexp(1.5*sign, exponent-24)
		}
		return float32(e)
	}
}

func flushed(x float32) float32 {
	if x > -0x1p-126 && x < 0x1p-126 {
		return 0 * x
	}
	return x
}

func (m softmaxModel) run(x *f.Tensor) *f.Tensor {
	if m.exp == nil {
		m.exp = expf
	}
	if exp := m.exp; m.flush {
		m.exp = func(x float32) float32 { return flushed(exp(x)) }
	}
	values := x.Float64s()
	for row := range slices.Chunk(values, x.Shape.Cols()) {
		m.row(row, x.DType)
	}
	return f.FromFloat64s(x.DType, values, x.Shape...)
}

func (m softmaxModel) row(row []float64, dtype f.DType) {
	storeIf := func(store bool, x float32) float32 {
		if store {
			return float32(dtype.Round(float64(x)))
		}
		return x
	}
	top := float32(slices.Max(row))
	if m.noMax {
		top = 0
	}
	sum := m.sum(row, top, storeIf)
	for i, x := range row {
		e := storeIf(m.storeExp, m.exp(float32(x)-top))
		y := e / sum
		if m.reciprocal {
			y = e * storeIf(m.storeReciprocal, 1/sum)
		}
		if m.flush {
			y = flushed(y)
		}
		if row[i] = float64(y); m.finish != nil {
			row[i] = m.finish(row[i], dtype)
		}
	}
}

func (m softmaxModel) sum(row []float64, top float32, storeIf func(bool, float32) float32) float32 {
	if m.zeroFill > 0 {
		row = append(slices.Clip(row), make([]float64, -len(row)&(m.zeroFill-1))...)
	}
	if m.skipLastTerm {
		row = row[:len(row)-1]
	}
	lanes := cmp.Or(m.lanes, 32)
	sums := make([]float32, lanes)
	for lane := range min(lanes, len(row)) {
		running, sum := cmp.Or(m.firstMax, -math.MaxFloat32), float32(0)
		for col := lane; col < len(row); col += lanes {
			x := float32(row[col])
			if m.online {
				next := max(running, x)
				sum, running = float32(sum*m.exp(running-next))+m.exp(x-next), next
			} else {
				sum = storeIf(m.narrowSum, sum+storeIf(m.sumStored || m.narrowSum, m.exp(x-top)))
			}
		}
		if m.online {
			sum *= m.exp(running - top)
		}
		sums[lane] = sum
	}
	for half := lanes / 2; half > 0; half /= 2 {
		for lane := range half {
			sums[lane] += sums[lane+half]
		}
	}
	return sums[0]
}

// truncated rounds toward zero.
func truncated(y float64, dtype f.DType) float64 {
	precision := map[f.DType]int{f.Float16: 11, f.BFloat16: 8}[dtype]
	fraction, exponent := math.Frexp(y)
	return math.Ldexp(math.Trunc(math.Ldexp(fraction, precision)), exponent-precision)
}

func scaled(factor float64) func(float64, f.DType) float64 {
	return func(y float64, _ f.DType) float64 { return factor * y }
}
