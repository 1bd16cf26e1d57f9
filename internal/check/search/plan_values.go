package search

import (
	"maps"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
)

// These stages vary the values.

// values gives every family enough elements to show a fault in a narrow range of values.
func (p *planner) values() (wishes []wish) {
	shapes := []fixtures.Shape{p.shape(17, 67), p.shape(5, 1), p.shape(9, 3), p.shape(9, 531), p.edgeShapes()[0]}
	if p.space.Rank() == 1 {
		shapes = []fixtures.Shape{{4099}, {1<<16 + 259}}
	}
	for _, sizes := range shapes {
		for _, family := range p.families {
			w := p.inNextPlace(sizes, p.finest(), family)
			w.repeated = family == p.families[0] || slices.Contains(p.sharp, family)
			wishes = append(wishes, w)
		}
	}
	// These show most with many rows: a row of each special value alone, a peak in every column, and levels close together.
	for _, many := range []struct {
		family     fixtures.Family
		rows, cols int
	}{{"special", 150, 1}, {"peak_walk", 67, 67}, {"levels", 300, 40}, {"neginf_ragged", 100, 131}, {"peak_walk", 291, 291}} {
		if slices.Contains(p.families, many.family) {
			wishes = append(wishes, p.inNextPlace(p.shape(many.rows, many.cols), p.finest(), many.family))
		}
	}
	return wishes
}

// valuesAlong gives every family a few tiles of an axis other than the finest, along which elements may be combined too.
func (p *planner) valuesAlong(axis int) (wishes []wish) {
	if axis == p.finest() || p.space.Rank() <= 2 {
		return nil
	}
	for _, size := range []int{2*p.tiles.of(axis) + 3, 291} {
		for _, family := range slices.Concat(p.sharp, without(p.families, p.sharp)) {
			wishes = append(wishes, p.along(axis, size, family))
		}
	}
	return wishes
}

// leftovers is for a kernel whose least trial is so costly that the shares of the stages before it fall short. It has the
// settings that no launch ran whole, and the layouts and families that none had, at the edges of a batch of one.
func (p *planner) leftovers() []wish {
	sizes := p.edgeShapes()[0]
	for axis, role := range p.tiles.roles {
		if role == batch {
			sizes[axis] = 1
		}
	}
	var settings, layouts, families []wish
	lacks := func(test func(trial.Trial) bool) bool { return !slices.ContainsFunc(p.passed, test) }
	for _, setting := range p.settings {
		if lacks(func(t trial.Trial) bool {
			return t.Sample == 0 && maps.Equal(t.Scalars, setting) && p.costs.blocks(t) > 1
		}) {
			settings = append(settings, wish{sizes: sizes, keep: p.finest(), family: p.families[0], scalars: setting})
		}
	}
	for _, place := range slices.CompactFunc(p.nearPlacements(), func(a, b *trial.Placement) bool { return a.Layout == b.Layout }) {
		if lacks(func(t trial.Trial) bool { return t.Place.Layout == place.Layout }) {
			layouts = append(layouts, wish{sizes: sizes, keep: p.finest(), family: p.families[0], place: place})
		}
	}
	for _, family := range p.families {
		if lacks(func(t trial.Trial) bool { return t.Family == family }) {
			families = append(families, wish{sizes: sizes, keep: p.finest(), family: family})
		}
	}
	return interleave(within(4*p.effort.whole, settings), within(4*p.effort.whole, layouts), within(p.effort.whole/4, families))
}

// unclaimedValues tries what the kernel need not get right, which can only warn.
func (p *planner) unclaimedValues() (wishes []wish) {
	if len(p.options.Inputs) > 0 {
		return nil
	}
	for _, family := range p.space.Unclaimed(p.space.DType) {
		for _, sizes := range []fixtures.Shape{p.shape(3, 5), p.shape(9, 67), p.shape(5, 531), p.shape(3, 4099)} {
			wishes = append(wishes, wish{sizes: sizes, keep: p.finest(), family: family})
		}
	}
	return wishes
}

// longestJudged is the greatest size that the stages which judge values go to, unless the operation has its own.
const longestJudged = 1 << 20

// widest is that size along an axis, as far as it is claimed.
func (p *planner) widest(axis int) int {
	widest := longestJudged
	if p.space.Op.Longest > 0 && axis == p.space.LongestAxis() {
		widest = p.space.Op.Longest
	}
	return min(widest, p.sizer.snap(axis, widest))
}

