package search

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
)

// These stages go to the limits of the hardware, and of the types that a kernel may count in.

const (
	// The greatest counts that a byte and 16 bits hold, and up to which a float32 holds every whole number.
	byteCounts, shortCounts, floatCounts = 1 << 8, 1 << 16, 1 << 24
	// anyCost lets a trial run whole if the device has the memory.
	anyCost = math.MaxInt64 / 8
)

// launchLimits finds the least claimed sizes at which the launch passes the hardware's limits. That takes no run.
func (p *planner) launchLimits(axis int) (wishes []wish) {
	for _, other := range []int{1, 1024, maxSize} {
		if t, found := p.firstRefused(axis, other); found {
			wishes = append(wishes, wish{sizes: t.Sizes, family: t.Family, place: t.Place, exact: true})
		}
	}
	return wishes
}

func (p *planner) firstRefused(axis, other int) (trial.Trial, bool) {
	at := func(size int) (trial.Trial, bool) {
		sizes := p.sizer.fit(trial.With(p.space.Uniform(other), axis, size), axis)
		if sizes == nil {
			return trial.Trial{}, false
		}
		t := p.plainest(sizes)
		return t, p.runner.IsRefused(t)
	}
	before, longest := 0, p.sizer.longest()
	for _, size := range around(append(p.landmarks(axis), powersOfTwo(1, longest)...), 1, longest) {
		if _, refused := at(size); refused {
			return at(before + 1 + sort.Search(size-before-1, func(i int) bool { _, refused := at(before + 1 + i); return refused }))
		}
		before = size
	}
	return trial.Trial{}, false
}

// pastNarrowTypes takes what a kernel counts along an axis past each type that is too narrow for it: the trips of a
// capped grid past a byte, the size past 16 bits on each of the widest paths, and the size past a float.
func (p *planner) pastNarrowTypes(axis int) (wishes []wish) {
	sample := func(sizes fixtures.Shape, family fixtures.Family) {
		if p.costs.perBlock(plain(sizes)) <= mostPerBlock/4 {
			wishes = append(wishes, wish{sizes: sizes, keep: axis, family: family, whole: sampledOnly})
		}
	}
	if trips := p.trips(axis); len(trips) > 0 && trips[0] <= maxSize/byteCounts/2 {
		sample(trial.With(p.shape(1, 5), axis, (byteCounts+4)*trips[0]), p.stale())
	}
	if axis != p.finest() {
		const mostPaths = 2
		paths := filter(p.paths(), func(width int) bool { return width <= scanned })
		for _, width := range paths[max(len(paths)-mostPaths, 0):] {
			sample(trial.With(p.shape(1, width), axis, shortCounts+1), p.families[0])
		}
	}
	// What a float rounds away is a few elements, which a sample of blocks cannot notice.
	if p.tiles.roles[axis] == tiled && makesArgumentFloat(p.runner.First.Entry) && p.space.Rank() == 1 {
		w := p.plainly(trial.With(p.space.Uniform(1), axis, floatCounts+1), axis)
		w.whole = 4 * floatCounts
		wishes = append(wishes, w)
	}
	return wishes
}

// huge takes each tensor past 2^31 and 2^32 elements, and each stride as far. Half as much again as a power of two
// leaves a third of a tensor beyond an index that wraps.
func (p *planner) huge() []wish {
	if !p.runner.Emulates() {
		return p.hugeOnGPU()
	}
	wishes := p.farStrides()
	for _, goal := range []struct {
		elements int
		perBlock int64
	}{{3 << 22, sampleCost}, {3 << 25, sampleCost}, {3 << 30, mostPerBlock}, {3 << 31, mostPerBlock / 2}} {
		for _, axes := range p.space.TensorAxes() {
			if shapes := p.fillings(axes, goal.elements, 1000, goal.perBlock); len(shapes) > 0 {
				wishes = append(wishes, p.plainly(shapes[0], p.finest()))
			}
		}
	}
	// One size alone can outgrow an index of threads.
	for _, axis := range p.outer() {
		if sizes := p.sizer.fit(trial.With(p.space.Uniform(1), axis, maxSize), axis); sizes != nil && p.costs.perBlock(plain(sizes)) <= sampleCost {
			wishes = append(wishes, p.plainly(sizes, axis))
		}
	}
	return within(sampledOnly, wishes)
}

