package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
)

const (
	// leastTile stands for a tile too small to have an inside, and usualTile for one that is not known.
	leastTile, usualTile = 4, 32
	// wideTile is the least that makes an axis tiled.
	wideTile = 16
	// mostProbed is the greatest tile that is looked for in the work of launches.
	mostProbed = 512
)

// tiling finds the length of a tile along each axis. The grid tells it where the grid grows with the axis. Elsewhere
// the kernel loops, and its work jumps at the start of each tile.
type tiling struct {
	sizer *sizer
	// known has the tile of each axis, or 0.
	known []int
	roles []role
	// probes has, for each axis, the pairs of shapes on both sides of a possible edge, and work what they took.
	probes [][][2]fixtures.Shape
	work   map[string]int64
}

func newTiling(z *sizer) *tiling {
	rank := z.space.Rank()
	t := &tiling{sizer: z, known: make([]int, rank), probes: make([][][2]fixtures.Shape, rank), work: map[string]int64{}}
	for axis := range rank {
		t.known[axis] = t.ofGrid(axis)
		t.roles = append(t.roles, z.roleOf(axis, t.known[axis]))
	}
	return t
}

// ofGrid is the distance between the first two sizes at which the grid grows, or 0.
func (t *tiling) ofGrid(axis int) int {
	z := t.sizer
	sizes := z.space.Uniform(1)
	for other := range sizes {
		sizes[other] = max(z.snap(other, 1), 1)
	}
	var steps []int
	before := int64(-1)
	for _, size := range z.axes[axis].known {
		sizes[axis] = size
		config, _ := z.space.Config(plain(z.spread(sizes, axis)))
		if blocks := config.Grid.Count(); blocks != before {
			steps, before = append(steps, size), blocks
		}
		if len(steps) == 3 {
			return steps[2] - steps[1]
		}
	}
	return 0
}

// probe returns the shapes that tell the tile of an axis from among some guesses.
func (t *tiling) probe(axis int, guesses []int) (shapes []fixtures.Shape) {
	if t.known[axis] != 0 {
		return nil
	}
	z := t.sizer
	for _, guess := range guesses {
		edge := z.snap(axis, guess)
		pair := [2]fixtures.Shape{
			z.fit(trial.With(z.space.Uniform(2), axis, edge), axis), z.fit(trial.With(z.space.Uniform(2), axis, edge+1), axis),
		}
		if guess >= leastTile && guess <= mostProbed && pair[0] != nil && pair[1] != nil {
			t.probes[axis], shapes = append(t.probes[axis], pair), append(shapes, pair[:]...)
		}
	}
	return shapes
}

func (t *tiling) observe(v *trial.Verdict) {
	if key := fmt.Sprint(v.Sizes); t.work[key] == 0 && v.Sample == 0 && v.Scalars == nil {
		t.work[key] = v.Work
	}
}

// of returns the tile of an axis. It is never less than the step between the sizes that where admits.
func (t *tiling) of(axis int) int {
	tile := t.known[axis]
	if tile == 0 {
		tile = cmp.Or(t.ofWork(axis), usualTile)
	}
	first := t.sizer.snap(axis, 1)
	return max(tile, leastTile, t.sizer.snap(axis, first+1)-first)
}

// exact is of, but keeps a tile of the grid however small.
func (t *tiling) exact(axis int) int { return cmp.Or(t.known[axis], t.of(axis)) }

// reviseRoles is for an axis that the grid does not grow with, as a persistent kernel's does not. Only work shows its tile.
func (t *tiling) reviseRoles() {
	for axis, known := range t.known {
		if known == 0 {
			t.roles[axis] = t.sizer.roleOf(axis, t.ofWork(axis))
		}
	}
}

// ofWork is the first edge at which the work jumps by nearly as much as at any, or 0.
func (t *tiling) ofWork(axis int) int {
	var jumps []int64
	for _, pair := range t.probes[axis] {
		before, after := t.work[fmt.Sprint(pair[0])], t.work[fmt.Sprint(pair[1])]
		if before == 0 {
			after = 0
		}
		jumps = append(jumps, after-before)
	}
	if len(jumps) == 0 || slices.Max(jumps) <= 0 {
		return 0
	}
	most := slices.Max(jumps)
	return t.probes[axis][slices.IndexFunc(jumps, func(jump int64) bool { return 4*jump >= 3*most })][0][axis]
}
