package check

import (
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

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
	if s.Op.Longest == 0 {
		return l.trials
	}
	// A flat row has the greatest sum.
	for _, family := range s.claimed(fixtures.Constant) {
		l.add(s.shape(1, widest), family)
	}
	for _, family := range s.claimed(fixtures.PeakLast, fixtures.Constant, fixtures.Peaked, fixtures.NegInfRagged, fixtures.Ascending) {
		l.add(s.shape(1, min(widest, 1<<16+1027)), family)
	}
	for i, family := range slices.Concat(s.claimed(fixtures.PeakLast), s.sharp, s.families) {
		l.addWidth(max(widest-1-i, 1), family)
	}
	return l.trials
}

// claimed keeps those of the families that the search may use.
func (p *planner) claimed(families ...fixtures.Family) []fixtures.Family {
	return slices.DeleteFunc(slices.Clone(families), func(f fixtures.Family) bool { return !slices.Contains(p.families, f) })
}

// paths has each width at which code first ran.
func (s *search) paths() (widths []int) {
	for _, sizes := range s.discoveries {
		widths = append(widths, min(sizes.Cols(), s.widest()))
	}
	return sorted(widths)
}

// ladder has round and odd widths of every magnitude, for paths that show in no branch.
func (s *search) ladder() (widths []int) {
	for _, width := range []int{2, 19, 128, 1024, 1187, 2500, 4096, 9001, 17011, 40009} {
		widths = append(widths, min(width, s.widest()))
	}
	return sorted(widths)
}

// planByFamily tries every family at each width. The cheaper pairs come first, and a sharp family counts as cheaper.
func (s *search) planByFamily(widths []int) []trial {
	l := s.list(s.last())
	for _, width := range widths {
		for _, family := range s.families {
			l.add(s.shape(max(s.few(width), 2), width), family)
		}
	}
	price := func(t trial) int {
		if slices.Contains(s.sharp, t.family) {
			return t.sizes.Cols()
		}
		return 8 * t.sizes.Cols()
	}
	slices.SortStableFunc(l.trials, func(a, b trial) int { return price(a) - price(b) })
	return l.trials
}

// planTallPaths gives the wide paths enough rows for a second trip, for a peak in each part of a row, and to show truncation.
func (s *search) planTallPaths() []trial {
	var lists [][]trial
	widths := slices.DeleteFunc(append(s.paths(), s.ladder()[:min(len(s.ladder()), 8)]...), func(width int) bool { return width <= 64 })
	for axis := range s.last() {
		for _, width := range slices.Backward(sorted(widths)) {
			l := s.list(s.last())
			l.limit /= 12
			at := func(size int) fixtures.Shape { return with(s.shape(2, width), axis, size) }
			trips := s.trips(axis)
			for _, size := range trips[:min(len(trips), 1)] {
				l.add(at(size), s.stale())
			}
			l.add(at(11), s.families[0])
			for _, family := range s.claimed(fixtures.PeakAnywhere, fixtures.NegInfRagged) {
				l.add(at(17), family)
			}
			for _, size := range trips[min(len(trips), 1):min(len(trips), 4)] {
				l.add(at(size), s.stale())
			}
			lists = append(lists, l.trials)
		}
	}
	return interleave(lists...)
}

// between is as likely to fall in one octave from low on as in another.
func (p *planner) between(low, octaves int) int {
	low <<= p.random.IntN(octaves)
	return low + p.random.IntN(low)
}

// interleaveByWeight merges two lists so that at any point they have had about the same work.
func (s *search) interleaveByWeight(first, second []trial) (all []trial) {
	for lead := 0; len(first) > 0 && len(second) > 0; {
		if lead <= 0 {
			all, lead, first = append(all, first[0]), lead+s.weight(first[0]), first[1:]
		} else {
			all, lead, second = append(all, second[0]), lead-min(s.weight(second[0]), s.whole/8), second[1:]
		}
	}
	return slices.Concat(all, first, second)
}

// planRest has the sizes that no other stage had a reason for: all of moderate width, then any.
func (s *search) planRest() []trial {
	dense, scattered := s.list(s.last()), s.list(s.last())
	scattered.limit /= 8
	widths := s.firstSizes(s.last(), 1100*s.scale)
	for _, width := range shuffled(s.random, widths[len(s.narrowWidths()):]) {
		dense.addWidth(width, s.telling())
	}
	for i := range 400 * s.scale {
		sizes := s.shape(2, s.between(1024, 4))
		if i%2 == 1 {
			sizes = s.shape(s.between(1, 6), s.between(1, 11))
		}
		if s.rank() == 1 && i%8 == 0 {
			sizes[0] = s.between(1<<14, 4)
		}
		scattered.add(sizes, s.anyFamily.deal())
	}
	return s.interleaveByWeight(dense.trials, scattered.trials)
}
