package search

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/ptx"
)

// steering learns which sizes turn the kernel's comparisons.
type steering struct {
	sizer      *sizer
	conditions map[*trial.Kernel][]condition
	// discoveries are the sizes at which code ran for the first time, and tried says of all that have run whether they ran whole.
	discoveries []fixtures.Shape
	tried       map[string]bool
	trials      int
}

func newSteering(z *sizer) *steering {
	return &steering{sizer: z, conditions: map[*trial.Kernel][]condition{}, tried: map[string]bool{}}
}

// condition is what the trials so far have shown of one comparison or branch.
type condition struct {
	// outcomes are false and true.
	outcomes  [2]outcome
	inLibrary bool
	// samples are kept for a comparison that the arguments decide.
	samples []observation
}

// observation is how far the left side of a comparison was above the right at some sizes.
type observation struct {
	sizes   fixtures.Shape
	excess  int64
	outcome bool
}

func (s *steering) observe(v *trial.Verdict) {
	shape := v.Sizes.String()
	s.tried[shape] = s.tried[shape] || v.Sample == 0
	if v.Coverage == nil {
		return
	}
	if s.conditions[v.Kernel] == nil {
		s.conditions[v.Kernel] = make([]condition, len(v.Coverage.Conditions))
		for i, c := range v.Coverage.Conditions {
			s.conditions[v.Kernel][i].inLibrary = ptx.IsLibrary(c.File)
		}
	}
	s.trials++
	novel := false
	for i, seen := range v.Coverage.Conditions {
		c := &s.conditions[v.Kernel][i]
		for way, went := range [...]bool{seen.False, seen.True} {
			novel = went && c.outcomes[way].observe(s.trials, v.Trial) || novel
		}
		if seen.OfArguments && (seen.True || seen.False) {
			c.samples = append(c.samples, observation{v.Sizes, signed(seen.Left) - signed(seen.Right), seen.True})
		}
	}
	if novel && (v.Sample == 0 || slices.Max(v.Sizes) <= longestJudged) {
		s.discoveries = append(s.discoveries, v.Sizes)
	}
}

// signed undoes the wrap in a compiler's test of a range, which is one unsigned comparison of size-low.
func signed(value int64) int64 {
	if value > math.MaxInt32 && value <= math.MaxUint32 {
		return int64(int32(value))
	}
	return value
}

// steered solves the kernel's comparisons of its arguments for the sizes at which they turn.
func (p *planner) steered() (wishes []wish) {
	s, wanted := p.steering, map[string]fixtures.Shape{}
	for _, conditions := range s.conditions {
		for _, c := range conditions {
			for _, sizes := range s.solve(c.samples) {
				if slices.Min(sizes) >= 1 && slices.Max(sizes) <= p.sizer.longest() && !s.tried[sizes.String()] {
					wanted[sizes.String()] = sizes
				}
			}
		}
	}
	for _, sizes := range slices.SortedFunc(maps.Values(wanted), bySize) {
		wishes = append(wishes, p.plainly(sizes, slices.Index(sizes, slices.Max(sizes))))
	}
	return wishes
}

func bySize(a, b fixtures.Shape) int {
	return cmp.Or(trial.Volume(a)-trial.Volume(b), slices.Compare(a, b))
}

// pastThresholds takes two and three sizes together past the points at which the kernel or its launch changes course,
// for code that needs them all.
func (p *planner) pastThresholds() (wishes []wish) {
	const mostEach, mostTogether = 3, 3
	shapes := []fixtures.Shape{p.space.Uniform(3)}
	raised := func(sizes fixtures.Shape) int { return len(filter(sizes, func(size int) bool { return size > 3 })) }
	for axis := range p.space.Rank() {
		marks := append(p.steering.thresholds(axis), p.sizer.turns(p.space.Exprs(), p.space.Uniform(1), axis)...)
		marks = filter(sorted(marks), func(mark int) bool { return mark > 2*p.tiles.of(axis) })
		for _, sizes := range filter(shapes, func(sizes fixtures.Shape) bool { return raised(sizes) < mostTogether }) {
			for _, mark := range marks[max(len(marks)-mostEach, 0):] {
				shapes = append(shapes, trial.With(sizes, axis, mark+1))
			}
		}
	}
	slices.SortFunc(shapes, bySize)
	for _, sizes := range filter(shapes, func(sizes fixtures.Shape) bool { return raised(sizes) > 1 }) {
		wishes = append(wishes, p.plainly(sizes, p.finest()))
	}
	return wishes
}

// thresholds lists the sizes from which a comparison that one axis decides goes the other way for good.
func (s *steering) thresholds(axis int) (found []int) {
	for _, conditions := range s.conditions {
		for _, c := range conditions {
			points := along(c.samples, func(sizes fixtures.Shape) int { return sizes[axis] })
			if runs := slices.CompactFunc(points, func(a, b point) bool { return a.outcome == b.outcome }); len(runs) == 2 {
				found = append(found, runs[1].at)
			}
		}
	}
	return found
}

// point is an observation along one measure of size.
type point struct {
	at int
	observation
}

// solve proposes sizes for one comparison, if it follows from one axis or from the number of elements.
func (s *steering) solve(samples []observation) (proposed []fixtures.Shape) {
	space := s.sizer.space
	finest := s.sizer.finest
	if len(samples) == 0 {
		return nil
	}
	// The code that has the comparison may need some sizes to be large.
	reaching := slices.MinFunc(samples, func(a, b observation) int { return bySize(a.sizes, b.sizes) }).sizes
	// Where the samples are few, several axes may seem to decide it.
	decided := false
	for axis := range space.Rank() {
		points := along(samples, func(sizes fixtures.Shape) int { return sizes[axis] })
		for _, p := range roots(points) {
			sizes := trial.With(space.Uniform(2), finest, min(p.sizes[finest], 67))
			proposed = append(proposed, trial.With(raise(sizes, reaching), axis, p.at))
		}
		decided = decided || points != nil
	}
	if decided {
		return proposed
	}
	for _, axes := range space.TensorAxes() {
		points := along(samples, func(sizes fixtures.Shape) int {
			product := 1
			for _, axis := range axes {
				product *= sizes[axis]
			}
			return product
		})
		for _, p := range roots(points) {
			for _, width := range []int{64, 1024} {
				sizes := trial.With(space.Uniform(1), axes[len(axes)-1], width)
				proposed = append(proposed, trial.With(sizes, axes[0], trial.CeilDiv(p.at, width)))
			}
		}
		if points != nil {
			return proposed
		}
	}
	// The comparison mixes sizes, or has a stride in it. It may still be solved among the trials with few rows.
	few := filter(samples, func(o observation) bool {
		return slices.Equal(trial.With(o.sizes, finest, 2), space.Uniform(2))
	})
	for _, p := range roots(along(few, func(sizes fixtures.Shape) int { return sizes[finest] })) {
		proposed = append(proposed, trial.With(p.sizes, finest, p.at))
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
