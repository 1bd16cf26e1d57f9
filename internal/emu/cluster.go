package emu

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/clock"
	"github.com/kspec-go/kspec/internal/emu/program"
)

// cluster is the blocks that can reach each other's shared memory. Without clusters it is one block.
type cluster struct {
	blocks []*block
	clusterState
}

type clusterState struct {
	index      int64
	liveBlocks int
	// communicates is set once it has used an atomic or a flag in global memory.
	communicates bool
	// ticks is what its kernel sees as time. It advances when it is read.
	ticks int64
	// phase counts the completed cluster barriers, and released is what their arrivals made known.
	phase    int
	released *clock.Clock
	// arriving is true between the first arrival at a cluster barrier and the last.
	arriving bool
}

// visit is the last access of a warp to another block's shared memory.
type visit struct {
	stamp stamp
	// phase is that of the first cluster barrier that comes after it.
	phase int
}

func (m *machine) start(index int64) *cluster {
	var c *cluster
	if last := len(m.spare) - 1; last >= 0 {
		c, m.spare = m.spare[last], m.spare[:last]
	} else {
		c = &cluster{}
		for rank := range m.clusterSize {
			c.blocks = append(c.blocks, m.newBlock(c, rank))
		}
	}
	c.clusterState = clusterState{index: index, liveBlocks: len(c.blocks)}
	for _, b := range c.blocks {
		b.start(index*int64(len(c.blocks)) + int64(b.rank) + 1)
	}
	return c
}

// round gives every warp one turn, and reports whether any gave up its turn to wait for memory.
func (c *cluster) round() (yielded bool) {
	for _, b := range c.blocks {
		for _, w := range b.warps {
			if w.live != 0 && w.run() {
				yielded = true
			}
		}
	}
	return yielded
}

func (c *cluster) eachWarp(visit func(*warp)) {
	for _, b := range c.blocks {
		for _, w := range b.warps {
			visit(w)
		}
	}
}

func (w *warp) arriveAtCluster(s *program.Step, lanes uint32) {
	c := w.block.cluster
	if s.Order.Release {
		c.released = c.released.Join(w.knowledge(lanes))
	} else {
		for lane := range eachLane(lanes) {
			c.released = c.released.Join(w.fencedAt(lane, program.ClusterScope))
		}
	}
	w.clusterArrived, c.arriving = w.clusterArrived|lanes, true
	c.settleBarrier()
}

func (c *cluster) settleBarrier() {
	for _, b := range c.blocks {
		if slices.ContainsFunc(b.warps, func(w *warp) bool { return w.live&^w.clusterArrived != 0 }) {
			return
		}
	}
	c.phase, c.arriving = c.phase+1, false
	c.eachWarp(func(w *warp) {
		w.clusterPassed, w.clusterArrived, w.clusterClock = w.clusterArrived, 0, c.released
		for i := range w.groups {
			if g := &w.groups[i]; g.state == atCluster {
				g.state = ready
			}
		}
	})
}

// waitForCluster reports whether the barrier that the lanes arrived at is complete.
func (w *warp) waitForCluster(lanes uint32) bool {
	if lanes&^w.clusterPassed != 0 {
		return false
	}
	w.clusterPassed &^= lanes
	w.joinCohorts(lanes)
	w.block.clusterPhase = w.block.cluster.phase
	w.acquire(lanes, w.clusterClock)
	return true
}

// peer returns another block of the cluster, which must have started and must not leave before the access is over.
func (w *warp) peer(s *program.Step, lane, rank int) *block {
	b := w.block
	if rank >= len(b.cluster.blocks) {
		w.fatal(w.finding(result.OutOfBounds, s, lane, "accesses the shared memory of block %d in a cluster of %d", rank, len(b.cluster.blocks)))
	}
	peer := b.cluster.blocks[rank]
	switch {
	case peer == b || !w.checked:
	case b.clusterPhase == 0:
		w.report(w.finding(result.Race, s, lane, "accesses the shared memory of block %d of the cluster, which may not have started: synchronise the cluster first", rank))
	case peer.liveWarps == 0:
		w.reportEarlyExit(peer, w.stamp(s.Access, lane))
	case s.Op != program.Mbarrier:
		phase := b.cluster.phase + 1 + int(w.clusterArrived>>lane&1)
		peer.visits[b.rank*mostWarps+w.index] = visit{w.stamp(s.Access, lane), phase}
	}
	return peer
}

// checkVisits makes sure, as a block ends, that it has waited for those that use its shared memory.
func (b *block) checkVisits() {
	for _, v := range b.visits {
		if v.stamp != 0 && b.clusterPhase < v.phase && !b.anyThreadFollows(v.stamp) {
			b.warps[0].reportEarlyExit(b, v.stamp)
		}
	}
}

func (b *block) anyThreadFollows(access stamp) bool {
	for _, w := range b.warps {
		for lane := range eachLane(w.present) {
			if w.follows(access, lane) {
				return true
			}
		}
	}
	return false
}

func (w *warp) reportEarlyExit(peer *block, access stamp) {
	site := w.program.Sites[access.site()]
	w.report(result.Finding{
		Kind: result.Race, File: site.File, Line: site.Line,
		Message: fmt.Sprintf("accesses the shared memory of block %d of the cluster, which may have exited: synchronise the cluster before it ends", peer.rank),
		Details: []string{w.describeThread(w.stamps.block(access), access.thread())},
	})
}