// hugeInOtherShapes has them in other shapes, and at the very limits, where that is cheap.
func (p *planner) hugeInOtherShapes() (wishes []wish) {
	if !p.runner.Emulates() {
		return nil
	}
	for _, width := range []int{1000, 33, 4, 20000, maxSize} {
		for _, elements := range []int{3 << 29, 3 << 30, trial.OverflowElements - 1<<24, maxElements, 3 << 25} {
			for _, axes := range p.space.TensorAxes() {
				for _, sizes := range p.fillings(axes, elements, width, 2*sampleCost/int64(1+1000/width)) {
					wishes = append(wishes, p.plainly(sizes, p.finest()))
				}
			}
		}
	}
	return within(sampledOnly, wishes)
}

// fillings returns claimed shapes in which a tensor with those axes has as many elements as may be, up to a count.
// Its other axes are about width long, and those that it lacks are short. The fullest come first, then the cheapest.
func (p *planner) fillings(axes []int, count, width int, mostPerBlock int64) (shapes []fixtures.Shape) {
	for _, long := range axes {
		sizes := p.filling(axes, long, count, width)
		if sizes != nil && !p.runner.IsRefused(plain(sizes)) && p.costs.perBlock(plain(sizes)) <= mostPerBlock {
			shapes = append(shapes, sizes)
		}
	}
	isShort := func(sizes fixtures.Shape) int { return min(count/p.space.Elements(sizes), 2) }
	slices.SortStableFunc(shapes, func(a, b fixtures.Shape) int {
		return cmp.Or(isShort(a)-isShort(b), cmp.Compare(p.costs.perBlock(plain(a)), p.costs.perBlock(plain(b))))
	})
	return shapes
}

// filling grows the axis long first, and then the others as far as its claim falls short.
func (p *planner) filling(axes []int, long, count, width int) fixtures.Shape {
	z := p.sizer
	sizes := p.space.Uniform(1)
	for axis := range sizes {
		sizes[axis] = z.snap(axis, 1)
	}
	others := filter(axes, func(axis int) bool { return axis != long })
	if len(others) > 0 {
		wide := others[len(others)-1]
		sizes[wide] = z.snap(wide, min(width, count))
	}
	for _, axis := range append([]int{long}, others...) {
		rest := 1
		for _, other := range axes {
			if other != axis {
				rest *= sizes[other]
			}
		}
		sizes[axis] = max(sizes[axis], p.largest(sizes, axis, min(count/max(rest, 1), z.longest())))
	}
	return z.fit(sizes, p.finest())
}

// largest is the greatest size up to most that the claim admits beside the others.
func (p *planner) largest(sizes fixtures.Shape, axis, most int) int {
	z := p.sizer
	admits := func(size int) bool { return z.admits(trial.With(sizes, axis, z.snapDown(axis, size))) }
	if most > 1 && !admits(most) {
		// The very end of a type's range is left out: there even i+stride overflows, which hardly a kernel guards against.
		most = sort.Search(most, func(i int) bool { return !admits(i + 1) })
		if most == math.MaxInt32 {
			most = 3 << 29
		}
	}
	return z.snapDown(axis, most)
}

// farStrides has small tensors whose strides pass 16 bits, and whose offsets pass 32.
func (p *planner) farStrides() (wishes []wish) {
	for _, place := range p.sizer.usable {
		// Five and twelve strides reach past 2^31 and 2^32.
		for _, size := range []int{6, 13} {
			sizes := p.sizer.fit(p.space.Uniform(size), p.finest())
			if place.Far && sizes != nil && p.space.Claims(trial.Trial{Sizes: sizes, Place: place}) {
				wishes = append(wishes, wish{sizes: sizes, family: p.families[0], place: place, exact: true})
			}
		}
	}
	return wishes
}

// hugeOnGPU has trials that take the host longer than all the others, so by default only a kernel's first case gets them.
func (p *planner) hugeOnGPU() (wishes []wish) {
	if p.options.Follows && !p.options.Thorough {
		return nil
	}
	const beyond = 1 << 22
	counts := []int{floatCounts + beyond/4}
	if p.options.Thorough {
		counts = append(counts, 1<<30+beyond, 1<<31+beyond, 1<<32+beyond)
	}
	for _, count := range counts {
		for _, axes := range p.space.TensorAxes() {
			if shapes := p.fillings(axes, count, 1000, anyCost); len(shapes) > 0 {
				wishes = append(wishes, p.plainly(shapes[0], p.finest()))
			}
		}
	}
	return within(anyCost, wishes)
}