// longest has the longest rows, where sums lose most. A flat row has the greatest sum.
func (p *planner) longest(axis int) []wish {
	row := trial.With(p.space.Uniform(1), axis, p.widest(axis))
	wishes := []wish{p.plainly(row, axis)}
	if axis != p.finest() {
		return within(p.effort.whole/16, wishes)
	}
	if p.tiles.roles[axis] == reduced {
		for _, family := range p.claimed("constant") {
			wishes = append(wishes, p.inNextPlace(row, axis, family))
		}
	}
	return wishes
}

// longByFamily has the families that strain a sum at a length past 16 bits, then all at the longest.
func (p *planner) longByFamily(axis int) (wishes []wish) {
	if axis != p.finest() {
		return nil
	}
	widest := p.widest(axis)
	for _, family := range p.claimed("constant", "peak_last", "peaked", "neginf_ragged", "ascending") {
		wishes = append(wishes, p.inNextPlace(trial.With(p.space.Uniform(1), axis, min(widest, 1<<16+1027)), axis, family))
	}
	for i, family := range slices.Concat(p.claimed("peak_last"), p.sharp, p.families) {
		wishes = append(wishes, p.along(axis, max(widest-1-i, 1), family))
	}
	return wishes
}

// paths has each width at which code first ran.
func (p *planner) paths() (widths []int) {
	for _, sizes := range p.steering.discoveries {
		widths = append(widths, min(sizes[p.finest()], p.widest(p.finest())))
	}
	return sorted(widths)
}

// ladder has round and odd widths of every magnitude, for paths that show in no branch.
func (p *planner) ladder() (widths []int) {
	for _, width := range []int{2, 19, 128, 1024, 1187, 2500, 4096, 9001, 17011, 40009} {
		widths = append(widths, min(width, p.widest(p.finest())))
	}
	return sorted(widths)
}

// pathsByFamily also gives the very shapes at which code first ran each setting, since it may serve only some.
func (p *planner) pathsByFamily() []wish {
	var settings []wish
	for _, sizes := range p.steering.discoveries {
		for _, setting := range p.settings {
			settings = append(settings, wish{sizes: sizes, keep: p.finest(), family: p.families[0], scalars: setting})
		}
	}
	return interleave(p.byFamily(p.paths()), within(p.effort.whole/8, shuffled(p.random, settings)))
}

func (p *planner) ladderByFamily() []wish { return p.byFamily(p.ladder()) }

// byFamily tries every family at each width. The cheaper pairs come first, and a sharp family counts as cheaper.
func (p *planner) byFamily(widths []int) (wishes []wish) {
	for _, width := range widths {
		for _, family := range p.families {
			wishes = append(wishes, p.inNextPlace(p.shape(max(p.few(width), 2), width), p.finest(), family))
		}
	}
	price := func(w wish) int {
		if slices.Contains(p.sharp, w.family) {
			return w.sizes[p.finest()]
		}
		return 8 * w.sizes[p.finest()]
	}
	slices.SortStableFunc(wishes, func(a, b wish) int { return price(a) - price(b) })
	return wishes
}

// tallPaths gives the wide paths enough rows for a second trip, for a peak in each part of a row, and to show truncation.
func (p *planner) tallPaths(axis int) []wish {
	if axis == p.finest() {
		return nil
	}
	const narrow, rungs, mostTrips = 64, 8, 4
	ladder, trips := p.ladder(), p.trips(axis)
	widths := filter(append(p.paths(), ladder[:min(len(ladder), rungs)]...), func(width int) bool { return width > narrow })
	var lists [][]wish
	for _, width := range slices.Backward(sorted(widths)) {
		at := func(size int, family fixtures.Family) wish {
			return p.inNextPlace(trial.With(p.shape(2, width), axis, size), p.finest(), family)
		}
		var again []wish
		for _, size := range trips[:min(len(trips), mostTrips)] {
			again = append(again, at(size, p.stale()))
		}
		once := []wish{at(11, p.families[0])}
		for _, family := range p.claimed("peak_anywhere", "neginf_ragged") {
			once = append(once, at(17, family))
		}
		lists = append(lists, slices.Insert(again, min(len(again), 1), once...))
	}
	return within(p.effort.whole/12, interleave(lists...))
}

func (p *planner) isUnclaimed(family fixtures.Family) bool {
	return !slices.Contains(p.families, family)
}
