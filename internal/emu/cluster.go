package emu

import (
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// cluster is the blocks that can reach each other's shared memory. Without clusters it is one block.
// A worker uses its storage for one after another.
type cluster struct {
	blocks     []*block
	liveBlocks int
	// communicates is set once it has used an atomic or a flag in global memory.
	communicates bool
	// nanoseconds is what its kernel sees as time. It advances when it is read.
	nanoseconds int64
	barrier     clusterBarrier
	mbarriers   mbarriers
}

func newCluster(w *worker) *cluster {
	c := &cluster{mbarriers: mbarriers{}}
	for rank := range w.launch.grid.clusterSize {
		c.blocks = append(c.blocks, newBlock(w, c, rank))
	}
	return c
}

func (c *cluster) start(index int64) {
	clear(c.mbarriers)
	*c = cluster{blocks: c.blocks, liveBlocks: len(c.blocks), barrier: clusterBarrier{cluster: c}, mbarriers: c.mbarriers}
	for _, b := range c.blocks {
		b.start(index*int64(len(c.blocks)) + int64(b.rank) + 1)
	}
}

// round gives every warp one turn, and reports whether any gave up its turn to wait for memory.
func (c *cluster) round() (yielded bool) {
	for _, b := range c.blocks {
		for _, w := range b.warps {
			if w.lanes.live != 0 && w.run() {
				yielded = true
			}
			b.worker.passTurnIfDue()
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

// clusterBarrier is the barrier of a whole cluster, at which threads first arrive and later wait.
type clusterBarrier struct {
	cluster *cluster
	// phase counts its completions, and released is what their arrivals made known.
	phase    int
	released *clock.Clock
	// arriving is true between the first arrival of a phase and the last.
	arriving bool
}

// clusterTicket is a warp's part in its cluster's barrier.
type clusterTicket struct {
	// passed lanes arrived in a phase that is complete, and have not yet waited for it.
	arrived, passed uint32
	released        *clock.Clock
}

func (bar *clusterBarrier) arrive(w *warp, s *program.Step, lanes uint32) {
	if s.Order.Release {
		bar.released = bar.released.Join(w.order.Release(lanes))
	} else {
		for lane := range simd.EachLane(lanes) {
			bar.released = bar.released.Join(w.order.Fenced(lane, race.ClusterScope))
		}
	}
	w.ticket.arrived |= lanes
	bar.arriving = true
	bar.settle()
}

// settle completes the phase if every live thread has arrived.
func (bar *clusterBarrier) settle() {
	isAwaited := func(w *warp) bool { return w.lanes.live&^w.ticket.arrived != 0 }
	hasAwaited := func(b *block) bool { return slices.ContainsFunc(b.warps, isAwaited) }
	if !bar.arriving || slices.ContainsFunc(bar.cluster.blocks, hasAwaited) {
		return
	}
	bar.cluster.blocks[0].worker.passTurnAtBarrier()
	bar.phase++
	bar.arriving = false
	bar.cluster.eachWarp(func(w *warp) {
		w.ticket = clusterTicket{passed: w.ticket.arrived, released: bar.released}
		w.lanes.wake(atCluster)
	})
}

// wait reports whether the phase that the lanes arrived in is complete.
func (bar *clusterBarrier) wait(w *warp, lanes uint32) bool {
	if lanes&^w.ticket.passed != 0 {
		return false
	}
	w.ticket.passed &^= lanes
	w.cohorts.join(lanes)
	w.block.clusterPhase = bar.phase
	w.order.Acquire(lanes, w.ticket.released)
	return true
}

// visit is the last access of a warp to another block's shared memory.
type visit struct {
	access race.Stamp
	// phase is that of the first cluster barrier that comes after it.
	phase int
}

// ownerOf returns the block that has a shared variable.
func (c *cluster) ownerOf(r *memory.Region) *block {
	return c.blocks[max(slices.IndexFunc(c.blocks, func(b *block) bool { return slices.Contains(b.shared, r) }), 0)]
}

// peer returns a block of the cluster to a lane, which must know that it has started and will not leave too soon.
func (c *cluster) peer(w *warp, s *program.Step, lane, rank int) *block {
	const sharedOfBlock = "accesses the shared memory of block %d "
	if rank >= len(c.blocks) {
		w.log.fatal(w.finding(result.OutOfBounds, s, lane, sharedOfBlock+"in a cluster of %d", rank, len(c.blocks)))
	}
	peer := c.blocks[rank]
	switch {
	case peer == w.block || !w.attempt.checksRaces:
	case w.block.clusterPhase == 0:
		const tooEarly = sharedOfBlock + "of the cluster, which may not have started: synchronise the cluster first"
		w.log.report(w.finding(result.Race, s, lane, tooEarly, rank))
	case peer.liveWarps == 0:
		peer.reportEarlyExit(w.order.Stamp(s.Access.Site, lane))
	case s.Op == program.BulkCopy:
		// Its channel stands for its visit.
	case s.Op != program.Mbarrier || s.Order.Release:
		phase := c.barrier.phase + 1 + int(w.ticket.arrived>>lane&1)
		peer.visits[w.block.rank*len(peer.warps)+w.index] = visit{w.order.Stamp(s.Access.Site, lane), phase}
	}
	return peer
}
