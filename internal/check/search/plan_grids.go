package search

import (
	"context"
	"errors"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/device"
)

// A kernel that reorders its tiles can be wrong only where there are many along two axes at once. Such launches are
// costly, so the emulator scouts them, and only those that look unlike the smaller ones are run.

// gridTiles go past one group and two of 4, 8 and 16 tiles along either axis, with whole groups and with parts of one.
var gridTiles = [][2]int{{2, 2}, {3, 3}, {5, 6}, {9, 5}, {5, 9}, {11, 11}, {17, 9}, {9, 17}, {16, 16}, {25, 12}, {12, 25}, {19, 21}, {35, 34}}

// A search's scouts take up to scoutingWork steps in all, on grids of up to mostScouted blocks.
const scoutingWork, mostScouted = 4e6, 5000

// largeGrids takes each pair of axes that may share out the blocks. Sums have a tile and a part.
func (p *planner) largeGrids(ctx context.Context) []wish {
	base := p.space.Uniform(1)
	var axes []int
	for axis, role := range p.tiles.roles {
		if role == reduced {
			base[axis] = p.tiles.of(axis) + 1
		} else if len(p.sizer.axes[axis].known) > 1 {
			axes = append(axes, axis)
		}
	}
	s := &scouting{planner: p, left: int64(scoutingWork * p.effort.scale), seen: map[*trial.Kernel][]bool{}}
	var lists [][]wish
	for i, last := range slices.Backward(axes) {
		for _, first := range slices.Backward(axes[:i]) {
			lists = append(lists, s.grids(ctx, base, first, last))
		}
	}
	return interleave(lists...)
}

// scouting is what the scouts of one search share.
type scouting struct {
	planner *planner
	left    int64
	// seen has the outcomes of predicates so far.
	seen map[*trial.Kernel][]bool
}

// grids has the first grid with each oddity, which may be harmless, then each in which some jobs take a new way.
// A GPU cannot scout, and runs all that are not costly.
func (s *scouting) grids(ctx context.Context, base fixtures.Shape, first, last int) []wish {
	var odd, wishes []wish
	p, had := s.planner, map[device.Scouting]device.Oddity{}
	high, wide := p.tiles.exact(first), p.tiles.exact(last)
	for _, tiles := range gridTiles {
		sizes := p.sizer.fit(trial.With(trial.With(base, first, tiles[0]*high), last, tiles[1]*wide), last)
		if sizes == nil {
			continue
		}
		if !p.runner.Emulates() {
			wishes = append(wishes, wish{sizes: sizes, keep: last, family: p.families[0], whole: p.effort.whole / 8})
			continue
		}
		how := device.ScoutBlocks
		if p.costs.blocks(plain(sizes)) < int64(trial.CeilDiv(sizes[first], high)*trial.CeilDiv(sizes[last], wide)) {
			how = device.ScoutTrips
		}
		oddities, isNew := s.scout(ctx, p.plainest(sizes), how)
		w := p.plainly(sizes, last)
		switch before, isLater := had[how]; {
		case oddities&^before != 0:
			w.whole = mostWhole / 4
			odd = append(odd, w)
		case isNew && isLater:
			w.whole = 2 * p.effort.whole
			wishes = append(wishes, w)
		}
		had[how] |= oddities
	}
	return append(odd, wishes...)
}

func (s *scouting) scout(ctx context.Context, t trial.Trial, how device.Scouting) (oddities device.Oddity, isNew bool) {
	p := s.planner
	// It compiles no variant of its own.
	if s.left <= 0 || t.Place != trial.Contiguous || p.costs.blocks(t) > mostScouted || !p.runner.Reserve(t, 0) {
		return 0, false
	}
	t.MaxWork = s.left
	v := p.runner.Scout(ctx, t, how)
	if errors.Is(v.Err, device.ErrWorkLimit) {
		s.left = 0
	}
	if v.Sketch == nil {
		return 0, false
	}
	s.left -= v.Work
	if s.seen[v.Kernel] == nil {
		s.seen[v.Kernel] = make([]bool, len(v.Sketch.Outcomes))
	}
	for i, count := range v.Sketch.Outcomes {
		// What all jobs do follows from the sizes alone, which other stages vary.
		seen := &s.seen[v.Kernel][i]
		isNew, *seen = isNew || !*seen && count > 0 && count < v.Sketch.Jobs, *seen || count > 0
	}
	return v.Sketch.Oddities, isNew
}
