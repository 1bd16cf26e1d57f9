package emu

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

const barrierNames = 16

// namedBarriers are those of one block. As in hardware, they count whole warps.
type namedBarriers struct {
	block  *block
	byName [barrierNames]barrier
	// used has a bit for each name at which a warp has arrived since the block started.
	used uint32
}

// barrier is one of them, in its present phase.
type barrier struct {
	// arrived and waiting have a bit for each warp.
	arrived, waiting uint32
	// expected is in warps, or 0 for all that are live.
	expected int
	first    arrival
	// plain is the step of the first if that is a __syncthreads, at which other whole warps need no checks.
	plain *program.Step
	// released is what the warps that did not wait made known.
	released *clock.Clock
	// voters and ayes count threads for a reduction, and undefined is set if a vote was.
	voters, ayes int
	undefined    *memory.Origin
	// arrivals and earlier are those of this phase and of the one before, if it had a count.
	arrivals, earlier []arrival
}

// arrival is where and when a warp came to a barrier.
type arrival struct {
	step  *program.Step
	stamp race.Stamp
}

func (n *namedBarriers) reset() {
	for name := range simd.EachLane(n.used) {
		n.byName[name] = barrier{}
	}
	n.used = 0
}

// arrive lets a warp arrive if all its live lanes are at a barrier.
func (n *namedBarriers) arrive(w *warp) {
	if w.lanes.in(atBarrier) != w.lanes.live {
		return
	}
	s, lane := &w.program.Steps[w.lanes.groups[0].step], simd.FirstLane(w.lanes.groups[0].lanes)
	if bar := &n.byName[0]; bar.plain == s && len(w.lanes.groups) == 1 {
		bar.wait(w)
		n.settle(bar)
		return
	}
	name, threads := w.registers.get(s.Sources[0], lane), w.registers.get(s.Sources[1], lane)
	if name >= barrierNames || threads%simd.Lanes != 0 || threads == 0 && s.Variant == program.BarrierArrive {
		const malformed = "barrier %d for %d threads: the name must be below %d, and the count a multiple of %d"
		w.log.fatal(w.finding(result.DivergentSync, s, lane, malformed, name, threads, barrierNames, simd.Lanes))
	}
	bar, here := &n.byName[name], arrival{s, w.order.Now(lane)}
	if bar.arrived == 0 {
		n.used |= 1 << name
		*bar = barrier{expected: int(threads / simd.Lanes), first: here, earlier: bar.arrivals, arrivals: bar.earlier[:0]}
	}
	if bar.arrived>>w.index&1 != 0 {
		const twice = "the warp arrives at barrier %d again before the other warps have arrived once"
		f := w.finding(result.DivergentSync, s, lane, twice, name)
		for _, first := range bar.arrivals {
			if first.stamp.Thread()/simd.Lanes == w.index {
				f.Details = append(f.Details, fmt.Sprintf("it arrived at %v, and has not waited since", first.step.At))
			}
		}
		w.log.fatal(f)
	}
	checkLanesAgree(w, here, name, threads)
	bar.checkWarpsAgree(w, here, name, threads)
	bar.add(w, here)
	isFixed := w.program.IsConstant(s.Sources[0].Lo) && w.program.IsConstant(s.Sources[1].Lo)
	if name == 0 && threads == 0 && isFixed && !reduces(s) && s == bar.first.step && bar.expected == 0 && len(bar.earlier) == 0 {
		bar.plain = s
	}
	n.settle(bar)
}

const differentBarriers = "threads of one block wait at different barriers"

// diverges reports whether two barriers must not be met together.
func diverges(a, b *program.Step) bool { return a != b && (a.Aligned || b.Aligned) }

func reduces(s *program.Step) bool { return len(s.Dests) > 0 }

func checkLanesAgree(w *warp, here arrival, name, threads uint64) {
	for _, g := range w.lanes.groups {
		s := &w.program.Steps[g.step]
		others := g.lanes
		if !diverges(s, here.step) && reduces(s) == reduces(here.step) {
			others &= w.differing(s.Sources[0].Lo, uint32(name)) | w.differing(s.Sources[1].Lo, uint32(threads))
		}
		if others != 0 {
			reportMisuse(w, arrival{s, w.order.Now(simd.FirstLane(others))}, here, differentBarriers)
		}
	}
}

