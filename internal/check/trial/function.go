package trial

import (
	"context"
	"fmt"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/reference"
	"github.com/kspec-go/kspec/internal/judge"
)

const (
	// A function is computed whole, so it judges only trials up to a largest tensor and a product of the sizes.
	mostFunctionElements, mostFunctionVolume = 1 << 19, 1 << 25
	// A plain kernel runs on the emulator, often with few threads.
	mostPlainElements, mostPlainVolume = 1 << 16, 1 << 20
	// usualCalls is how many calls the bounds of an honest kernel take.
	usualCalls = 4
)

// function is a reference that gives only values: Python, Go or a plain kernel.
type function struct {
	// name is the one that messages use.
	name string
	// call may add to the cost of a trial.
	call  func(*Verdict, reference.Call) ([]*fixtures.Tensor, error)
	close func()
}

func (s *Space) callsFunction() bool {
	return s.Op.References == nil && (s.Function != nil || s.Op.Function != nil)
}

func (s *Space) outgrowsFunction(sizes fixtures.Shape) bool {
	switch {
	case !s.callsFunction():
		return false
	case s.Function != nil && !s.Function.IsPython():
		return s.Elements(sizes) > mostPlainElements || Volume(sizes) > mostPlainVolume
	}
	return s.Elements(sizes) > mostFunctionElements || Volume(sizes) > mostFunctionVolume
}

// callCost is that of one call of a function: its tensors are converted, sent and computed on.
func (s *Space) callCost(sizes fixtures.Shape) int64 {
	if !s.callsFunction() || !s.JudgesValues(sizes) {
		return 0
	}
	elements := 0
	for _, o := range s.operands {
		elements += s.Length(o.name, sizes)
	}
	return int64(LaunchCost + elements/2 + s.terms(sizes)/termsPerCost)
}

// openFunction returns nil if the reference is no function. Its calls end with ctx.
func (r *Runner) openFunction(ctx context.Context, first Trial) (*function, error) {
	s := r.Space
	if !s.callsFunction() {
		return nil, nil
	}
	f := &function{name: s.Op.Name, close: func() {}}
	if s.Function == nil {
		native := reference.Native(ctx, s.Op.Function)
		f.call = func(_ *Verdict, call reference.Call) ([]*fixtures.Tensor, error) { return native(call) }
		return f, nil
	}
	if f.name = s.Function.String(); s.Function.IsPython() {
		python := &reference.Python{File: s.Function.File, Name: s.Function.Name}
		f.call = func(_ *Verdict, call reference.Call) ([]*fixtures.Tensor, error) { return python.Call(ctx, call) }
		f.close = python.Close
		return f, nil
	}
	plain, err := r.openPlain(ctx, first)
	if err != nil {
		return nil, fmt.Errorf("%s: the reference %s: %w", s.Place(), f.name, err)
	}
	f.call = func(v *Verdict, call reference.Call) ([]*fixtures.Tensor, error) { return plain.run(ctx, v, call) }
	return f, nil
}

// Close ends the process that the reference runs in, if any. It takes a nil runner.
func (r *Runner) Close() {
	if r == nil {
		return
	}
	if r.function != nil {
		r.function.close()
	}
	r.Old.Close()
}

func (s *Space) sizesByName(t Trial) map[string]int {
	sizes := map[string]int{}
	for axis, name := range s.Op.Sizes {
		sizes[name] = t.Sizes[axis]
	}
	return sizes
}

// measure is References for a function. The bounds widen as compareWidening needs.
func (r *Runner) measure(v *Verdict, inputs []*fixtures.Tensor) ([]*fixtures.Reference, error) {
	s := r.Space
	constants, err := s.constants(v.Trial)
	if err != nil {
		return nil, err
	}
	call := reference.Call{Sizes: s.sizesByName(v.Trial), Scalars: s.ScalarsOf(v.Trial)}
	for name, value := range constants {
		call.Sizes[name] = int(value)
	}
	for i, name := range s.Op.Inputs {
		call.Inputs = append(call.Inputs, reference.Input{Name: name, Tensor: inputs[i].Contiguous()})
	}
	for _, name := range s.Op.Outputs {
		call.Outputs = append(call.Outputs, reference.Output{Name: name, DType: s.DTypeOf(name), Shape: s.Op.ShapeOf(name, v.Sizes)})
	}
	charged := func(call reference.Call) ([]*fixtures.Tensor, error) {
		v.Cost += s.callCost(v.Sizes)
		return r.function.call(v, call)
	}
	if v.measurement, err = reference.Measure(charged, call, v.Kernel.Arithmetic); err != nil {
		return nil, r.blameFunction(v, err)
	}
	return v.measurement.References(r.function.name), nil
}

// compareWidening compares again after each step of measuring the bounds, until the output passes or they are final.
func (r *Runner) compareWidening(v *Verdict, got output, want *fixtures.Reference) (*judge.Comparison, error) {
	for {
		c, err := got.compare(want, judge.ByTable(r.Space.Tolerances))
		if err != nil || c.OK() || v.measurement == nil {
			return c, err
		}
		widened, err := v.measurement.Widen()
		if err != nil {
			return nil, r.blameFunction(v, err)
		}
		if !widened {
			return c, nil
		}
		v.Cost += 2 * int64(c.Compared) / elementsPerCost
	}
}

// blameFunction does not wrap err, which a search could take for the kernel's.
func (r *Runner) blameFunction(v *Verdict, err error) error {
	return fmt.Errorf("%s: the reference %s, at %v: %s", r.Space.Place(), r.function.name, v.Trial, err.Error())
}
