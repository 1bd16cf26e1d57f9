package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/ptx"
)

// tally is what the trials that were judged have covered.
type tally struct {
	trials, againstOld, cutShort int
	shapes                       map[string]bool
	// judged has those trials, and leftOut what the search had to pass over.
	judged   []trial
	leftOut  []string
	accuracy []result.Accuracy
	hits     map[result.Line]int
	printed  string
}

func newTally() tally { return tally{shapes: map[string]bool{}, hits: map[result.Line]int{}} }

func (t *tally) leaveOut(what string) {
	if !slices.Contains(t.leftOut, what) {
		t.leftOut = append(t.leftOut, what)
	}
}

func (t *tally) count(v *verdict) {
	t.trials++
	if v.againstOld {
		t.againstOld++
	}
	if v.cutShort {
		t.cutShort++
	}
	t.shapes[v.sizes.String()], t.judged, t.printed = true, append(t.judged, v.trial), cmp.Or(t.printed, v.printed)
	for _, a := range v.accuracy {
		t.addAccuracy(a)
	}
	if v.coverage == nil {
		return
	}
	for _, line := range v.coverage.Lines {
		at := result.Line{File: line.File, Line: line.Line}
		hits := t.hits[at]
		if line.Reached {
			hits++
		}
		t.hits[at] = hits
	}
}

// addAccuracy merges the comparisons of one dtype. The 99th percentile is that of the worst.
func (t *tally) addAccuracy(a result.Accuracy) {
	i := slices.IndexFunc(t.accuracy, func(other result.Accuracy) bool { return other.DType == a.DType })
	switch {
	case a.Elements == 0:
	case i < 0:
		t.accuracy = append(t.accuracy, a)
	default:
		sum := &t.accuracy[i]
		sum.Elements, sum.ULPs = sum.Elements+a.Elements, sum.ULPs.Plus(a.ULPs)
		sum.MeanULP += (a.MeanULP - sum.MeanULP) * result.Number(a.Elements) / result.Number(sum.Elements)
		sum.MaxULP, sum.P99ULP, sum.BoundUsed = max(sum.MaxULP, a.MaxULP), max(sum.P99ULP, a.P99ULP), max(sum.BoundUsed, a.BoundUsed)
	}
}

func (t *tally) compared() (elements int64) {
	for _, a := range t.accuracy {
		elements += a.Elements
	}
	return elements
}

// collect lists the distinct values of something about the judged trials, in order.
func collect[T cmp.Ordered](trials []trial, of func(trial) T) []T {
	values := make([]T, len(trials))
	for i, t := range trials {
		values[i] = of(t)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func texts[T any](items []T) (all []string) {
	for _, item := range items {
		all = append(all, fmt.Sprint(item))
	}
	return all
}

func join[T any](items []T) string { return strings.Join(texts(items), ", ") }

func (s *search) summary() *result.Search {
	summary := &result.Search{Trials: s.trials, Elements: s.compared(), Entry: s.first.Entry.Name, Lines: s.lines(), Outcomes: s.outcomes()}
	if s.trials > 0 {
		summary.Tried = s.tried()
	}
	if s.failure == nil {
		summary.NotTried = s.notTried()
	} else {
		summary.NotTried = []string{"the rest of the search, which ends at the first fault"}
	}
	return summary
}

func (s *search) tried() (phrases []string) {
	for axis, name := range s.Op.Sizes {
		sizes := collect(s.judged, func(t trial) int { return t.sizes[axis] })
		if len(sizes) == 1 {
			phrases = append(phrases, fmt.Sprintf("%s = %d", name, sizes[0]))
		} else {
			phrases = append(phrases, fmt.Sprintf("%s from %d to %d (%d values)", name, sizes[0], sizes[len(sizes)-1], len(sizes)))
		}
	}
	if sampled := slices.DeleteFunc(slices.Clone(s.judged), func(t trial) bool { return !t.sampled }); len(sampled) > 0 {
		counts := collect(sampled, func(t trial) int { return s.elements(t.sizes) })
		phrases = append(phrases, fmt.Sprintf("a sample of blocks in %d large trials, of up to %d elements", len(sampled), slices.Max(counts)))
	}
	phrases = append(phrases, "inputs: "+join(s.triedFamilies()), "layouts: "+join(s.triedLayouts()))
	if s.c.dtype.Size() == 2 && s.Range == nil && len(s.Op.Inputs) == 1 && slices.ContainsFunc(s.judged, func(t trial) bool {
		return t.family == fixtures.Exhaustive && !t.sampled && t.sizes.Len() >= 1<<16
	}) {
		phrases = append(phrases, "every "+s.c.dtype.String()+" value but NaN")
	}
	if slices.ContainsFunc(s.judged, func(t trial) bool { return t.place.far && s.extent(t) >= overflowElements }) {
		phrases = append(phrases, "strides that reach past 2^31 elements")
	}
	if s.old != nil {
		phrases = append(phrases, fmt.Sprintf("%d trials against %s, and the other %d against the reference", s.againstOld, s.old.File, s.trials-s.againstOld))
	}
	return phrases
}

func (s *search) triedFamilies() []fixtures.Family {
	return collect(s.judged, func(t trial) fixtures.Family { return t.family })
}

func (s *search) triedLayouts() []fixtures.Layout {
	return collect(s.judged, func(t trial) fixtures.Layout { return t.place.layout })
}

func without[T comparable](all, some []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return slices.Contains(some, item) })
}

