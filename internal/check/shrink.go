package check

import (
	"slices"
	"sort"

	"github.com/kspec-go/kspec/framework/result"
)

const mostShrinkTrials = 160

// shrinker looks for a simpler trial with a fault of the same kind.
type shrinker struct {
	*search
	best *verdict
	kind result.Kind
	left int
	// until is what the search may have spent when shrinking ends.
	until int64
}

func (s *search) shrink(failure *verdict) *verdict {
	kind := failure.failed().Kind
	if kind == result.IndexOverflow || kind == result.Nondeterministic || len(s.c.options.Shapes) > 0 {
		return failure
	}
	h := &shrinker{search: s, best: failure, kind: kind, left: mostShrinkTrials, until: s.spent + s.budget}
	// A GPU is slow to recover from a fault of its own.
	if !isEmulator(s.dev) && kind != result.Mismatch && kind != result.UnwrittenOutput {
		h.left = 8
	}
	s.compiles += 3
	for range 2 {
		h.simplify()
		for axis := range s.rank() {
			h.lower(axis)
		}
	}
	h.simplify()
	return h.best
}

func (h *shrinker) simplify() {
	t := h.best.trial
	if t.place = h.sizer.placed(t.sizes, nil); t.place != nil && t.place != h.best.place {
		h.fails(t)
	}
	if t = h.best.trial; t.family != h.families[0] {
		t.family = h.families[0]
		h.fails(t)
	}
}

// lower tries sizes from the smallest up, since faults come and go with a size's remainder, and then bisects.
func (h *shrinker) lower(axis int) {
	failsAt := func(size int) bool {
		t := h.best.trial
		t.sizes = with(t.sizes, axis, h.sizer.snap(axis, size))
		return t.sizes[axis] >= h.best.sizes[axis] || h.fails(t)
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
	sort.Search(h.best.sizes[axis]-passed-1, func(i int) bool { return failsAt(passed + 1 + i) })
}

// fails runs a trial, and keeps it if it shows the fault.
func (h *shrinker) fails(t trial) bool {
	if h.left == 0 || h.spent > h.until || h.ctx.Err() != nil || !h.claims(t) {
		return false
	}
	if !h.isRefused(t) {
		var ok bool
		limit := h.whole / 4
		if !h.best.sampled {
			limit = max(h.whole, h.weight(h.best.trial))
		}
		if t, ok = h.runnable(t, limit); !ok || h.kind == result.BadLaunch || !h.hasVariant(t) {
			return false
		}
	}
	h.left--
	v := h.try(t)
	h.spent += v.cost + int64(min(h.weight(t), sampleElements))
	h.noteHangs(v)
	if !slices.ContainsFunc(v.findings, func(f result.Finding) bool { return f.Kind == h.kind && !f.Warning }) {
		return false
	}
	h.best = v
	return true
}
