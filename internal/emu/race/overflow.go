package race

import (
	"cmp"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/simd"
)

// compactFrom is the length from which a full overflow is compacted before it grows.
const compactFrom = 32

// overflow has the accesses to a cell for which its trail has no room.
type overflow struct {
	groups []laneGroup
	// followedBy is the first stamp of a block that is known to follow them all.
	followedBy Stamp
}

// laneGroup is the accesses that lanes of one warp made at one site in one epoch.
type laneGroup struct {
	warp  Stamp
	lanes uint32
}

func (o *overflow) clear() { o.groups, o.followedBy = o.groups[:0], 0 }

// needsOverflow reports whether an access must be kept though the trail has two others.
// One of those that is out of the kernel's reach races with whatever this one could race with.
func (c *check) needsOverflow(t *trail, cell int, access Stamp) bool {
	d, other := c.detector, stampAt(t.other, cell)
	if site := d.Site(access); site.Strong && !site.Writes {
		// Threads that wait on a flag would fill it.
		return false
	}
	return c.plainlyBefore(other) || c.distance(other) <= d.kernel.Reach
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
	o.followedBy = 0
	count := len(o.groups)
	if count > 0 && o.groups[count-1].warp == group.warp {
		o.groups[count-1].lanes |= group.lanes
		return
	}
	if count >= compactFrom && count == cap(o.groups) {
		o.groups = c.compact(o.groups)
		o.groups = slices.Grow(o.groups, len(o.groups))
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
