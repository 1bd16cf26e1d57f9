package race

import (
	"cmp"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/simd"
)

// An overflow is compacted once it has grown by compactEvery groups, and has doubled.
const compactEvery = 32

// overflow has the accesses to a cell for which its trail has no room.
type overflow struct {
	groups []laneGroup
	// compacted is how many groups the last compaction left.
	compacted int
	// followedBy is the first stamp of a block that is known to follow them all.
	followedBy Stamp
}

// laneGroup is the accesses that lanes of one warp made at one site in one epoch.
type laneGroup struct {
	warp  Stamp
	lanes uint32
}

func (o *overflow) clear() { o.groups, o.compacted, o.followedBy = o.groups[:0], 0, 0 }

// keepIfNeeded is for accesses to a cell whose trail has two others.
func (c *check) keepIfNeeded(t *trail, cell int, group laneGroup) {
	if len(t.overflow) != 0 && t.overflow[cell].extend(group) {
		return
	}
	// Threads that wait on a flag would fill the overflow.
	if site := c.detector.Site(group.warp); site.Strong && !site.Writes {
		return
	}
	// An access that is out of the kernel's reach races with whatever these could race with.
	if other := stampAt(t.other, cell); c.plainlyBefore(other) || c.distance(other) <= c.detector.kernel.Reach {
		c.addOverflow(t, cell, group)
	}
}

// extend adds lanes to the last group, if they belong to it.
func (o *overflow) extend(group laneGroup) bool {
	last := len(o.groups) - 1
	if last < 0 || o.groups[last].warp != group.warp {
		return false
	}
	o.groups[last].lanes |= group.lanes
	o.followedBy = 0
	return true
}

func (c *check) addOverflow(t *trail, cell int, group laneGroup) {
	if len(t.overflow) == 0 {
		count := c.shadow.cellCount()
		t.overflow = slices.Grow(t.overflow, count)[:count]
		for i := range t.overflow {
			t.overflow[i].clear()
		}
	}
	o := &t.overflow[cell]
	if o.extend(group) {
		return
	}
	o.followedBy = 0
	if len(o.groups) >= 2*o.compacted+compactEvery {
		o.groups = c.compact(o.groups)
		o.compacted = len(o.groups)
	}
	o.groups = append(o.groups, group)
}

// compact keeps only the latest access of each thread, or of each thread and epoch at an exhaustive site.
func (c *check) compact(groups []laneGroup) []laneGroup {
	identity := func(g laneGroup) Stamp {
		if c.detector.isExhaustive(g.warp.site()) {
			return g.warp
		}
		return g.warp & c.who
	}
	slices.SortFunc(groups, func(a, b laneGroup) int {
		return cmp.Or(cmp.Compare(identity(a), identity(b)), cmp.Compare(b.warp, a.warp))
	})
	kept := groups[:0]
	var current Stamp
	var seen uint32
	for _, g := range groups {
		if identity(g) != current {
			current, seen = identity(g), 0
		}
		if unseen := g.lanes &^ seen; unseen != 0 {
			kept = append(kept, laneGroup{g.warp, unseen})
		}
		seen |= g.lanes
	}
	return kept
}

func (c *check) checkOverflow(o *overflow, cell int, silent bool) {
	block := c.warp.block
	if o.followedBy == block.first {
		return
	}
	followsAll, before := true, len(c.warp.conflicts)
	for _, g := range o.groups {
		if block.isSettled(g.warp) || c.detector.coversWarp(block.known, g.warp) {
			continue
		}
		enough := len(c.warp.conflicts) > before && !c.detector.isExhaustive(g.warp.site())
		if enough || c.detector.coversWarp(c.warp.known, g.warp) {
			followsAll = false
			continue
		}
		for lane := range simd.EachLane(g.lanes) {
			if access := g.warp + Stamp(lane); !block.follows(access) {
				followsAll = false
				c.conflict(access, cell, silent)
			}
		}
	}
	if followsAll {
		o.followedBy = block.first
	}
}
