package reference

import (
	"fmt"
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// rounds is how often the inputs are moved, in other directions each time, before a bound is final.
const rounds = 12

// Measurement has a function's results in float64, and their bounds as far as they have been measured.
//
// Each step of measuring costs calls, and can only widen a bound. So an output that is within its bounds at any step is
// within the final ones, and the other steps can be saved.
type Measurement struct {
	function Function
	call     Call
	// inputs has the values of the inputs that hold floats, and nil for the others.
	inputs  [][]float64
	results []*result
	model   model
	steps   []func() error
}

// result is one output, with what has been seen of each element.
type result struct {
	Output
	exact *fixtures.Tensor
	value []float64
	// spread is the most that it moved with the inputs, and noise the most that float32 was off at or near them.
	// Either is NaN once the element was seen to overflow or to be undefined.
	spread, noise []float64
}

// Measure calls the function once. The call's inputs are the kernel's, and its Precision is not used.
func Measure(function Function, call Call, kernel fixtures.Arithmetic) (*Measurement, error) {
	m := &Measurement{function: function, call: call}
	for _, in := range call.Inputs {
		var values []float64
		if in.DType.IsFloat() {
			values = in.Float64s()
		}
		m.inputs = append(m.inputs, values)
	}
	m.model = newModel(call, m.inputs, kernel)
	outputs, err := m.tensors(fixtures.Float64, m.inputs)
	if err != nil {
		return nil, err
	}
	for i, exact := range outputs {
		m.results = append(m.results, &result{
			Output: call.Outputs[i], exact: exact, value: exact.Float64s(),
			spread: make([]float64, exact.Len()), noise: make([]float64, exact.Len()),
		})
	}
	m.steps = []func() error{m.verifyRepeatable, m.measureOwnNoise, m.countTerms}
	for round := range uint64(rounds) {
		m.steps = append(m.steps,
			func() error { return m.measureSpread(round) },
			func() error { return m.measureNearbyNoise(round) })
	}
	m.steps = append(m.steps, m.shareNoise)
	return m, nil
}

// Widen takes the next step, which shows in the references. It returns false if the bounds were final.
func (m *Measurement) Widen() (bool, error) {
	if len(m.steps) == 0 {
		return false, nil
	}
	step := m.steps[0]
	m.steps = m.steps[1:]
	return true, step()
}

// References has one for each output, under the name that messages give the function.
func (m *Measurement) References(name string) (references []*fixtures.Reference) {
	hasNaN := slices.ContainsFunc(m.inputs, func(values []float64) bool { return slices.ContainsFunc(values, math.IsNaN) })
	for _, r := range m.results {
		// As adds the rounding to the output's dtype.
		wide := &fixtures.Reference{Op: name, DType: fixtures.Float64, Shape: r.Shape}
		exact := fixtures.Values(r.exact)
		if r.DType == fixtures.Int64 && r.exact.DType == fixtures.Int64 {
			wide.DType = fixtures.Int64
		}
		wide.Eval = func(start int, out fixtures.Expected) {
			exact.Eval(start, fixtures.Expected{Value: out.Value, Rest: out.Rest})
			for i := range out.Bound {
				out.Bound[i] = m.model.bound(r, start+i, hasNaN)
			}
		}
		references = append(references, wide.As(r.DType))
	}
	return references
}

// tensors calls the function with other values in the inputs that hold floats.
func (m *Measurement) tensors(precision fixtures.DType, inputs [][]float64) ([]*fixtures.Tensor, error) {
	call := m.call
	call.Precision, call.Inputs = precision, slices.Clone(call.Inputs)
	for i, in := range call.Inputs {
		if in.DType.IsFloat() {
			flat := fixtures.FromFloat64s(precision, inputs[i])
			call.Inputs[i].Tensor = fixtures.FromBytes(precision, flat.Storage, in.Shape...)
		}
	}
	outputs, err := m.function(call)
	if err != nil {
		return nil, err
	}
	for i, out := range call.Outputs {
		if precision == fixtures.Float32 && out.DType == fixtures.Float64 {
			out.DType = precision
		}
		if err := out.verify(outputs[i]); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

func (m *Measurement) values(precision fixtures.DType, inputs [][]float64) (values [][]float64, err error) {
	outputs, err := m.tensors(precision, inputs)
	if err != nil {
		return nil, fmt.Errorf("in a call in %v that measures its bound, %w", precision, err)
	}
	for _, t := range outputs {
		values = append(values, t.Float64s())
	}
	return values, nil
}

// distance is 0 between like infinities or two NaNs, and NaN between either and anything else.
func distance(a, b float64) float64 {
	if a == b || math.IsNaN(a) && math.IsNaN(b) {
		return 0
	}
	if d := math.Abs(a - b); d <= math.MaxFloat64 {
		return d
	}
	return math.NaN()
}

// verifyRepeatable refuses a function whose results vary by themselves, which would pass for a wide bound.
func (m *Measurement) verifyRepeatable() error {
	// Atomic additions, in a function that works in float32, may vary by this much of the largest result.
	const allowed = 1e-4
	again, err := m.values(fixtures.Float64, m.inputs)
	if err != nil {
		return err
	}
	for k, r := range m.results {
		limit := allowed * largest(r.value)
		for i, value := range r.value {
			if !(distance(value, again[k][i]) <= limit) {
				return fmt.Errorf("it gives %s%v as %v and then as %v for the same inputs; it must not be random or keep state",
					r.Name, r.Shape.Index(i), value, again[k][i])
			}
		}
	}
	return nil
}

// largest is the greatest finite size among values.
func largest(values []float64) (most float64) {
	for _, value := range values {
		if size := math.Abs(value); size > most && size <= math.MaxFloat64 {
			most = size
		}
	}
	return most
}
