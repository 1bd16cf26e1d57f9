package search

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"sort"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/trial"
)

const (
	mostShrinkTrials = 160
	// A GPU is slow to recover from a fault of its own.
	mostRecoveries = 8
	extraCompiles  = 3
)

// shrinker looks for a simpler trial with a fault of the same kind.
type shrinker struct {
	planner *planner
	log     *trial.Log
	best    *trial.Verdict
	// trials and budget are what it has left.
	trials int
	budget int64
}

func shrink(ctx context.Context, p *planner, log *trial.Log, failure *trial.Verdict) *trial.Verdict {
	h := &shrinker{planner: p, log: log, best: failure, trials: mostShrinkTrials, budget: p.effort.budget}
	switch kind := failure.Fault().Kind; {
	case kind == result.Nondeterministic:
		return failure
	case kind == result.IndexOverflow && !h.failsBelowOverflow(ctx):
		return failure
	case !p.runner.Emulates() && kind != result.Mismatch && kind != result.UnwrittenOutput:
		h.trials = mostRecoveries
	}
	for range 2 {
		h.simplify(ctx)
		for axis := range p.space.Rank() {
			h.lower(ctx, axis)
		}
	}
	h.simplify(ctx)
	return h.best
}

// failsBelowOverflow tries tensors of under 2^31 elements, for a fault that they show too is no index-overflow.
func (h *shrinker) failsBelowOverflow(ctx context.Context) bool {
	const below = 3 << 29
	p, t := h.planner, h.best.Trial
	if t.Place.Far || !p.runner.Emulates() {
		return false
	}
	axis := slices.Index(t.Sizes, slices.Max(t.Sizes))
	size := int(float64(t.Sizes[axis]) * below / float64(p.space.Extent(t)))
	t.Sizes = trial.With(t.Sizes, axis, p.sizer.snapDown(axis, size))
	t, ok := p.runnable(t, sampledOnly)
	if !ok || p.space.Extent(t) >= trial.OverflowElements {
		return false
	}
	v := p.runner.Try(ctx, t)
	if v.Fault() != nil {
		h.best = v
	}
	return h.best == v
}

func (h *shrinker) simplify(ctx context.Context) {
	p := h.planner
	if t, place := h.best.Trial, p.sizer.placed(h.best.Sizes, nil); place != nil && place != t.Place {
		t.Place = place
		h.fails(ctx, t)
	}
	if t := h.best.Trial; t.Family != p.families[0] {
		t.Family = p.families[0]
		h.fails(ctx, t)
	}
	for _, name := range slices.Sorted(maps.Keys(h.best.Scalars)) {
		t := h.best.Trial
		t.Scalars = maps.Clone(t.Scalars)
		delete(t.Scalars, name)
		h.fails(ctx, t)
	}
}

// lower tries sizes from the smallest up, since faults come and go with a size's remainder, and then bisects.
func (h *shrinker) lower(ctx context.Context, axis int) {
	failsAt := func(size int) bool {
		t := h.best.Trial
		t.Sizes = trial.With(t.Sizes, axis, h.planner.sizer.snap(axis, size))
		return t.Sizes[axis] >= h.best.Sizes[axis] || h.fails(ctx, t)
	}
	passed := 0
	sizes := []int{1, 3, 7}
	for _, power := range powersOfTwo(2, maxElements) {
		sizes = append(sizes, power, power+1)
	}
	for _, size := range sorted(sizes) {
		if failsAt(size) {
			break
		}
		passed = size
	}
	sort.Search(h.best.Sizes[axis]-passed-1, func(i int) bool { return failsAt(passed + 1 + i) })
}

// fails runs a trial, and keeps it if it shows the fault.
func (h *shrinker) fails(ctx context.Context, t trial.Trial) bool {
	p, kind := h.planner, h.best.Fault().Kind
	if h.trials == 0 || h.budget < 0 || ctx.Err() != nil || !p.space.Claims(t) {
		return false
	}
	if !p.runner.IsRefused(t) {
		whole := p.effort.whole / 4
		if h.best.Sample == 0 {
			whole = max(p.effort.whole, p.costs.whole(h.best.Trial))
		}
		var ok bool
		t, ok = p.runnable(t, whole)
		if !ok || kind == result.BadLaunch || !p.runner.Reserve(t, p.effort.compiles+extraCompiles) {
			return false
		}
		h.trials--
		h.budget -= min(p.costs.of(t), sampleCost/2)
	}
	v := p.runner.Try(ctx, t)
	h.budget -= v.Cost
	h.log.NoteHang(v)
	if !slices.ContainsFunc(v.Findings, h.isSameFault) {
		return false
	}
	h.best = v
	return true
}

// isSameFault holds a race to its wording too, since a smaller launch may narrow it to one warp, and its advice with it.
func (h *shrinker) isSameFault(f result.Finding) bool {
	wording := func(f *result.Finding) string { return numbers.ReplaceAllString(f.Message, "") }
	fault := h.best.Fault()
	return f.Kind == fault.Kind && !f.Warning && (f.Kind != result.Race || wording(&f) == wording(fault))
}

var numbers = regexp.MustCompile(`\d+`)
