package search

import (
	"context"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
)

// stage is one part of a search. Its wishes come in order of worth, since its share of the work may not reach them all.
type stage struct {
	name string
	// percent is the most that it may spend of the budget. A stage with none is cheap for most kernels, and runs to its end if it can.
	percent int
	// plan is called once. each is called for every axis that has one of the roles, and their wishes take turns.
	plan  func(p *planner) []wish
	each  func(p *planner, axis int) []wish
	roles role
	// scout is a plan that launches the kernel.
	scout func(p *planner, ctx context.Context) []wish
	// rounds is how often it may plan anew from what it has learnt.
	rounds int
}

// stages go from the small and usual to the extreme. docs/search.md describes them in the same order.
var stages = []stage{
	{name: "first trials", percent: 3, plan: (*planner).first},
	{name: "tiles", each: (*planner).tileProbes, roles: anyRole},
	{name: "tile edges", plan: (*planner).fewTiles},
	{name: "values", percent: 14, plan: (*planner).values},
	{name: "values", percent: 4, each: (*planner).valuesAlong, roles: tiled | reduced},
	{name: "scalars and layouts", percent: 6, plan: (*planner).variationsAtEdges},
	{name: "leftovers", plan: (*planner).leftovers},
	{name: "small sizes", each: (*planner).smallSizes, roles: tiled | reduced},
	{name: "small sizes", percent: 4, each: (*planner).smallSizesOtherValues, roles: tiled | reduced},
	{name: "many tiles", percent: 10, plan: (*planner).manyTiles},
	{name: "many tiles", percent: 4, each: (*planner).longRuns, roles: tiled},
	{name: "large grids", scout: (*planner).largeGrids},
	{name: "many rows", percent: 4, each: (*planner).outerSizes, roles: batch | tiled},
	{name: "second trips", percent: 9, each: (*planner).secondTrips, roles: anyRole},
	{name: "landmarks", percent: 8, each: (*planner).landmarkSizes, roles: tiled | reduced},
	{name: "steering", percent: 6, plan: (*planner).steered, rounds: 5},
	{name: "steering", percent: 3, plan: (*planner).pastThresholds},
	{name: "longest rows", each: (*planner).longest, roles: tiled | reduced},
	{name: "longest rows", percent: 4, each: (*planner).longByFamily, roles: reduced},
	{name: "paths", percent: 8, plan: (*planner).pathsByFamily},
	{name: "paths with many rows", percent: 7, each: (*planner).tallPaths, roles: batch | tiled},
	{name: "wide rows", percent: 5, plan: (*planner).ladderByFamily},
	{name: "other sizes", percent: 3, plan: (*planner).otherSizes},
	{name: "other sizes", each: (*planner).tallBatch, roles: batch},
	{name: "pairs of conditions", percent: 4, plan: (*planner).pairsOfConditions},
	{name: "unclaimed values", percent: 1, plan: (*planner).unclaimedValues},
	{name: "launch limits", each: (*planner).launchLimits, roles: anyRole},
	{name: "narrow types", each: (*planner).pastNarrowTypes, roles: anyRole},
	{name: "huge tensors", plan: (*planner).huge},
	{name: "huge tensors", percent: 2, plan: (*planner).hugeInOtherShapes},
}

func (p *planner) wishes(ctx context.Context, s stage) []wish {
	p.tiles.reviseRoles()
	if s.scout != nil {
		return s.scout(p, ctx)
	}
	if s.plan != nil {
		return s.plan(p)
	}
	var lists [][]wish
	for _, axis := range slices.Backward(append(p.outer(), p.finest())) {
		if p.tiles.roles[axis]&s.roles != 0 {
			lists = append(lists, s.each(p, axis))
		}
	}
	return interleave(lists...)
}

// interleave takes from the lists in turn.
func interleave(lists ...[]wish) (all []wish) {
	for i, before := 0, -1; len(all) > before; i++ {
		before = len(all)
		for _, wishes := range lists {
			if i < len(wishes) {
				all = append(all, wishes[i])
			}
		}
	}
	return all
}

// within lowers the cost up to which wishes run whole.
func within(whole int64, wishes []wish) []wish {
	for i := range wishes {
		wishes[i].whole = whole
	}
	return wishes
}

// plainly wishes for sizes with the plainest family, in the plainest placement.
func (p *planner) plainly(sizes fixtures.Shape, keep int) wish {
	return wish{sizes: sizes, keep: keep, family: p.families[0]}
}

// inNextPlace wishes for sizes in the next placement.
func (p *planner) inNextPlace(sizes fixtures.Shape, keep int, family fixtures.Family) wish {
	return wish{sizes: sizes, keep: keep, family: family, place: p.anyPlacement.next()}
}

// along wishes for one size, with small ones beside it.
func (p *planner) along(axis, size int, family fixtures.Family) wish {
	sizes := p.space.Uniform(size)
	for other := range sizes {
		if other != axis {
			sizes[other] = p.few(size)
		}
	}
	return p.inNextPlace(p.thinned(sizes, axis, size), axis, family)
}

// few is a number of rows for a width: enough for each alignment of a short row, and for the second of a long one.
func (p *planner) few(width int) int {
	switch {
	case width > 1<<17:
		return 1
	case width > 600:
		return 2
	}
	return []int{2, 3, 3, 4, 5, 9}[p.random.IntN(6)]
}

// between is as likely to fall in one octave from low on as in another.
func (p *planner) between(low, octaves int) int {
	low <<= p.random.IntN(octaves)
	return low + p.random.IntN(low)
}

// telling takes turns among the families in which a value from the wrong place, or a stale one, is wrong too.
func (p *planner) telling() fixtures.Family {
	if p.random.IntN(2) == 0 {
		return p.families[0]
	}
	return p.sharpFamily.next()
}

// stale is the family in which what is left of the row before does most harm.
func (p *planner) stale() fixtures.Family {
	return append(p.claimed("shifted_rows", "row_scales"), p.families[0])[0]
}

// claimed keeps those of the families that the search may use.
func (p *planner) claimed(families ...fixtures.Family) []fixtures.Family {
	return filter(families, func(f fixtures.Family) bool { return slices.Contains(p.families, f) })
}

// askedFor runs a shape of the user's in every family, placement and setting, though not in every pair.
func (p *planner) askedFor(shape fixtures.Shape) (wishes []wish) {
	sizes := trial.Fold(shape, p.space.Rank())
	places := filter(p.sizer.usable, func(place *trial.Placement) bool { return p.space.Claims(trial.Trial{Sizes: sizes, Place: place}) })
	if len(places) == 0 {
		return nil
	}
	families := p.families
	if len(p.options.Inputs) == 0 {
		families = slices.Concat(families, p.space.Unclaimed(p.space.DType))
	}
	for i := range max(len(places), len(families)) {
		wishes = append(wishes, wish{sizes: sizes, family: families[i%len(families)], place: places[i%len(places)], repeated: true})
	}
	for _, setting := range p.settings {
		wishes = append(wishes, wish{sizes: sizes, family: families[0], place: places[0], scalars: setting})
	}
	for i := range wishes {
		wishes[i].exact, wishes[i].whole = true, mostWhole
		if !p.runner.Emulates() {
			wishes[i].whole = anyCost
		}
	}
	return wishes
}
