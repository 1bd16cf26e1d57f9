package emu

import (
	"math/bits"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/clock"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

const namedBarriers = 16

// barrier is one of a block's named barriers, between its first arrival and its last.
type barrier struct {
	// arrived and waiting have a bit for each warp.
	arrived, waiting uint32
	// expected is in warps, or 0 for all that are live.
	expected int
	// first is where the first warp arrived.
	first  *program.Step
	thread int
	// released is what the warps that did not wait made known.
	released *clock.Clock
	// voters and ayes count threads for a reduction.
	voters, ayes int
	doubt        *origin
}

// arriveAtBarrier lets the warp arrive if all its live lanes are at a barrier. As in hardware, barriers count whole warps.
func (w *warp) arriveAtBarrier() {
	var there uint32
	for _, g := range w.groups {
		if g.state == atBarrier {
			there |= g.lanes
		}
	}
	if there != w.live {
		return
	}
	s, lane := &w.program.Steps[w.groups[0].step], firstLane(w.groups[0].lanes)
	name, threads := w.value(s.Sources[0], lane), w.value(s.Sources[1], lane)
	if name >= namedBarriers || threads%lanesPerWarp != 0 {
		w.fatal(w.finding(result.DivergentSync, s, lane, "barrier %d for %d threads: the name must be below %d, and the count a multiple of %d", name, threads, namedBarriers, lanesPerWarp))
	}
	bar := &w.block.barriers[name]
	if bar.arrived == 0 {
		*bar = barrier{expected: int(threads / lanesPerWarp), first: s, thread: w.thread(lane)}
	}
	if bar.arrived>>w.index&1 != 0 {
		w.fatal(w.finding(result.DivergentSync, s, lane, "the warp arrives at barrier %d again before the other warps have arrived once", name))
	}
	for _, g := range w.groups {
		other := &w.program.Steps[g.step]
		if diverges(s, other) || w.value(other.Sources[0], firstLane(g.lanes)) != name {
			w.reportDivergence(other, firstLane(g.lanes), s, w.thread(lane))
		}
		w.vote(bar, other, g.lanes)
	}
	// Warps that count themselves in are meant to come from different places.
	if threads == 0 && diverges(s, bar.first) {
		w.reportDivergence(s, lane, bar.first, bar.thread)
	}
	bar.arrived |= 1 << w.index
	if s.Variant == program.BarrierArrive {
		bar.released = bar.released.Join(w.knowledge(w.live))
		w.leaveBarrier(bar)
	} else {
		bar.waiting, w.waitingAt = bar.waiting|1<<w.index, bar
	}
	w.block.settleBarrier(bar)
}

// diverges reports whether two barriers must not be met together.
func diverges(a, b *program.Step) bool { return a != b && (a.Aligned || b.Aligned) }

func (w *warp) reportDivergence(s *program.Step, lane int, other *program.Step, otherThread int) {
	f := w.finding(result.DivergentSync, s, lane, "threads of one block wait at different barriers, here and at %s", describePosition(other.At))
	f.Details = append(f.Details, w.describeThread(w.block.ordinal, otherThread)+" waits at "+describePosition(other.At))
	w.fault(f)
}

func (w *warp) vote(bar *barrier, s *program.Step, lanes uint32) {
	if len(s.Dests) == 0 {
		return
	}
	predicate := s.Sources[2]
	bar.voters += bits.OnesCount32(lanes)
	bar.ayes += bits.OnesCount32(lanes & simd.Mask(&w.registers[predicate.Lo]))
	if doubt := w.taints.of(predicate, lanes); doubt.lanes != 0 {
		bar.doubt = doubt.origin
	}
}

func (b *block) settleBarrier(bar *barrier) {
	// Threads that have exited are not waited for.
	everyone := b.liveWarps&^bar.arrived == 0 && bar.expected <= len(b.warps)
	if !everyone && (bar.expected == 0 || bits.OnesCount32(bar.arrived) < bar.expected) {
		return
	}
	if bar.waiting == b.liveWarps && (bar.expected == 0 || bar.expected == len(b.warps)) {
		b.orderAll()
	} else {
		b.orderWarps(bar.waiting, bar.released)
	}
	for index := range eachLane(bar.waiting) {
		b.warps[index].leaveBarrier(bar)
	}
	bar.arrived = 0
}

func (w *warp) leaveBarrier(bar *barrier) {
	w.waitingAt = nil
	w.joinCohorts(w.live)
	for i := range w.groups {
		g := &w.groups[i]
		if s := &w.program.Steps[g.step]; len(s.Dests) > 0 {
			w.fill(s.Dests[0], g.lanes, bar.reduction(s.Variant))
			if w.taints.define(s.Dests, g.lanes); bar.doubt != nil {
				w.taints.smear(s.Dests[0].Lo, taint{lanes: g.lanes, origin: bar.doubt})
			}
		}
		g.step, g.state = g.step+1, ready
	}
}

func (bar *barrier) reduction(variant program.Variant) uint64 {
	switch variant {
	case program.BarrierAnd:
		return uint64(truth(bar.ayes == bar.voters))
	case program.BarrierOr:
		return uint64(truth(bar.ayes > 0))
	}
	return uint64(bar.ayes)
}

// truth is a predicate as a register holds it.
func truth(condition bool) uint32 {
	if condition {
		return allLanes
	}
	return 0
}
