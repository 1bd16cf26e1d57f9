package check

import (
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// stage is one part of a search. Its trials come in order of worth, since its share of the work may not reach them all.
type stage struct {
	name    string
	percent int
	plan    func() []trial
	// rounds is how often it may plan anew from what it has learnt.
	rounds int
}

// always is the share of a stage that must run to its end.
const always = 1e6

func (s *search) stages() []stage {
	switch {
	case s.only != nil:
		return []stage{{name: "replaying", percent: always, plan: s.planOnly}}
	case len(s.c.options.Shapes) > 0:
		return []stage{{name: "shapes", percent: always, plan: s.planShapes}}
	}
	hugeShare := 8
	if !isEmulator(s.dev) {
		hugeShare = always
	}
	return []stage{
		{name: "first trials", percent: 3, plan: s.planFirst},
		{name: "values", percent: 8, plan: s.planValues},
		{name: "narrow sizes", percent: 10, plan: s.planNarrow},
		{name: "launch limits", percent: 2, plan: s.planLimits},
		{name: "many rows", percent: 8, plan: s.planOuter},
		{name: "second trips", percent: 8, plan: s.planTrips},
		{name: "landmarks", percent: 10, plan: s.planLandmarks},
		{name: "steering", percent: 7, plan: s.planSteered, rounds: 5},
		{name: "longest rows", percent: 7, plan: s.planLongest},
		{name: "paths by values", percent: 15, plan: s.planPaths},
		{name: "huge tensors", percent: hugeShare, plan: s.planHuge},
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
	limit := thoroughEffort.whole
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
	for _, sizes := range [][2]int{{3, 37}, {5, 264}} {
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

// planNarrow has every small size of the last axis, with the plainest family and then with others.
func (s *search) planNarrow() []trial {
	l, widths := s.list(s.last()), s.firstSizes(s.last(), 272*s.scale)
	for _, width := range widths {
		l.addWidth(width, s.families[0])
	}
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
		sizes := slices.Concat(s.firstSizes(axis, 36*s.scale), shuffled(s.random, around(s.landmarks(axis), 37, 1100*s.scale)))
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

// widest is the greatest last size that the stages which judge values go to.
func (s *search) widest() int {
	widest := 1 << 20
	if s.Op.Longest > 0 {
		widest = s.Op.Longest
	}
	if known := s.sizer.axes[s.last()].known; len(known) > 0 {
		return min(widest, known[len(known)-1])
	}
	return widest
}

// planLandmarks has both sides of each size that the kernel or its directive mentions, the small ones first.
func (s *search) planLandmarks() []trial {
	l, widths := s.list(s.last()), around(s.landmarks(s.last()), 273, s.widest())
	for _, width := range widths {
		if width <= 1<<15+1 {
			l.addWidth(width, s.families[0])
			l.addWidth(width, s.sharpFamily.deal())
		}
	}
	for _, width := range widths {
		if width > 1<<15+1 {
			l.add(s.shape(1, width), s.telling())
		}
	}
	return l.trials
}

// planLongest has the longest rows, where sums lose most and narrow counters wrap.
func (s *search) planLongest() []trial {
	l, widest := s.list(s.last()), s.widest()
	l.addPlaced(s.shape(1, widest), s.families[0], nil)
	for _, family := range []fixtures.Family{fixtures.PeakLast, fixtures.Constant, fixtures.Peaked, fixtures.NegInfRagged, fixtures.Ascending} {
		if slices.Contains(s.families, family) {
			l.add(s.shape(1, min(widest, 1<<16+1027)), family)
		}
	}
	for i, family := range slices.Concat(s.sharp, s.families) {
		l.addWidth(max(widest-1-i, 1), family)
	}
	return l.trials
}

// planPaths tries every family on every path through the kernel, and each path with many rows.
func (s *search) planPaths() []trial {
	paths := s.paths()
	families, many := s.list(s.last()), s.list(s.last())
	many.limit /= 8
	for i, family := range slices.Concat(s.sharp, s.families) {
		for _, sizes := range paths {
			// Each family costs the widest paths as much as all the others together.
			if width := sizes.Cols(); width <= 1<<14+1<<10 || i < len(s.sharp) {
				families.add(with(s.shape(max(s.few(width), 3), 1), s.last(), width), family)
			}
		}
	}
	for axis := range s.last() {
		trips := s.trips(axis)
		for _, size := range append(trips[:min(len(trips), 4)], 11, 37) {
			for _, sizes := range slices.Backward(paths) {
				if sizes.Cols() > 64 && sizes.Cols() <= 1<<15 {
					many.add(with(sizes, axis, size), []fixtures.Family{s.families[0], s.stale()}[min(size/12, 1)])
				}
			}
		}
	}
	return interleaveByWeight(s, families.trials, shuffled(s.random, many.trials))
}

// interleaveByWeight merges two lists so that at any point the first has had about twice the work of the second.
func interleaveByWeight(s *search, first, second []trial) (all []trial) {
	for lead := 0; len(first) > 0 && len(second) > 0; {
		if lead <= 0 {
			all, lead, first = append(all, first[0]), lead+s.weight(first[0]), first[1:]
		} else {
			all, lead, second = append(all, second[0]), lead-2*min(s.weight(second[0]), s.whole/8), second[1:]
		}
	}
	return slices.Concat(all, first, second)
}

// paths has a size for each width at which code first ran, and some in between.
func (s *search) paths() (paths []fixtures.Shape) {
	add := func(sizes fixtures.Shape) {
		if sizes != nil && !slices.ContainsFunc(paths, func(other fixtures.Shape) bool { return other.Cols() == sizes.Cols() }) {
			paths = append(paths, sizes)
		}
	}
	for _, sizes := range s.discoveries {
		if sizes.Cols() <= s.widest() {
			add(with(s.shape(3, 1), s.last(), sizes.Cols()))
		}
	}
	for _, width := range []int{2, 19, 128, 1024, 1187, 4096, 5003, 17011, 40009} {
		add(s.sizer.fit(s.shape(3, min(width, s.widest())), s.last()))
	}
	return paths
}

// planRest has the sizes that no other stage had a reason for: all of moderate width, then any.
func (s *search) planRest() []trial {
	dense, scattered := s.list(s.last()), s.list(s.last())
	scattered.limit /= 8
	widths := s.firstSizes(s.last(), 1100*s.scale)
	for _, width := range shuffled(s.random, widths[len(s.firstSizes(s.last(), 272*s.scale)):]) {
		dense.addWidth(width, s.telling())
	}
	// between is as likely to fall in one octave as in another.
	between := func(low, octaves int) int {
		low <<= s.random.IntN(octaves)
		return low + s.random.IntN(low)
	}
	for i := range 400 * s.scale {
		sizes := s.shape(2, between(1024, 4))
		if i%2 == 1 {
			sizes = s.shape(between(1, 6), between(1, 11))
		}
		scattered.add(sizes, s.anyFamily.deal())
	}
	return interleaveByWeight(s, dense.trials, scattered.trials)
}
