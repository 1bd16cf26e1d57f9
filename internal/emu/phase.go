package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// mbarrier is the state that hardware keeps in the object's 8 bytes, and what the checks need of its past.
type mbarrier struct {
	mbarrierPlace
	block *block
	// initialised is 0 once it is invalidated. isFenced is set once a bulk copy has looked for a fence after that.
	initialised race.Stamp
	isFenced    bool

	expected, pending int64
	bytes             byteCount
	phase             uint32
	// ended has the last phase that is complete, and the one before.
	ended [2]endedPhase
	// released is what all arrivals so far made known, and completed what those of the finished phases did.
	released, completed *clock.Clock
	// joined is the last clock that was added to released.
	joined *clock.Clock
	// emptyWait is the last wait that told its thread of no new phase.
	emptyWait *program.Step
	// delayed has a bit for each warp that has been told that the last complete phase is still open.
	delayed uint32
}

// byteCount is the transactions of a phase, with the last step that expected some.
type byteCount struct {
	expected, delivered int64
	expectedBy          *program.Step
}

func (c byteCount) String() string {
	if c.expectedBy == nil {
		return fmt.Sprintf("expects no bytes, but gets %d", c.delivered)
	}
	return fmt.Sprintf("expects %d bytes at %v, but gets %d", c.expected, c.expectedBy.At, c.delivered)
}

type endedPhase struct {
	race.Phase
	bytes byteCount
	// lastArrival ended a phase that had no bytes.
	lastArrival race.Stamp
}

// isKnown reports whether lanes can count on the phase being complete, however threads are scheduled.
func (p *endedPhase) isKnown(w *warp, lanes uint32) bool {
	return w.order.HasSeen(p.Phase, lanes) || p.bytes.delivered == 0 && w.order.AnyFollows(p.lastArrival)
}

func (bar *mbarrier) update(w *warp, s *program.Step, lane int, count int64, released *clock.Clock) {
	w.registers.set(s.Dests[0], lane, uint64(bar.phase)<<32|uint64(uint32(bar.pending)))
	if released == nil {
		released = w.order.Fenced(lane, race.BlockScope)
	}
	switch s.Variant {
	case program.MbarrierComplete:
		bar.deliver(w, s, lane, count, released)
		return
	case program.MbarrierExpect:
		bar.bytes.expected += count
		bar.bytes.expectedBy = s
	case program.MbarrierArriveDrop:
		bar.expected -= count
		bar.pending -= count
	default:
		bar.pending -= count
	}
	bar.settle(w, s, lane, released)
}

// deliver counts the bytes of a copy. They come at once, and so could count in the phase before on a GPU,
// unless the thread knows that it is over.
func (bar *mbarrier) deliver(w *warp, s *program.Step, lane int, bytes int64, released *clock.Clock) {
	last := &bar.ended[0]
	if w.attempt.checksRaces && last.bytes.delivered != 0 && !w.log.stopped && !last.isKnown(w, 1<<lane) {
		all := last.bytes
		all.delivered += bar.bytes.delivered + bytes
		const early = "a phase of %v %v with this copy: expect them all, or wait for the phase before copying for the next"
		w.log.fault(w.finding(result.DivergentSync, s, lane, early, bar, all))
	}
	bar.bytes.delivered += bytes
	bar.settle(w, s, lane, released)
}

// settle completes the phase if it has all its arrivals and bytes.
func (bar *mbarrier) settle(w *warp, s *program.Step, lane int, released *clock.Clock) {
	if released != bar.joined {
		bar.released, bar.joined = bar.released.Join(released), released
	}
	switch {
	case bar.pending < 0:
		f := w.finding(result.DivergentSync, s, lane, "%v gets more arrivals than it expects", bar)
		if bar.bytes.expected != bar.bytes.delivered {
			f.Details = append(f.Details, fmt.Sprintf("its phase is still open, since it %v", bar.bytes))
		}
		w.log.fatal(f)
	case bar.pending > 0 || bar.bytes.delivered < bar.bytes.expected:
		return
	case bar.bytes.delivered > bar.bytes.expected:
		const surplus = "a phase of %v %v, so it ends early or never"
		w.log.fatal(w.finding(result.DivergentSync, s, lane, surplus, bar, bar.bytes))
	}
	ended := endedPhase{bytes: bar.bytes}
	if w.attempt.checksRaces {
		ended.lastArrival = w.order.LastRelease(lane)
		ended.Phase = bar.block.order.EndPhase(uint32(int64(bar.region.Address) + bar.offset))
		bar.released = ended.AddTo(bar.released)
	}
	bar.ended, bar.delayed = [2]endedPhase{ended, bar.ended[0]}, 0
	bar.phase, bar.pending, bar.bytes, bar.completed = bar.phase+1, bar.expected, byteCount{}, bar.released
}

func (bar *mbarrier) test(w *warp, s *program.Step, lanes uint32) {
	operand := w.registers.get(s.Sources[1], simd.FirstLane(lanes))
	byParity, done := s.Variant == program.MbarrierTestParity, bar.phase != uint32(operand>>32)
	if byParity {
		done = bar.phase&1 != uint32(operand&1)
	}
	done = done && !bar.delays(w, lanes)
	w.registers.fill(s.Dests[0], lanes, uint64(truth(done)))
	w.awaited = nil
	switch {
	case !done:
		w.awaited = bar
	case !w.attempt.checksRaces:
	case bar.phase == 0 || w.order.HasSeen(bar.ended[0].Phase, lanes):
		bar.emptyWait = s
		bar.observe(w, s, lanes)
	case byParity && bar.phase >= 2 && !bar.ended[1].isKnown(w, lanes):
		// Had it come sooner, it would have passed on the phase two before, which has the same parity.
		bar.emptyWait = s
		w.order.Acquire(lanes, bar.ended[0].AddTo(nil))
	default:
		bar.observe(w, s, lanes)
	}
}

// delays fails a warp's first test of a phase that could still be open on a GPU, so that one try counts as no wait.
func (bar *mbarrier) delays(w *warp, lanes uint32) bool {
	hasTried := w.awaited == bar || bar.delayed>>w.index&1 != 0
	if hasTried || !w.attempt.checksRaces || bar.phase == 0 || bar.ended[0].isKnown(w, lanes) {
		return false
	}
	bar.delayed |= 1 << w.index
	w.worker.version++
	return true
}

func (bar *mbarrier) observe(w *warp, s *program.Step, lanes uint32) {
	if !s.Order.Acquire {
		w.order.Acquire(lanes, bar.ended[0].AddTo(nil))
	}
	// Libraries wait at the block's scope for arrivals from other blocks too.
	w.order.Observe(lanes, bar.completed, race.Order{Scope: race.BlockScope, Acquire: s.Order.Acquire})
}

// lacksBytes reports whether its phase waits for nothing else.
func (bar *mbarrier) lacksBytes() bool { return bar != nil && bar.pending == 0 }

// describeWait says why a wait for it does not end.
func (bar *mbarrier) describeWait(w *warp, lanes uint32) string {
	switch {
	case bar.lacksBytes():
		return fmt.Sprintf("phase %d of %v %v", bar.phase, bar, bar.bytes)
	case w.attempt.checksRaces && bar.phase > 0 && !bar.ended[0].isKnown(w, lanes):
		const missed = "%v is already in phase %d, which never ends: the parity is wrong, or others ran ahead without a wait"
		return fmt.Sprintf(missed, bar, bar.phase)
	}
	return fmt.Sprintf("phase %d of %v gets %d of its %d arrivals", bar.phase, bar, bar.expected-bar.pending, bar.expected)
}
