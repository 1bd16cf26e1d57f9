package check

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// condition is what the trials so far have shown of one comparison or branch.
type condition struct {
	sawTrue, sawFalse bool
	// samples are kept for a comparison that the arguments decide.
	samples []observation
}

// observation is how far the left side of a comparison was above the right at some sizes.
type observation struct {
	sizes   fixtures.Shape
	excess  int64
	outcome bool
}

// observe takes in a trial's coverage, and reports whether any condition went a new way.
func (s *search) observe(v *verdict) (novel bool) {
	if v.coverage == nil {
		return false
	}
	if s.conditions[v.kernel] == nil {
		s.conditions[v.kernel] = make([]condition, len(v.coverage.Conditions))
	}
	for i, seen := range v.coverage.Conditions {
		c := &s.conditions[v.kernel][i]
		novel = novel || seen.True && !c.sawTrue || seen.False && !c.sawFalse
		c.sawTrue, c.sawFalse = c.sawTrue || seen.True, c.sawFalse || seen.False
		if seen.OfArguments && (seen.True || seen.False) {
			c.samples = append(c.samples, observation{v.sizes, signed(seen.Left) - signed(seen.Right), seen.True})
		}
	}
	return novel
}

// signed undoes the wrap in a compiler's test of a range, which is one unsigned comparison of size-low.
func signed(value int64) int64 {
	if value > math.MaxInt32 && value <= math.MaxUint32 {
		return int64(int32(value))
	}
	return value
}

// planSteered solves the kernel's comparisons of its arguments for the sizes at which they turn.
func (s *search) planSteered() []trial {
	wanted := map[string]fixtures.Shape{}
	for _, conditions := range s.conditions {
		for _, c := range conditions {
			for _, sizes := range s.solve(c.samples) {
				if slices.Min(sizes) >= 1 && slices.Max(sizes) <= s.longest() && !s.shapes[sizes.String()] {
					wanted[sizes.String()] = sizes
				}
			}
		}
	}
	l := s.list(s.last())
	for _, sizes := range slices.SortedFunc(maps.Values(wanted), func(a, b fixtures.Shape) int {
		return cmp.Or(s.elements(a)-s.elements(b), slices.Compare(a, b))
	}) {
		l.addPlaced(sizes, s.families[0], nil)
	}
	return l.trials
}

// point is an observation along one measure of size.
type point struct {
	at int
	observation
}

// solve proposes sizes for one comparison, if it follows from one axis or from the number of elements.
func (s *search) solve(samples []observation) (proposed []fixtures.Shape) {
	for axis := range s.rank() {
		if points := along(samples, func(sizes fixtures.Shape) int { return sizes[axis] }); points != nil {
			for _, p := range roots(points) {
				proposed = append(proposed, with(s.shape(2, min(p.sizes.Cols(), 67)), axis, p.at))
			}
			return proposed
		}
	}
	if points := along(samples, fixtures.Shape.Len); points != nil {
		for _, p := range roots(points) {
			for _, width := range []int{64, 1024} {
				proposed = append(proposed, with(s.shape(1, width), 0, ceilDiv(p.at, width)))
			}
		}
		return proposed
	}
	// The comparison mixes sizes, or has a stride in it. It may still be solved among the trials with few rows.
	few := slices.DeleteFunc(slices.Clone(samples), func(o observation) bool { return o.sizes[0] != 2 })
	for _, p := range roots(along(few, fixtures.Shape.Cols)) {
		proposed = append(proposed, with(p.sizes, s.last(), p.at))
	}
	return proposed
}

// along orders samples by a measure. It returns nil unless the measure decides their excess, and that varies.
func along(samples []observation, measure func(fixtures.Shape) int) []point {
	byMeasure, varies := map[int]point{}, false
	for _, o := range samples {
		at := measure(o.sizes)
		if known, seen := byMeasure[at]; seen && known.excess != o.excess {
			return nil
		}
		byMeasure[at], varies = point{at, o}, varies || o.excess != samples[0].excess
	}
	if !varies {
		return nil
	}
	return slices.SortedFunc(maps.Values(byMeasure), func(a, b point) int { return a.at - b.at })
}

// roots guesses where the excess is zero. Each guess carries the sizes of a sample near it.
func roots(points []point) (guesses []point) {
	if len(points) < 2 {
		return nil
	}
	guess := func(near point, at float64) {
		for step := -1; step <= 1 && math.Abs(at) <= maxElements; step++ {
			guesses = append(guesses, point{int(math.Round(at)) + step, near.observation})
		}
	}
	secant := func(p, q point) float64 {
		return float64(p.at) + float64(p.excess)*float64(q.at-p.at)/(float64(p.excess)-float64(q.excess))
	}
	rising := slices.IsSortedFunc(points, func(a, b point) int { return cmp.Compare(a.excess, b.excess) })
	falling := slices.IsSortedFunc(points, func(a, b point) int { return cmp.Compare(b.excess, a.excess) })
	if !rising && !falling {
		return residues(points)
	}
	first, last := points[0], points[len(points)-1]
	if cmp.Compare(first.excess, 0) == cmp.Compare(last.excess, 0) {
		guess(last, secant(first, last))
	}
	for i, q := range points[1:] {
		if p := points[i]; cmp.Compare(p.excess, 0) != cmp.Compare(q.excess, 0) && q.at > p.at+1 {
			// Where the excess rises in steps, the secant alone would creep.
			guess(p, secant(p, q))
			guesses = append(guesses, point{(p.at + q.at) / 2, p.observation})
		}
	}
	return guesses
}

// residues takes an excess that goes up and down for a remainder, and aims at it in each octave that has seen only one outcome.
func residues(points []point) (guesses []point) {
	const mostOctaves = 17
	for octave := range mostOctaves {
		within := slices.DeleteFunc(slices.Clone(points), func(p point) bool { return bits.Len(uint(p.at)) != octave+1 })
		if len(within) == 0 || slices.ContainsFunc(within, func(p point) bool { return p.outcome != within[0].outcome }) {
			continue
		}
		for _, p := range []point{within[0], within[len(within)-1]} {
			for _, step := range []int{0, -1, 1} {
				if p.excess > -scanned && p.excess < scanned {
					guesses = append(guesses, point{p.at - int(p.excess) + step, p.observation})
				}
			}
		}
	}
	return guesses
}
