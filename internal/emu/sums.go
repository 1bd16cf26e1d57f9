package emu

import (
	"errors"
	"math/bits"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

// A sum is an atomic on global memory whose result is not used, and which orders nothing. If a page has no other access,
// its sums can neither race nor be seen before the launch ends. So they may be made later, and with no check.

var (
	errSumsSeen  = errors.New("a page has both sums and other accesses")
	errLongBatch = errors.New("a batch has too many sums for one turn")
)

// sumsPerTurn bounds the terms that a worker keeps.
const sumsPerTurn = 1 << 14

// sums are those that a worker has put off.
type sums struct {
	terms terms
	// arePending is true until they are posted, and arePosted from then until the worker has helped to make them.
	arePending, arePosted bool
}

// maySum reports whether a step's atomics are sums wherever they reach global memory.
func maySum(s *program.Step) bool {
	return s.Op == program.Atomic && s.Arith != nil && !s.Access.Observes && s.Access.Scope == race.DeviceScope &&
		s.Access.Space != ptx.Shared
}

func (u *memoryUnit) isSum(s *program.Step, r *memory.Region) bool {
	return u.warp.worker.launch.makesSums && maySum(s) && r.Space == ptx.Global && !r.ReadOnly && !r.Input
}

// countSums ends the turn after so many. It counts those that are not put off too, so that their order is the same.
func (w *worker) countSums(lanes uint32) {
	if w.turn.sums >= sumsPerTurn {
		if w.end-w.first > 1 {
			w.restart(errLongBatch)
		}
		w.awaitTurn()
		w.passTurn(hasOwnWork)
		w.turn.sums = 0
	}
	w.turn.sums += bits.OnesCount32(lanes)
}

// postSums needs the turn.
func (w *worker) postSums() {
	if w.sums.arePending {
		w.attempt.ledger.post(&w.sums.terms)
		w.sums.arePending, w.sums.arePosted = false, true
	}
}

// helpWithSums is for a worker that no longer has the turn.
func (w *worker) helpWithSums() {
	if w.sums.arePosted {
		w.attempt.ledger.settle(w.launch.program.Steps)
		w.sums.arePosted = false
	}
}

// sum is updateScreened for sums.
func (u *memoryUnit) sum(step int, in reach, lanes uint32) (rest uint32) {
	s, worker := &u.warp.program.Steps[step], u.warp.worker
	if worker.turn.hasObserved {
		worker.communicate(s.Access)
	}
	worker.sums.arePending, worker.accumulates = true, worker.accumulates || in.region.IsResult()
	var page *memory.Page
	low, high := &u.warp.registers[s.Sources[1].Lo], &u.warp.registers[s.Sources[1].Hi]
	index, isLasting := int64(-1), in.region.IsLasting()
	for rest = lanes; rest != 0; rest &= rest - 1 {
		lane := simd.FirstLane(rest) % simd.Lanes
		offset, fits := in.offsetOf(lane)
		if !fits {
			break
		}
		if offset/device.PageSize != index {
			index = offset / device.PageSize
			if page = u.claimPage(in.region, index, memory.Summed); isLasting {
				page.NoteUpdates(worker.launch.kernel.smallestSum)
			}
		}
		at := int(uint64(offset) % device.PageSize)
		if !page.Defined(at, s.Access.Size) {
			break
		}
		stripe := &worker.sums.terms[stripeOf(uint64(offset))]
		*stripe = append(*stripe, term{page, uint64(high[lane])<<32 | uint64(low[lane]), int32(at), int32(step)})
	}
	return rest
}
