// Package search looks for a trial that breaks a kernel, and shrinks it.
//
// The table of stages (stages.go) says what to try, over sizes that have roles and tiles (tiles.go). A stage's wishes
// become claimed trials in the planner, which predicts their cost (cost.go) and runs the dearer ones as samples.
// Each stage has a share of a budget that is counted in work, so a verdict does not depend on the machine.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/device"
)

// Options shape a search. The zero value is the default one.
type Options struct {
	// Shapes, Inputs and Layouts, where not empty, replace what the search would choose on that axis.
	Shapes   []fixtures.Shape
	Inputs   []fixtures.Family
	Layouts  []fixtures.Layout
	Thorough bool
	// Siblings counts the cases of the same kernel, which share a budget.
	Siblings int
	// Follows says that one of them comes before this one.
	Follows bool
	// Progress, if set, gets the name of the stage and how much is done, from 0 to 1.
	Progress func(stage string, done float64)
}

// Search is the search of one case on one device.
type Search struct {
	Log *trial.Log

	runner   *trial.Runner
	planner  *planner
	progress func(stage string, done float64)
	// done is the share of the stages or shapes that have ended.
	done  float64
	spent int64
	// held is a failure that needs extreme sizes or values. It is reported if no ordinary trial fails.
	held *trial.Verdict
	// overflows says that the kernel has an index-overflow too, so that one key can exclude both.
	overflows bool
	// failed has the trials that failed, as they were before shrinking.
	failed []trial.Trial
	// controls are the shapes of the first trials that pass, if there is a fault with no line of its own.
	controls []string
	// tooSlow has the trials that ran out of work. None larger is tried.
	tooSlow []trial.Trial
	// err says why the case cannot pass. With halted, nothing more can be learnt either.
	err    error
	halted bool
	// tooLarge is why the first trial that the device had no room for did not run.
	tooLarge error
}

// New compiles the kernel. Its error may wrap trial.ErrUnclaimed.
func New(ctx context.Context, r *trial.Runner, options Options) (*Search, error) {
	s := &Search{Log: trial.NewLog(r), runner: r, progress: options.Progress}
	if s.progress == nil {
		s.progress = func(string, float64) {}
	}
	s.progress("compiling", 0)
	ballast()
	var err error
	s.planner, err = newPlanner(ctx, r, options)
	return s, err
}

// Learn takes over what only a search on the emulator can find out: the tiles, and the sizes at which new code runs.
func (s *Search) Learn(emulated *Search) {
	s.planner.steering.discoveries = slices.Clone(emulated.planner.steering.discoveries)
	s.planner.tiles = emulated.planner.tiles
}

// Run searches until a trial fails or the budget is spent. Its error says why a case without a failure is no pass.
func (s *Search) Run(ctx context.Context) error {
	if shapes := s.planner.options.Shapes; len(shapes) > 0 {
		s.runShapes(ctx, shapes)
	} else {
		s.runStages(ctx)
	}
	if s.Log.Failure == nil && s.held != nil {
		s.planner.offerExclusion(s.held, s.overflows)
		s.Log.Failure = s.held
	}
	s.runControls(ctx)
	s.enlargePictures(ctx)
	s.progress("done", 1)
	return s.conclusion()
}

// runControls tells a later run, which has this one as its baseline, where such a fault would be new.
func (s *Search) runControls(ctx context.Context) {
	p := s.planner
	isWrong := func(v *trial.Verdict) bool { return v.Has(result.Mismatch) || v.Has(result.UnwrittenOutput) }
	wasWrong := s.Log.Failure != nil && isWrong(s.Log.Failure) || s.Log.Warned(result.Mismatch) || s.Log.Warned(result.UnwrittenOutput)
	if !wasWrong || len(p.options.Shapes)+len(p.options.Inputs)+len(p.options.Layouts) > 0 {
		return
	}
	for _, w := range p.controls() {
		sizes := p.sizer.fit(w.sizes, w.keep)
		if sizes == nil || slices.Contains(s.controls, sizes.String()) {
			continue
		}
		t, ok := p.runnable(p.plainest(sizes), p.effort.whole)
		if !ok || t.Sample > 0 || !s.runner.Reserve(t, p.effort.compiles) {
			continue
		}
		v := s.runner.Try(ctx, t)
		s.Log.NoteHang(v)
		if len(v.Accuracy) > 0 && !isWrong(v) {
			s.controls = append(s.controls, sizes.String())
		}
	}
}