func (bar *barrier) checkWarpsAgree(w *warp, here arrival, name, threads uint64) {
	whole := len(w.block.warps)
	own, others := cmp.Or(int(threads/simd.Lanes), whole), cmp.Or(bar.expected, whole)
	switch {
	case own != others:
		what := fmt.Sprintf("warps count %d and %d threads at barrier %d", own*simd.Lanes, others*simd.Lanes, name)
		reportMisuse(w, here, bar.first, what)
	// Warps that count themselves in are meant to come from different places.
	case threads == 0 && diverges(here.step, bar.first.step):
		reportMisuse(w, here, bar.first, differentBarriers)
	case reduces(here.step) != reduces(bar.first.step):
		reportMisuse(w, here, bar.first, fmt.Sprintf("only some warps take part in the reduction of barrier %d", name))
	}
	for _, earlier := range bar.earlier {
		if !w.order.AnyFollows(earlier.stamp) {
			what := fmt.Sprintf("barrier %d may count this warp in place of one of an earlier round", name)
			reportMisuse(w, here, earlier, what)
			return
		}
	}
}

func reportMisuse(w *warp, here, other arrival, what string) {
	f := w.finding(result.DivergentSync, here.step, here.stamp.Lane(), "%s, here and at %v", what, other.step.At)
	f.Details = append(f.Details, fmt.Sprintf("%s waits at %v", w.attempt.describeThread(other.stamp), other.step.At))
	w.log.fault(advised(f, "all threads of a barrier must reach the same one equally often; move it out of branches and loops that differ by thread"))
}

func (bar *barrier) add(w *warp, here arrival) {
	for _, g := range w.lanes.groups {
		if s := &w.program.Steps[g.step]; reduces(s) {
			bar.vote(w, s.Sources[2], g.lanes)
		}
	}
	bar.arrived |= 1 << w.index
	if bar.expected != 0 && w.attempt.checksRaces {
		bar.arrivals = append(bar.arrivals, here)
	}
	if here.step.Variant == program.BarrierArrive {
		bar.released = bar.released.Join(w.order.Release(w.lanes.live))
		bar.release(w)
		return
	}
	bar.wait(w)
}

func (bar *barrier) wait(w *warp) {
	bar.arrived, bar.waiting = bar.arrived|1<<w.index, bar.waiting|1<<w.index
	w.waitsAtBarrier = true
}

func (bar *barrier) vote(w *warp, predicate program.Value, lanes uint32) {
	bar.voters += bits.OnesCount32(lanes)
	bar.ayes += bits.OnesCount32(lanes & simd.Mask(&w.registers[predicate.Lo]))
	if votes := w.taints.of(predicate, lanes); votes.lanes != 0 {
		bar.undefined = votes.origin
	}
}

// settleAll is for when a warp has exited, which the others then no longer wait for.
func (n *namedBarriers) settleAll() {
	for name := range simd.EachLane(n.used) {
		if bar := &n.byName[name]; bar.arrived != 0 {
			n.settle(bar)
		}
	}
}

// settle completes the phase if all that it waits for have arrived.
func (n *namedBarriers) settle(bar *barrier) {
	b := n.block
	everyone := b.liveWarps&^bar.arrived == 0 && bar.expected <= len(b.warps)
	if !everyone && (bar.expected == 0 || bits.OnesCount32(bar.arrived) < bar.expected) {
		return
	}
	if bar.waiting == b.liveWarps && (bar.expected == 0 || bar.expected == len(b.warps)) {
		b.worker.passTurnAtBarrier()
		b.requireClear()
		b.order.Sync()
	} else {
		b.order.SyncWarps(bar.waiting, bar.released)
	}
	for index := range simd.EachLane(bar.waiting) {
		bar.release(b.warps[index])
	}
	bar.arrived, bar.plain = 0, nil
}

// release lets a warp go on.
func (bar *barrier) release(w *warp) {
	w.waitsAtBarrier = false
	w.cohorts.join(w.lanes.live)
	for i := range w.lanes.groups {
		g := &w.lanes.groups[i]
		if s := &w.program.Steps[g.step]; reduces(s) {
			w.registers.fill(s.Dests[0], g.lanes, bar.reduction(s.Variant))
			w.taints.define(s.Dests, g.lanes)
			if bar.undefined != nil {
				w.taints.smear(s.Dests[0].Lo, taint{lanes: g.lanes, origin: bar.undefined})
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
