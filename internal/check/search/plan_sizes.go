package search

import (
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
)

// These stages vary one size at a time.

const (
	// Every size is tried up to denseSizes, or for a batch up to denseBatches. Some are drawn up to moderateSizes.
	denseSizes, denseBatches, moderateSizes = 272, 36, 1100
	// wideSizes is the size from which a landmark gets one trial and not two.
	wideSizes = 1<<15 + 1
)

// controls are the smallest size and a few that are awkward for most kernels. Every search starts with them.
func (p *planner) controls() (wishes []wish) {
	for _, sizes := range [][2]int{{1, 1}, {1, 2}, {2, 3}, {3, 33}, {5, 64}, {3, 259}} {
		wishes = append(wishes, p.plainly(p.shape(sizes[0], sizes[1]), p.finest()))
	}
	return wishes
}

// first has the controls, then small sizes in every placement.
func (p *planner) first() []wish {
	wishes := p.controls()
	// However large the least claimed sizes are, they run whole if the device can.
	wishes[0].whole = mostWhole
	for _, sizes := range [][2]int{{3, 37}, {5, 264}, {67, 8}} {
		for _, place := range p.nearPlacements() {
			wishes = append(wishes, wish{sizes: p.shape(sizes[0], sizes[1]), keep: p.finest(), family: p.families[0], place: place})
		}
	}
	return wishes
}

func (p *planner) dense(axis int) []int { return p.sizer.firstSizes(axis, denseSizes*p.effort.scale) }

// smallSizes has every small size, with the plainest family.
func (p *planner) smallSizes(axis int) (wishes []wish) {
	for _, size := range p.dense(axis) {
		wishes = append(wishes, p.along(axis, size, p.families[0]))
	}
	return wishes
}

// smallSizesOtherValues has them again, with other families.
func (p *planner) smallSizesOtherValues(axis int) (wishes []wish) {
	for _, families := range []*rotation[fixtures.Family]{&p.sharpFamily, &p.anyFamily, &p.sharpFamily} {
		for _, size := range evenly(p.random, p.dense(axis)) {
			wishes = append(wishes, p.along(axis, size, families.next()))
		}
	}
	return wishes
}

// outerSizes varies an axis other than the finest beside rows of several widths, for blocks that take several rows.
func (p *planner) outerSizes(axis int) (wishes []wish) {
	if axis == p.finest() {
		return nil
	}
	widths := rotation[int]{values: []int{1, 2, 5, 8, 31, 33, 40, 64, 67, 130}, random: p.random}
	marks := p.landmarks(axis)
	for range 8 * p.effort.scale {
		marks = append(marks, p.between(40, 3))
	}
	const fewMarks = 130
	sizes := slices.Concat(
		p.sizer.firstSizes(axis, denseBatches*p.effort.scale),
		around(marks, denseBatches+1, fewMarks),
		shuffled(p.random, around(marks, fewMarks+1, moderateSizes*p.effort.scale)),
	)
	for _, size := range sizes {
		w := p.inNextPlace(trial.With(p.shape(3, widths.next()), axis, size), axis, p.telling())
		if w.whole = p.effort.whole / 4; size > fewMarks {
			w.whole = p.effort.whole / 24
		}
		wishes = append(wishes, w)
	}
	return wishes
}

// tallBatch runs every block of a long batch, since a sample cannot see a fault that only a few of them have.
func (p *planner) tallBatch(axis int) []wish {
	const width = 67
	if axis == p.finest() {
		return nil
	}
	return within(p.effort.whole/3, []wish{p.plainly(trial.With(p.shape(1, width), axis, moderateSizes), axis)})
}

// secondTrips goes past the sizes at which a grid stops growing, so that its blocks come round again.
func (p *planner) secondTrips(axis int) []wish {
	const widenedTrips = 6
	var narrow, wide []wish
	for i, size := range p.trips(axis) {
		if axis == p.finest() {
			narrow = append(narrow, p.plainly(p.shape(1, size), axis))
			continue
		}
		narrow = append(narrow, p.inNextPlace(trial.With(p.shape(3, 5), axis, size), axis, p.telling()))
		for _, width := range []int{67, 300, 1100} {
			if i < widenedTrips {
				wide = append(wide,
					p.inNextPlace(trial.With(p.shape(3, width), axis, size), axis, p.stale()),
					p.inNextPlace(trial.With(p.shape(3, width+1), axis, size), axis, p.anyFamily.next()))
			}
		}
	}
	if axis != p.finest() {
		// As many rows as are cheap to run whole, for a fault in only some of them.
		narrow = append(narrow, p.inNextPlace(p.grown(p.shape(3, 3), axis, p.effort.whole/6), axis, p.families[0]))
	}
	return interleave(within(4*p.effort.whole, narrow), within(p.effort.whole/4, wide))
}