// RunOne runs one trial in place of the search.
func (s *Search) RunOne(ctx context.Context, t trial.Trial) (*trial.Verdict, error) {
	if t.Sample > 0 || t.Place.Far {
		return &trial.Verdict{Trial: t}, errors.New("the trial is too large to run whole")
	}
	v := s.runner.Try(ctx, t)
	if v.Err != nil && v.Fault() == nil {
		return v, v.Err
	}
	if v.Fault() != nil {
		s.Log.Failure = v
	}
	s.Log.Add(v)
	return v, s.Log.Err()
}

// Example is a trial to look at: at the first of the user's shapes, or else a small one.
func (s *Search) Example() (trial.Trial, error) {
	const rows, width = 8, 100
	p := s.planner
	t, err := p.smallest()
	if err != nil {
		return t, err
	}
	if sizes := p.sizer.fit(p.shape(rows, width), p.finest()); sizes != nil && len(p.options.Shapes) == 0 {
		t = p.plainest(sizes)
	}
	if p.costs.whole(t) > thoroughEffort.whole {
		return t, fmt.Errorf("shape %v is too large to keep", t.Sizes)
	}
	t.MaxWork = thoroughEffort.maxWork
	return t, nil
}

func (s *Search) conclusion() error {
	switch {
	case s.Log.Failure != nil:
		return nil
	case s.err != nil:
		return s.err
	case s.runner.Space.WhereErr() != nil:
		return s.runner.Space.WhereErr()
	case len(s.Log.Judged) == 0 && s.tooLarge != nil:
		return s.tooLarge
	}
	return s.Log.Err()
}

func (s *Search) runShapes(ctx context.Context, shapes []fixtures.Shape) {
	for i, shape := range shapes {
		s.done = float64(i) / float64(len(shapes))
		wishes, before := s.planner.askedFor(shape), len(s.planner.planned)
		if wishes == nil {
			s.planner.leaveOut("shape " + shape.String() + ", which the kernel does not claim: " + s.runner.Space.Claim())
			continue
		}
		_, repeated := s.planner.steering.tried[wishes[0].sizes.String()]
		// The first trial tells the cost of the rest. What the user asked for is never cut short.
		s.runWishes(ctx, "shapes", wishes[:1], math.MaxInt64)
		s.runWishes(ctx, "shapes", wishes[1:], math.MaxInt64)
		if len(s.planner.planned) == before && !repeated && !s.over() {
			s.err = fmt.Errorf("shape %v is too large for this device to run, whole or as a sample of blocks", shape)
		}
	}
}

func (s *Search) runStages(ctx context.Context) {
	effort := s.planner.effort
	// reserve is the most that a stage without a share may spend.
	reserve := max(effort.budget/2, defaultEffort.maxWork/4)
	if s.planner.options.Thorough {
		reserve = anyCost
	}
	for i, stage := range stages {
		allowed := s.spent + reserve
		if stage.percent > 0 {
			allowed = s.spent + effort.budget*int64(stage.percent)/100
		}
		for round := 0; round < max(stage.rounds, 1) && !s.over() && s.spent < allowed; round++ {
			s.done = float64(i) / float64(len(stages))
			s.runWishes(ctx, stage.name, s.planner.wishes(ctx, stage), allowed)
		}
	}
}

func (s *Search) over() bool {
	return s.Log.Failure != nil || s.halted || s.runner.Space.WhereErr() != nil
}

// runWishes runs trials in order until the search has spent what is allowed.
func (s *Search) runWishes(ctx context.Context, stage string, wishes []wish, allowed int64) {
	for len(wishes) > 0 && !s.over() && s.spent < allowed {
		var batch []trial.Trial
		batch, wishes = s.nextBatch(wishes, allowed-s.spent)
		for len(batch) > 0 && !s.over() {
			verdicts := s.runBatch(ctx, batch)
			batch = batch[len(verdicts):]
			for _, v := range verdicts {
				// A trial that the search has outgrown may have run beside the one that showed it, or not yet.
				if !s.over() && !s.isPointless(v.Trial) {
					s.commit(ctx, v)
				}
			}
			batch = slices.DeleteFunc(batch, s.isPointless)
		}
		s.progress(stage, s.done)
	}
}

