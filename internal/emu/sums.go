package emu

import (
	"errors"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

// A sum is an atomic on global memory whose result is not used, and which orders nothing. If a page has no other access,
// its sums can neither race nor be seen before the launch ends. So they may be made later, and with no check.

var errSumsSeen = errors.New("a page has both sums and other accesses")

// mostSums bounds those that a worker puts off.
const mostSums = 1 << 17

// sums are those that are still to be made, in order.
type sums struct {
	runs  []sumRun
	terms []term
}

// sumRun is the next so many terms, which one step of a warp adds to one page.
type sumRun struct {
	step  *program.Step
	page  *memory.Page
	stamp race.Stamp
	terms int
}

type term struct {
	operand uint64
	at      int
}

func (pending *sums) isEmpty() bool { return len(pending.runs) == 0 }

// apply makes the sums, and forgets them. It needs the turn.
func (pending *sums) apply() {
	terms := pending.terms
	for _, run := range pending.runs {
		size, combine := run.step.Access.Size, run.step.Arith.Eval
		for _, t := range terms[:run.terms] {
			data := run.page.Data[t.at:]
			total, _ := combine(memory.Uint(data, size), t.operand, 1, 0)
			memory.PutUint(data, size, total)
			run.page.Shadow.NoteUpdate(t.at, size, run.stamp)
		}
		terms = terms[run.terms:]
	}
	pending.runs, pending.terms = pending.runs[:0], pending.terms[:0]
}

func (u *memoryUnit) isSum(s *program.Step, r *memory.Region) bool {
	a := s.Access
	isWritable := r.Space == ptx.Global && !r.ReadOnly && !r.Input
	return u.warp.worker.launch.makesSums && isWritable && s.Arith != nil && !a.Observes && a.Scope == race.DeviceScope
}

// sum is updateScreened for sums.
func (u *memoryUnit) sum(s *program.Step, in reach, lanes uint32) (rest uint32) {
	w, worker, pending := u.warp, u.warp.worker, &u.warp.worker.sums
	if worker.turn.hasObserved {
		worker.communicate(s.Access)
	}
	var run *sumRun
	index := int64(-1)
	for rest = lanes; rest != 0; rest &= rest - 1 {
		lane := simd.FirstLane(rest) % simd.Lanes
		offset, fits := in.offsetOf(lane)
		if !fits {
			break
		}
		if offset/device.PageSize != index {
			index = offset / device.PageSize
			page := u.claimPage(in.region, index, memory.Summed)
			pending.runs = append(pending.runs, sumRun{step: s, page: page, stamp: w.order.Stamp(s.Access.Site, lane)})
			run = &pending.runs[len(pending.runs)-1]
		}
		at := int(offset % device.PageSize)
		if isUndefined(run.page, at, s.Access.Size) {
			break
		}
		pending.terms = append(pending.terms, term{w.registers.get(s.Sources[1], lane), at})
		run.terms++
	}
	worker.accumulates = worker.accumulates || in.region.IsResult()
	if worker.turn.isHeld || len(pending.terms) >= mostSums {
		worker.awaitTurn()
		pending.apply()
	}
	return rest
}
