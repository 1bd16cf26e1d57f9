package reference

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/numeric/estimate"
	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// model turns what was measured into bounds. docs/tolerances.md explains its terms.
type model struct {
	// working is the relative error of one rounding, summing that of one addition in a sum, and stored that of a
	// 16-bit intermediate, or 0.
	working, summing, stored float64
	// underflow is what a step may lose of a tiny value.
	underflow float64
	// cancelled is a few roundings of the largest input. A result that is the difference of larger things may be off by
	// that much in another form than the function's, such as (max+log(sum))-x.
	cancelled float64
	// terms is the length of the longest sum.
	terms float64
}

const (
	singleRounding = 0x1p-24
	// doubleRounding is half for the kernel and half for the function.
	doubleRounding = 0x1p-52
)

func newModel(call Call, inputs [][]float64, kernel fixtures.Arithmetic) model {
	var all []fixtures.DType
	for _, in := range call.Inputs {
		all = append(all, in.DType)
	}
	for _, out := range call.Outputs {
		all = append(all, out.DType)
	}
	m := model{working: singleRounding, underflow: floats.Single.MinNormal, terms: 1}
	if slices.Contains(all, fixtures.Float64) {
		m.working, m.underflow = doubleRounding, floats.Double.MinStep
	}
	// What a step loses may yet be multiplied by an input.
	scale := 0.0
	for _, values := range inputs {
		scale = max(scale, min(largest(values), 1<<14))
	}
	m.cancelled, m.underflow = 4*m.working*scale, m.underflow*max(scale, 1)
	m.summing = m.working
	if kernel.Accumulator != 0 {
		m.summing = kernel.Accumulator.ULP(1) / 2
	}
	isNarrow := slices.ContainsFunc(call.Outputs, func(out Output) bool { return out.DType.Size() <= 2 })
	for _, dtype := range []fixtures.DType{fixtures.Float16, fixtures.BFloat16} {
		if !kernel.Wide && isNarrow && slices.Contains(all, dtype) || kernel.Accumulator == dtype {
			m.stored, m.underflow = dtype.ULP(1)/2, max(m.underflow, dtype.ULP(0)/16)
		}
	}
	m.allowTensorCores(kernel, scale)
	return m
}

// allowTensorCores takes the largest input.
func (m *model) allowTensorCores(kernel fixtures.Arithmetic, scale float64) {
	cores := estimate.TensorCores{HalfSums: kernel.HalfSums, FP8Sums: kernel.FP8Sums}
	switch kernel.Operands {
	case 0:
	case fixtures.Float32:
		m.stored = max(m.stored, estimate.TF32.Epsilon)
	default:
		m.stored = max(m.stored, kernel.Operands.ULP(1)/2)
		m.underflow = max(m.underflow, kernel.Operands.ULP(0)/16*max(scale, 1))
	}
	// Short sums lose a step for every few terms.
	m.summing, m.stored = max(m.summing, cores.ShortUnit()/2), max(m.stored, cores.ShortUnit())
}

// flushes reports whether the kernel works in float32.
func (m *model) flushes() bool { return m.working == singleRounding }

// chain is the additions that one thread may make in order: 4096, or its share of a warp's.
func (m *model) chain() float64 { return min(m.terms, 4096+m.terms/32) }

// amplitude is how far the inputs are moved. Twice that holds the drift of a sum of equal terms, which is 3/8 of a
// rounding for each.
func (m *model) amplitude() float64 {
	const greatest = 0.25
	return min(8*m.working+m.chain()/4*m.summing+m.stored, greatest)
}

// bound is the error that element i may have before it is rounded to the output's dtype.
func (m *model) bound(r *result, i int, inputsHaveNaN bool) float64 {
	value := r.value[i]
	switch {
	case math.IsNaN(r.spread[i] + r.noise[i]), math.IsNaN(value) && !inputsHaveNaN:
		return fixtures.NotCompared
	case math.IsNaN(value) || math.IsInf(value, 0):
		return 0
	case !r.DType.IsFloat():
		return 2 * max(r.spread[i], r.noise[i])
	}
	relative := 32*m.working + m.terms*m.summing + 2*m.stored
	// A function may add in pairs where the kernel adds in order.
	noiseFactor := (16*m.working + m.chain()/2*m.summing + 2*m.stored) / singleRounding
	bound := relative*math.Abs(value) + 2*r.spread[i] + noiseFactor*r.noise[i] + (32+m.terms)*m.underflow
	if value == 0 || r.noise[i] > 4*usualNoise*math.Abs(value) {
		bound += m.cancelled
	}
	return min(bound, math.MaxFloat64)
}