func (s *search) notTried() (phrases []string) {
	if s.cutShort > 0 {
		phrases = append(phrases, fmt.Sprintf("the results of %d of the %d trials, which an allowed fault ended", s.cutShort, s.trials))
	}
	if s.Where != nil {
		phrases = append(phrases, "sizes outside where="+s.Where.String())
	}
	if s.Range != nil {
		phrases = append(phrases, fmt.Sprintf("values outside range=[%g,%g]", s.Range[0], s.Range[1]))
	}
	if missing := without(s.Op.Families, s.triedFamilies()); len(missing) > 0 {
		phrases = append(phrases, "inputs: "+join(missing))
	}
	if missing := without(fixtures.Layouts(), s.triedLayouts()); len(s.placements) == 1 {
		phrases = append(phrases, "other layouts, since the kernel takes no strides")
	} else if len(missing) > 0 {
		phrases = append(phrases, "layouts: "+join(missing))
	}
	if len(s.c.options.Shapes) > 0 {
		phrases = append(phrases, "other shapes than those asked for")
		if slices.ContainsFunc(s.judged, func(t trial) bool { return !s.judgesValues(t.sizes) }) {
			phrases = append(phrases, s.longValues())
		}
	} else {
		phrases = append(phrases, s.sizesNotTried()...)
	}
	if !isEmulator(s.dev) {
		phrases = append(phrases, "races, uninitialised values and stray reads, which only the emulator sees")
	}
	return append(phrases, s.leftOut...)
}

func (s *search) longValues() string {
	return fmt.Sprintf("values where %s is above %d", s.Op.Sizes[s.last()], s.Op.Longest)
}

func (s *search) sizesNotTried() (phrases []string) {
	for _, slow := range s.tooSlow {
		phrases = append(phrases, fmt.Sprintf("shape %v and larger, which take too long", slow.sizes))
	}
	if longest := s.Op.Longest; longest > 0 && s.sizer.snap(s.last(), longest+1) > longest {
		phrases = append(phrases, s.longValues())
	}
	for _, power := range []int{31, 32} {
		sizes := s.filling(3<<(power-1), 1000)
		if sizes == nil || s.elements(sizes) < 1<<power || s.warned(result.IndexOverflow) ||
			slices.ContainsFunc(s.judged, func(t trial) bool { return s.elements(t.sizes) >= 1<<power }) {
			continue
		}
		why := "they are beyond this search; try --thorough"
		if isEmulator(s.dev) && s.perBlock(trial{sizes: sizes, place: contiguous}) > mostPerBlock {
			why = "each block loops over too much of them; a GPU runs them with --thorough"
		} else if s.c.options.Thorough {
			why = "they are beyond this device"
		}
		return append(phrases, fmt.Sprintf("tensors of 2^%d elements and more: %s", power, why))
	}
	return phrases
}

func (s *search) lines() []result.Line {
	lines := slices.SortedFunc(maps.Keys(s.hits), func(a, b result.Line) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	// Code without line information is placed in the PTX, which a user of CUDA source never sees.
	lines = slices.DeleteFunc(lines, func(line result.Line) bool { return ptx.IsLibrary(line.File) || line.File == s.File+".ptx" })
	for i, line := range lines {
		if lines[i].Hits = s.hits[line]; lines[i].Hits == 0 {
			quoted := []result.Finding{{File: line.File, Line: line.Line}}
			s.first.Annotate(quoted)
			lines[i].Source = quoted[0].Source
		}
	}
	return lines
}