func (s *Search) admit(w wish) (trial.Trial, bool) {
	if w.whole == 0 {
		w.whole = s.planner.effort.whole
	}
	if s.held != nil && s.planner.isExtremeFamily(w.family) {
		w.family = s.planner.families[0]
	}
	t, ok := s.planner.grant(w)
	return t, ok && !s.isPointless(t)
}

// isPointless reports whether a trial would only repeat what another has shown.
func (s *Search) isPointless(t trial.Trial) bool {
	if s.runner.Space.Extent(t) >= trial.OverflowElements && !s.runner.IsRefused(t) {
		if s.overflows || s.Log.Warned(result.IndexOverflow) || s.held != nil && !s.held.Has(result.BadLaunch) {
			return true
		}
	} else if s.held != nil && s.planner.isExtreme(t) {
		return true
	}
	return slices.ContainsFunc(s.tooSlow, func(slow trial.Trial) bool {
		for axis, size := range slow.Sizes {
			if t.Sizes[axis] < size {
				return false
			}
		}
		return slow.Sample > 0 || t.Sample == 0
	})
}

func (s *Search) commit(ctx context.Context, v *trial.Verdict) {
	s.spent += v.Cost
	switch {
	case v.Fault() != nil:
		s.commitFailure(ctx, v)
	case v.Err != nil:
		s.planner.cannotSample = s.planner.cannotSample || errors.Is(v.Err, device.ErrNoSample)
		s.commitError(ctx, v)
	default:
		s.Log.Add(v)
		s.planner.observe(v)
	}
}

// commitFailure ends the search, unless the fault is one that a narrower claim would leave out.
func (s *Search) commitFailure(ctx context.Context, v *trial.Verdict) {
	p := s.planner
	found := v
	if len(p.options.Shapes) == 0 {
		s.progress("shrinking", 1)
		v = shrink(ctx, p, s.Log, v)
	}
	// That a sample left elements unwritten is an inference, which a whole launch can prove or refute.
	if v.Sample > 0 && v.Has(result.UnwrittenOutput) && p.costs.whole(v.Trial) <= mostWhole/4 {
		t, _ := p.runnable(v.Trial, mostWhole/4)
		if whole := s.runner.Try(ctx, t); whole.Fault() != nil {
			v = whole
		} else if whole.Err == nil {
			s.commit(ctx, whole)
			return
		}
	}
	s.Log.Add(found)
	s.failed = append(s.failed, found.Trial)
	// The key is of no use where it would leave nothing that is known to pass.
	if !p.isExtreme(v.Trial) || !slices.ContainsFunc(s.Log.Judged, func(t trial.Trial) bool { return !p.isExtreme(t) }) {
		s.Log.Failure = v
		return
	}
	s.held = cmp.Or(s.held, v)
	s.overflows = s.overflows || v.Has(result.IndexOverflow)
}

func (s *Search) commitError(ctx context.Context, v *trial.Verdict) {
	located := fmt.Errorf("at %v: %w", v.Trial, v.Err)
	_, unsupported := errors.AsType[*device.UnsupportedError](v.Err)
	asked := len(s.planner.options.Shapes) > 0
	switch {
	case ctx.Err() != nil:
		s.halt(ctx.Err())
	case errors.Is(v.Err, device.ErrTooLarge) && !asked:
		s.tooLarge = cmp.Or(s.tooLarge, located)
		s.planner.leaveOut("the largest sizes: " + v.Err.Error())
	case errors.Is(v.Err, device.ErrTooLarge):
		s.err = cmp.Or(s.err, located)
	case errors.Is(v.Err, device.ErrWorkLimit) || errors.Is(v.Err, device.ErrTimeout):
		s.commitUnfinished(ctx, v)
	case unsupported && len(s.Log.Judged) > 0:
		// Other trials may not reach the instruction, and a fault among them outranks it.
		s.spent += s.planner.costs.of(v.Trial)
		s.err = cmp.Or(s.err, located)
	default:
		s.halt(v.Err)
	}
}

func (s *Search) halt(err error) { s.err, s.halted = err, true }
