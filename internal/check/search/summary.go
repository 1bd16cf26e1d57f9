package search

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/trial"
)

// Summary says what the search tried and what it left out.
func (s *Search) Summary() *result.Search {
	summary := s.Log.Summary()
	c := covered{s.planner, s.Log.Judged}
	summary.Outcomes, summary.Controls = s.outcomes(), s.controls
	if len(c.judged) > 0 {
		summary.Tried, summary.Sampled = append(c.tried(), summary.Tried...), c.sampledShapes()
	}
	if s.Log.Failure != nil {
		summary.NotTried = []string{"the rest of the search, which ends at the first fault"}
		return summary
	}
	summary.NotTried = append(summary.NotTried, c.notTried()...)
	for _, slow := range s.tooSlow {
		summary.NotTried = append(summary.NotTried, fmt.Sprintf("shape %v and larger, which take too long", slow.Sizes))
	}
	if len(s.planner.options.Shapes) == 0 && !s.Log.Warned(result.IndexOverflow) {
		summary.NotTried = append(summary.NotTried, c.hugeNotTried()...)
	}
	summary.NotTried = append(summary.NotTried, s.planner.leftOut...)
	return summary
}

// covered puts the trials that were judged into words.
type covered struct {
	planner *planner
	judged  []trial.Trial
}

func (c covered) any(test func(trial.Trial) bool) bool { return slices.ContainsFunc(c.judged, test) }

func (c covered) sampled() []trial.Trial {
	return filter(c.judged, func(t trial.Trial) bool { return t.Sample > 0 })
}

func (c covered) sampledShapes() []string {
	switch sampled := c.sampled(); {
	case len(c.planner.options.Shapes) > 0 && len(sampled) > 0:
		return trial.Distinct(sampled, func(t trial.Trial) string { return t.Sizes.String() })
	case len(sampled) == len(c.judged):
		return []string{sampled[0].Sizes.String()}
	}
	return nil
}

func (c covered) families() []fixtures.Family {
	return trial.Distinct(c.judged, func(t trial.Trial) fixtures.Family { return t.Family })
}

func (c covered) layouts() []fixtures.Layout {
	return trial.Distinct(c.judged, func(t trial.Trial) fixtures.Layout { return t.Place.Layout })
}

func (c covered) tried() (phrases []string) {
	s := c.planner.space
	for axis, name := range s.Op.Sizes {
		sizes := trial.Distinct(c.judged, func(t trial.Trial) int { return t.Sizes[axis] })
		if len(sizes) == 1 {
			phrases = append(phrases, fmt.Sprintf("%s = %d", name, sizes[0]))
		} else {
			phrases = append(phrases, fmt.Sprintf("%s from %d to %d (%d values)", name, sizes[0], sizes[len(sizes)-1], len(sizes)))
		}
	}
	if sampled := c.sampled(); len(sampled) > 0 {
		counts := trial.Distinct(sampled, func(t trial.Trial) int { return s.Elements(t.Sizes) })
		phrases = append(phrases, fmt.Sprintf("a sample of blocks in %d large trials, of up to %d elements", len(sampled), slices.Max(counts)))
	}
	phrases = append(phrases, "inputs: "+trial.Join(c.families()), "layouts: "+trial.Join(c.layouts()))
	for _, name := range slices.Sorted(maps.Keys(s.Op.OtherValues)) {
		phrases = append(phrases, name+": "+trial.Join(trial.Distinct(c.judged, func(t trial.Trial) float64 { return s.ScalarsOf(t)[name] })))
	}
	hasAll := func(t trial.Trial) bool { return t.Family == "exhaustive" && t.Sample == 0 && t.Sizes.Len() >= 1<<16 }
	if s.DType.Size() == 2 && s.Range == nil && len(s.Op.Inputs) == 1 && c.any(hasAll) {
		phrases = append(phrases, "every "+s.DType.String()+" value but NaN")
	}
	if c.any(func(t trial.Trial) bool { return t.Place.Far && s.Extent(t) >= trial.OverflowElements }) {
		phrases = append(phrases, "strides that reach past 2^31 elements")
	}
	return phrases
}

func without[T comparable](all, some []T) []T {
	return filter(all, func(item T) bool { return !slices.Contains(some, item) })
}

func (c covered) notTried() (phrases []string) {
	p, s := c.planner, c.planner.space
	if s.Where != nil {
		phrases = append(phrases, "sizes outside where="+s.Where.String())
	}
	if s.Range != nil {
		phrases = append(phrases, fmt.Sprintf("values outside range=[%g,%g]", s.Range[0], s.Range[1]))
	}
	if missing := without(s.Op.Families, c.families()); len(missing) > 0 {
		phrases = append(phrases, "inputs: "+trial.Join(missing))
	}
	for _, name := range s.Op.Inputs {
		if s.Op.Operands[name].Family == "magnitudes" && s.Range == nil {
			phrases = append(phrases, "values of "+name+" other than positive ones from 2^-12 to 16")
		}
	}
	if missing := without(fixtures.Layouts(), c.layouts()); len(s.Placements) == 1 {
		phrases = append(phrases, "other layouts, since the kernel takes no strides")
	} else if len(missing) > 0 {
		phrases = append(phrases, "layouts: "+trial.Join(missing))
	}
	long := s.LongestAxis()
	isTooLong := c.any(func(t trial.Trial) bool { return s.Op.Longest > 0 && t.Sizes[long] > s.Op.Longest })
	if len(p.options.Shapes) > 0 {
		phrases = append(phrases, "other shapes than those asked for")
	} else if s.Op.Longest > 0 {
		isTooLong = p.sizer.snap(long, s.Op.Longest+1) > s.Op.Longest
	}
	if isTooLong {
		phrases = append(phrases, fmt.Sprintf("values where %s is above %d", s.Op.Sizes[long], s.Op.Longest))
	}
	if !p.runner.Emulates() {
		phrases = append(phrases, "races, uninitialised values and stray reads, which only the emulator sees")
	}
	return phrases
}

// hugeNotTried names the least of the huge sizes that some tensor is claimed to have and never had.
func (c covered) hugeNotTried() []string {
	p := c.planner
	for _, power := range []int{31, 32} {
		for _, axes := range p.space.TensorAxes() {
			reaches := func(sizes fixtures.Shape) bool {
				own := p.space.Uniform(1)
				for _, axis := range axes {
					own[axis] = sizes[axis]
				}
				return trial.Volume(own) >= 1<<power
			}
			shapes := filter(p.fillings(axes, 3<<(power-1), 1000, anyCost), reaches)
			if len(shapes) == 0 || c.any(func(t trial.Trial) bool { return reaches(t.Sizes) }) {
				continue
			}
			why := "they are beyond this search; try --thorough"
			if p.runner.Emulates() && p.costs.perBlock(plain(shapes[0])) > mostPerBlock/2 {
				why = "each block loops over too much of them; a GPU runs them with --thorough"
			} else if p.options.Thorough {
				why = "they are beyond this device"
			}
			return []string{fmt.Sprintf("tensors of 2^%d elements and more: %s", power, why)}
		}
	}
	return nil
}
