package saved

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
)

// mostWork bounds the launch of a saved case on the emulator.
const mostWork = 400e6

// Run is a saved case on one device, in each layout that is asked for.
type Run struct {
	Trials []trial.Trial
	Log    *trial.Log

	runner *trial.Runner
	fit    *Fit
	// judges says, for each output, what it is compared with.
	judges []string
}

// Start compiles the kernel, and gives the runner the saved data. Its error may wrap trial.ErrUnclaimed.
// With no layouts, the case runs contiguous and in the layout that it was saved from.
func Start(ctx context.Context, r *trial.Runner, fit *Fit, layouts []fixtures.Layout) (*Run, error) {
	run := &Run{Log: trial.NewLog(r), runner: r, fit: fit}
	if err := run.plan(layouts); err != nil {
		return nil, err
	}
	if err := r.Start(ctx, run.Trials[0]); err != nil {
		return nil, err
	}
	return run, run.load()
}

func (run *Run) plan(layouts []fixtures.Layout) error {
	s, sizes := run.runner.Space, run.fit.Sizes
	if s.Numbers != nil {
		sizes = trial.Fold(s.Op.ShapeOf(s.Op.Tensors()[0], nil), s.Rank())
	}
	if len(layouts) == 0 {
		layouts = slices.Compact([]fixtures.Layout{fixtures.Contiguous, cmp.Or(fixtures.Layout(run.fit.Metadata[LayoutKey]), fixtures.Contiguous)})
	}
	for _, p := range s.Placements {
		t := trial.Trial{Sizes: sizes, Family: Family, Place: p, MaxWork: mostWork}
		if !p.Far && slices.Contains(layouts, p.Layout) && s.Claims(t) {
			run.Trials = append(run.Trials, t)
		}
	}
	if run.Trials == nil && s.WhereErr() == nil {
		return fmt.Errorf("%w: shape %v in the layouts %v; %s", trial.ErrUnclaimed, sizes, layouts, s.Claim())
	}
	return s.WhereErr()
}

// load gives the runner the saved inputs, and an operation whose references are the saved outputs.
func (run *Run) load() error {
	r, s := run.runner, run.runner.Space
	data, err := run.fit.Load(s.Scalars)
	if err != nil {
		return err
	}
	d := *s.Directive
	d.Scalars, d.Families = data.Scalars, []fixtures.Family{Family}
	s.Directive, r.Given = &d, append([]*fixtures.Tensor{}, data.Inputs...)
	isExpected := func(output *fixtures.Tensor) bool { return output != nil }
	if !s.HasReference() && !slices.ContainsFunc(data.Outputs, isExpected) {
		// With shapes alone, a failure is saved with no expected outputs.
		return nil
	}
	references := make([]*fixtures.Reference, len(data.Outputs))
	if s.Op.References != nil && s.JudgesValues(run.fit.Sizes) {
		if references, err = r.References(&trial.Verdict{Trial: run.Trials[0], Kernel: r.First}, data.Inputs); err != nil {
			return err
		}
	}
	for i, name := range s.Op.Outputs {
		if references[i], err = run.reference(name, data.Outputs[i], references[i]); err != nil {
			return err
		}
	}
	d.Op.Longest = 0
	d.Op.References = func([]*fixtures.Tensor, map[string]float64) []*fixtures.Reference { return references }
	return nil
}

// reference chooses what judges an output. A saved one has rounding errors of its own, which must not count against
// the kernel: where it is just another honest result of the operation, the exact result stands for it.
func (run *Run) reference(name string, saved *fixtures.Tensor, exact *fixtures.Reference) (*fixtures.Reference, error) {
	s := run.runner.Space
	say := func(format string, args ...any) {
		run.judges = append(run.judges, name+" against "+fmt.Sprintf(format, args...))
	}
	if saved == nil && exact == nil {
		return nil, fmt.Errorf("%s has no %s, and %s has no reference at this size", run.fit.Path(), name, s.Op.Name)
	}
	if saved == nil {
		say("the exact %s, since the file has no expected %s", s.Op.Name, name)
		return exact, nil
	}
	if _, hasTolerance := s.Tolerances.Lookup(s.Op.Name, saved.DType); exact == nil || hasTolerance {
		say("the saved values")
		return Expected(saved), nil
	}
	c, err := judge.Compare(saved, exact, judge.Rule{})
	switch {
	case err != nil:
		return nil, err
	case c.OK():
		say("the exact %s, which the saved values agree with", s.Op.Name)
		return exact, nil
	}
	say("the saved values, though they are themselves outside the default bound for %s", s.Op.Name)
	return Expected(saved), run.fit.CheckScalars()
}

// Run runs the trials until one fails. Its error says why a case without a failure is no pass.
func (run *Run) Run(ctx context.Context) error {
	for _, t := range run.Trials {
		v := run.runner.Try(ctx, t)
		run.explain(v)
		switch {
		case v.Fault() != nil:
			run.Log.Add(v)
			run.Log.Failure = v
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(v.Err, device.ErrWorkLimit):
			run.Log.MayHang = true
			return fmt.Errorf("%s: %w; if the kernel does end, save a smaller case", run.fit.Path(), v.Err)
		case v.Err != nil:
			return v.Err
		}
		run.Log.Add(v)
	}
	return run.Log.Err()
}

func (run *Run) explain(v *trial.Verdict) {
	for i := range v.Findings {
		f := &v.Findings[i]
		f.Details = append(f.Details, run.tensors())
		if f.Kind == result.Mismatch {
			f.Details = append(f.Details, run.judges...)
		}
	}
}

func (run *Run) tensors() string {
	s := run.runner.Space
	var list []string
	for _, name := range s.Op.Tensors() {
		list = append(list, fmt.Sprintf("%s %v %v", name, s.DTypeOf(name), s.Op.ShapeOf(name, run.fit.Sizes)))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Scalars)) {
		list = append(list, fmt.Sprintf("%s=%g", name, s.Scalars[name]))
	}
	return run.fit.Path() + ": " + trial.Join(list)
}

// Summary says what was compared with what.
func (run *Run) Summary() *result.Search {
	summary := run.Log.Summary()
	summary.NotTried = append(summary.NotTried, "any other shapes and values than those saved")
	if summary.Trials > 0 {
		layouts := trial.Distinct(run.Log.Judged, func(t trial.Trial) fixtures.Layout { return t.Place.Layout })
		summary.Tried = slices.Concat([]string{run.tensors()}, run.judges, []string{"layouts: " + trial.Join(layouts)})
	}
	return summary
}
