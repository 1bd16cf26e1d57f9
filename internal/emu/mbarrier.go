package emu

import (
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/clock"
	"github.com/kspec-go/kspec/internal/emu/program"
)

// mbarrier is the state that hardware keeps in the object's 8 bytes.
type mbarrier struct {
	expected, pending, bytes int64
	phase                    uint32
	// released is what all arrivals so far made known, and completed what those of the finished phases did.
	released, completed *clock.Clock
}

func (w *warp) mbarrier(s *program.Step, lanes uint32) {
	w.checkAddress(s, s.Sources[0], lanes)
	w.taints.define(s.Dests, lanes)
	var places [lanesPerWarp]span
	for lane := range eachLane(lanes) {
		at := &places[lane]
		if *at = w.resolveLane(s, s.Access, s.Sources[0], lane); !w.checked {
			continue
		}
		if s.Access.Writes {
			w.noteWrites(s.Access, at, nil)
		} else {
			w.noteReads(s.Access, at, s.Access.Size)
		}
	}
	var released *clock.Clock
	if s.Access.Writes && s.Order.Release {
		released = w.knowledge(lanes)
	}
	for lane := range eachLane(lanes) {
		if s.Access.Writes {
			w.version++
			w.changeMbarrier(s, &places[lane], released)
		} else {
			w.testMbarrier(s, &places[lane])
		}
	}
}

func (w *warp) mbarrierAt(s *program.Step, at *span) *mbarrier {
	bar := at.page.mbarriers[at.at]
	if bar == nil {
		w.fatal(w.finding(result.Uninitialised, s, at.lane, "uses the mbarrier at %s before it is initialised", at.region.describe(at.offset)))
	}
	return bar
}

func (w *warp) changeMbarrier(s *program.Step, at *span, released *clock.Clock) {
	p, count := at.page, int64(w.value(s.Sources[1], at.lane))
	switch s.Variant {
	case program.MbarrierInit:
		if p.mbarriers == nil {
			p.mbarriers = map[int]*mbarrier{}
		}
		p.mbarriers[at.at] = &mbarrier{expected: count, pending: count}
		p.put(at.at, zeros[:s.Access.Size])
		return
	case program.MbarrierInvalidate:
		delete(p.mbarriers, at.at)
		return
	}
	bar := w.mbarrierAt(s, at)
	w.setValue(s.Dests[0], at.lane, uint64(bar.phase)<<32|uint64(uint32(bar.pending)))
	if released == nil {
		released = w.fencedAt(at.lane, program.BlockScope)
	}
	bar.released = bar.released.Join(released)
	switch s.Variant {
	case program.MbarrierExpect:
		bar.bytes += count
	case program.MbarrierComplete:
		bar.bytes -= count
	case program.MbarrierArriveDrop:
		bar.expected -= count
		fallthrough
	default:
		if bar.pending -= count; bar.pending < 0 {
			w.fatal(w.finding(result.DivergentSync, s, at.lane, "the mbarrier at %s gets more arrivals than it expects", at.region.describe(at.offset)))
		}
	}
	if bar.pending == 0 && bar.bytes == 0 {
		bar.phase, bar.pending, bar.completed = bar.phase+1, bar.expected, bar.released
	}
}

func (w *warp) testMbarrier(s *program.Step, at *span) {
	bar, operand := w.mbarrierAt(s, at), w.value(s.Sources[1], at.lane)
	done := bar.phase != uint32(operand>>32)
	if s.Variant == program.MbarrierTestParity {
		done = bar.phase&1 != uint32(operand&1)
	}
	w.setValue(s.Dests[0], at.lane, uint64(truth(done)))
	if done {
		w.learn(1<<at.lane, bar.completed, s.Order.Acquire)
	}
}