// grown raises one size for as long as the trial costs no more than cost.
func (p *planner) grown(sizes fixtures.Shape, axis int, cost int64) fixtures.Shape {
	for {
		larger := p.sizer.fit(trial.With(sizes, axis, sizes[axis]*3/2+1), axis)
		if larger == nil || larger[axis] <= sizes[axis] || p.costs.whole(plain(larger)) > cost {
			return sizes
		}
		sizes = larger
	}
}

// landmarkSizes has both sides of each size that the kernel or its directive mentions, and of each power of two.
// The small ones come first. A power of two that nothing mentions gets fewer trials, and is sooner a sample.
func (p *planner) landmarkSizes(axis int) (wishes []wish) {
	mentioned := around(p.mentions(axis), denseSizes+1, p.widest(axis))
	for _, size := range around(p.landmarks(axis), denseSizes+1, p.widest(axis)) {
		_, isMentioned := slices.BinarySearch(mentioned, size)
		var some []wish
		switch {
		case size > shortCounts+1 && !isMentioned && p.tiles.roles[axis] == reduced:
			// The longest rows stand for these.
		case size > wideSizes:
			some = []wish{p.inNextPlace(trial.With(p.space.Uniform(1), axis, size), axis, p.telling())}
		case size > moderateSizes && !isMentioned:
			some = []wish{p.along(axis, size, p.telling())}
		default:
			some = []wish{p.along(axis, size, p.families[0]), p.along(axis, size, p.sharpFamily.next())}
		}
		switch {
		case !isMentioned && p.tiles.roles[axis] == tiled:
			within(p.effort.whole/48, some)
		case axis != p.finest():
			within(p.effort.whole/16, some)
		}
		wishes = append(wishes, some...)
	}
	return wishes
}

// otherSizes has the sizes that no other stage had a reason for: some of moderate width, and any at random.
func (p *planner) otherSizes() []wish {
	var dense, scattered []wish
	widths := p.sizer.firstSizes(p.finest(), moderateSizes*p.effort.scale)
	for _, width := range evenly(p.random, widths[len(p.dense(p.finest())):]) {
		dense = append(dense, p.along(p.finest(), width, p.telling()))
	}
	for i := range 400 * p.effort.scale {
		w := p.inNextPlace(p.randomSizes(i), p.finest(), p.anyFamily.next())
		w.scalars = p.anySetting.next()
		scattered = append(scattered, w)
	}
	return p.interleaveByCost(dense, within(p.effort.whole/8, scattered))
}

// randomSizes takes turns between a few long rows, and sizes that are all drawn.
func (p *planner) randomSizes(turn int) fixtures.Shape {
	switch {
	case p.space.Rank() == 1 && turn%8 == 0:
		return fixtures.Shape{p.between(1<<14, 4)}
	case turn%2 == 0:
		return p.shape(2, p.between(1024, 4))
	}
	sizes := p.shape(1, p.between(1, 11))
	for _, axis := range p.outer() {
		sizes[axis] = p.between(1, 6)
		if p.tiles.roles[axis] != batch {
			sizes[axis] = p.between(4, 7)
		}
	}
	return p.thinned(sizes, p.finest(), turn/2)
}

// interleaveByCost merges two lists so that at any point they have had about the same work.
func (p *planner) interleaveByCost(first, second []wish) (all []wish) {
	for lead := int64(0); len(first) > 0 && len(second) > 0; {
		if lead <= 0 {
			lead += p.costs.whole(plain(first[0].sizes))
			all, first = append(all, first[0]), first[1:]
		} else {
			lead -= min(p.costs.whole(plain(second[0].sizes)), second[0].whole)
			all, second = append(all, second[0]), second[1:]
		}
	}
	return slices.Concat(all, first, second)
}
