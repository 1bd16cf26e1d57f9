package emu

import (
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// mbarriers are those that a cluster has initialised, by their place in shared memory.
type mbarriers map[mbarrierPlace]*mbarrier

type mbarrierPlace struct {
	page *memory.Page
	at   int
}

// mbarrier is the state that hardware keeps in the object's 8 bytes.
type mbarrier struct {
	expected, pending, bytes int64
	phase                    uint32
	// released is what all arrivals so far made known, and completed what those of the finished phases did.
	released, completed *clock.Clock
}

func (m mbarriers) perform(w *warp, s *program.Step, lanes uint32) {
	a := s.Access
	w.undefined.checkAddress(s, s.Sources[0], lanes)
	w.undefined.checkCount(s.Sources[1], lanes)
	w.taints.define(s.Dests, lanes)
	var places [simd.Lanes]span
	for lane := range simd.EachLane(lanes) {
		at := &places[lane]
		w.memory.resolveLane(s, lane, at)
		switch {
		case !w.races.watches(at.region):
		case a.Writes:
			w.races.write(a, at, nil)
		default:
			w.races.read(a.Site, at, a.Size)
		}
	}
	var released *clock.Clock
	if a.Writes && s.Order.Release {
		released = w.order.Release(lanes)
	}
	for lane := range simd.EachLane(lanes) {
		if a.Writes {
			w.worker.version++
			m.change(w, s, &places[lane], released)
		} else {
			m.test(w, s, &places[lane])
		}
	}
}

func (m mbarriers) find(w *warp, s *program.Step, at *span) *mbarrier {
	bar := m[mbarrierPlace{at.page, at.at}]
	if bar == nil {
		const early = "uses the mbarrier at %s before it is initialised"
		w.log.fatal(w.finding(result.Uninitialised, s, at.lane, early, at.region.Describe(at.offset)))
	}
	return bar
}

func (m mbarriers) change(w *warp, s *program.Step, at *span, released *clock.Clock) {
	count := int64(w.registers.get(s.Sources[1], at.lane))
	switch s.Variant {
	case program.MbarrierInit:
		m[mbarrierPlace{at.page, at.at}] = &mbarrier{expected: count, pending: count}
		at.page.Put(at.at, make([]byte, s.Access.Size))
		return
	case program.MbarrierInvalidate:
		delete(m, mbarrierPlace{at.page, at.at})
		return
	}
	bar := m.find(w, s, at)
	w.registers.set(s.Dests[0], at.lane, uint64(bar.phase)<<32|uint64(uint32(bar.pending)))
	if released == nil {
		released = w.order.Fenced(at.lane, race.BlockScope)
	}
	bar.released = bar.released.Join(released)
	switch s.Variant {
	case program.MbarrierExpect:
		bar.bytes += count
	case program.MbarrierComplete:
		bar.bytes -= count
	case program.MbarrierArriveDrop:
		bar.expected -= count
		bar.pending -= count
	default:
		bar.pending -= count
	}
	if bar.pending < 0 {
		const surplus = "the mbarrier at %s gets more arrivals than it expects"
		w.log.fatal(w.finding(result.DivergentSync, s, at.lane, surplus, at.region.Describe(at.offset)))
	}
	if bar.pending == 0 && bar.bytes == 0 {
		bar.phase, bar.pending, bar.completed = bar.phase+1, bar.expected, bar.released
	}
}

func (m mbarriers) test(w *warp, s *program.Step, at *span) {
	bar, operand := m.find(w, s, at), w.registers.get(s.Sources[1], at.lane)
	done := bar.phase != uint32(operand>>32)
	if s.Variant == program.MbarrierTestParity {
		done = bar.phase&1 != uint32(operand&1)
	}
	w.registers.set(s.Dests[0], at.lane, uint64(truth(done)))
	if done {
		// Libraries wait at the block's scope for arrivals from other blocks too.
		w.order.Observe(1<<at.lane, bar.completed, race.Order{Scope: race.BlockScope, Acquire: s.Order.Acquire})
	}
}
