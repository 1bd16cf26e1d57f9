package check

import (
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// stage is one part of a search. Its trials come in order of worth, since its share of the work may not reach them all.
type stage struct {
	name string
	// percent is its share of the budget. A stage with none is cheap for most kernels, and runs to its end if it can.
	percent int
	plan    func() []trial
	// rounds is how often it may plan anew from what it has learnt.
	rounds int
}

func (s *search) stages() []stage {
	switch {
	case s.only != nil:
		return []stage{{name: "replaying", plan: s.planOnly}}
	case len(s.c.options.Shapes) > 0:
		return []stage{{name: "shapes", plan: s.planShapes}}
	}
	return []stage{
		{name: "first trials", percent: 3, plan: s.planFirst},
		{name: "values", percent: 7, plan: s.planValues},
		{name: "narrow sizes", plan: s.planNarrow},
		{name: "narrow sizes", percent: 9, plan: s.planNarrowValues},
		{name: "launch limits", plan: s.planLimits},
		{name: "many rows", percent: 7, plan: s.planOuter},
		{name: "second trips", percent: 7, plan: s.planTrips},
		{name: "landmarks", percent: 8, plan: s.planLandmarks},
		{name: "steering", percent: 6, plan: s.planSteered, rounds: 5},
		{name: "longest rows", percent: 5, plan: s.planLongest},
		{name: "paths", percent: 12, plan: func() []trial { return s.planByFamily(s.paths()) }},
		{name: "paths with many rows", percent: 8, plan: s.planTallPaths},
		{name: "wide rows", percent: 8, plan: func() []trial { return s.planByFamily(s.ladder()) }},
		{name: "huge tensors", plan: s.planHuge},
		{name: "huge tensors", percent: 4, plan: s.planMoreHuge},
		{name: "other sizes", percent: 14, plan: s.planRest},
	}
}

func (s *search) last() int { return s.rank() - 1 }

func (s *search) planOnly() []trial {
	if s.only.sampled || s.only.place.far {
		return nil
	}
	return []trial{*s.only}
}

// planShapes runs the user's shapes in every family and every placement, though not in every pair.
func (s *search) planShapes() (trials []trial) {
	limit := max(thoroughEffort.whole, 4*s.whole)
	if !isEmulator(s.dev) {
		limit = s.mostOnGPU()
	}
	for _, shape := range s.c.options.Shapes {
		sizes, before := s.folded(shape), len(trials)
		places := slices.DeleteFunc(slices.Clone(s.sizer.usable), func(p *placement) bool { return !s.claims(trial{sizes: sizes, place: p}) })
		if len(places) == 0 {
			s.leaveOut("shape " + shape.String() + ", which the kernel does not claim: " + s.claim())
			continue
		}
		for i := range max(len(places), len(s.families)) {
			t := trial{sizes: sizes, family: s.families[i%len(s.families)], place: places[i%len(places)], repeated: !isEmulator(s.dev)}
			if t, ok := s.runnable(t, limit); ok {
				trials = append(trials, t)
			}
		}
		if len(trials) == before {
			s.err = errTooLarge(shape)
		}
	}
	return trials
}

// planFirst has the smallest size, then a few that are awkward for most kernels, in every placement.
func (s *search) planFirst() []trial {
	l := s.list(s.last())
	for _, sizes := range [][2]int{{1, 1}, {1, 2}, {2, 3}, {3, 33}, {5, 64}, {3, 259}} {
		l.addPlaced(s.shape(sizes[0], sizes[1]), s.families[0], nil)
	}
	for _, sizes := range [][2]int{{3, 37}, {5, 264}, {67, 8}} {
		for _, place := range s.sizer.usable {
			l.addPlaced(s.shape(sizes[0], sizes[1]), s.families[0], place)
		}
	}
	return l.trials
}

// planValues gives every family enough elements to show a fault in a narrow range of values.
func (s *search) planValues() []trial {
	l := s.list(s.last())
	shapes := [][2]int{{17, 67}, {5, 1}, {9, 3}, {9, 531}}
	if s.rank() == 1 {
		shapes = [][2]int{{1, 4099}, {1, 1<<16 + 259}}
	}
	for _, sizes := range shapes {
		for _, family := range s.families {
			l.add(s.shape(sizes[0], sizes[1]), family)
		}
	}
	for i := range l.trials {
		l.trials[i].repeated = !isEmulator(s.dev)
	}
	// These show most with many rows: a peak in every column, and levels close together.
	for _, many := range []struct {
		family     fixtures.Family
		rows, cols int
	}{{fixtures.PeakWalk, 67, 67}, {fixtures.Levels, 300, 40}, {fixtures.NegInfRagged, 100, 131}, {fixtures.PeakWalk, 291, 291}} {
		if slices.Contains(s.families, many.family) {
			l.add(s.shape(many.rows, many.cols), many.family)
		}
	}
	return l.trials
}

// few is a number of rows for a width: enough for each alignment of a short row, and for the second of a long one.
func (s *search) few(width int) int {
	switch {
	case width > 1<<17:
		return 1
	case width > 600:
		return 2
	}
	return []int{2, 3, 3, 4, 5, 9}[s.random.IntN(6)]
}

func (l *list) addWidth(width int, family fixtures.Family) {
	l.add(l.shape(l.few(width), width), family)
}

// firstSizes returns the smallest sizes that an axis takes: those up to a bound, or else a quarter as many beyond it.
func (s *search) firstSizes(axis, bound int) []int {
	known := s.sizer.axes[axis].known
	below, _ := slices.BinarySearch(known, bound+1)
	within, _ := slices.BinarySearch(known, scanned+1)
	return known[:max(below, min(bound/4, within))]
}

// planNarrow has every small size of the last axis, with the plainest family.
func (s *search) planNarrow() []trial {
	l := s.list(s.last())
	for _, width := range s.narrowWidths() {
		l.addWidth(width, s.families[0])
	}
	return l.trials
}

func (s *search) narrowWidths() []int { return s.firstSizes(s.last(), 272*s.scale) }

// planNarrowValues has them again, with other families.
func (s *search) planNarrowValues() []trial {
	l, widths := s.list(s.last()), s.narrowWidths()
	for _, deck := range []*deck[fixtures.Family]{&s.sharpFamily, &s.anyFamily, &s.sharpFamily} {
		for _, width := range shuffled(s.random, widths) {
			l.addWidth(width, deck.deal())
		}
	}
	return l.trials
}

// planOuter varies the other axes, for the last tile and for blocks that take several rows.
func (s *search) planOuter() []trial {
	var trials []trial
	for axis := range s.last() {
		l := s.list(axis)
		l.limit /= 4
		widths := deck[int]{cards: []int{1, 2, 5, 8, 31, 33, 40, 64, 67, 130}, random: s.random}
		marks := s.landmarks(axis)
		for range 8 * s.scale {
			marks = append(marks, s.between(40, 3))
		}
		sizes := slices.Concat(s.firstSizes(axis, 36*s.scale), around(marks, 37, 130), shuffled(s.random, around(marks, 131, 1100*s.scale)))
		for _, size := range sizes {
			l.add(with(s.shape(3, widths.deal()), axis, size), s.telling())
		}
		trials = interleave(trials, l.trials)
	}
	return trials
}

// telling deals the families in which a value from the wrong place, or a stale one, is wrong too.
func (s *search) telling() fixtures.Family {
	if s.random.IntN(2) == 0 {
		return s.families[0]
	}
	return s.sharpFamily.deal()
}

// interleave takes from the lists in turn.
func interleave(lists ...[]trial) (all []trial) {
	for i, before := 0, -1; len(all) > before; i++ {
		before = len(all)
		for _, trials := range lists {
			if i < len(trials) {
				all = append(all, trials[i])
			}
		}
	}
	return all
}

// planTrips goes past the sizes at which a grid stops growing, so that its blocks come round again.
func (s *search) planTrips() []trial {
	var lists [][]trial
	for axis := range s.rank() {
		trips := s.trips(axis)
		narrow, wide := s.list(axis), s.list(axis)
		narrow.limit, wide.limit = narrow.limit*4, wide.limit/4
		for i, size := range trips {
			if axis == s.last() {
				narrow.addPlaced(s.shape(1, size), s.families[0], nil)
				continue
			}
			narrow.add(with(s.shape(3, 5), axis, size), s.telling())
			for _, width := range []int{67, 300, 1100} {
				if i < 6 {
					wide.add(with(s.shape(3, width), axis, size), s.stale())
					wide.add(with(s.shape(3, width+1), axis, size), s.anyFamily.deal())
				}
			}
		}
		if axis != s.last() {
			// As many rows as can be run whole, for a fault in only some of them.
			narrow.add(with(s.shape(3, 3), axis, max(s.whole/6/s.rowWeight, 1)), s.families[0])
		}
		lists = append(lists, narrow.trials, wide.trials)
	}
	return interleave(lists...)
}

// stale is the family in which what is left of the row before does most harm.
func (s *search) stale() fixtures.Family {
	if slices.Contains(s.families, fixtures.ShiftedRows) {
		return fixtures.ShiftedRows
	}
	return s.families[0]
}
