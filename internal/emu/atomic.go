package emu

import (
	"encoding/binary"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

func (u *memoryUnit) atomic(step int, lanes uint32) {
	w, s := u.warp, &u.warp.program.Steps[step]
	if maySum(s) {
		w.worker.countSums(lanes)
	}
	w.undefined.checkAddress(s, s.Sources[0], lanes)
	isDefined := !w.taints.touches(s.Sources[1], lanes) && !w.taints.touches(s.Sources[2], lanes)
	for lanes != 0 {
		var at span
		rest, lane := lanes, simd.FirstLane(lanes)
		address := w.registers.get(s.Sources[0], lane) + uint64(s.Access.Offset)
		switch r, offset := u.locate(s, s.Access, address, lane); {
		case !isDefined || !r.IsDense():
		case w.races.screens(r, s.Access):
			rest = u.updateScreened(s, newReach(w, s, r, address, offset), lanes)
		case u.isSum(s, r):
			rest = u.sum(step, newReach(w, s, r, address, offset), lanes)
		}
		if rest == lanes {
			u.resolveLane(s, lane, &at)
			u.update(s, &at)
			rest = u.drawTickets(s, &at, rest&^(1<<lane))
			w.worker.unlock()
		} else {
			w.taints.define(s.Dests, lanes&^rest)
		}
		lanes = rest
	}
}

// updated returns what a lane's atomic leaves in memory.
func (u *memoryUnit) updated(s *program.Step, lane int, old uint64, space ptx.Space) uint64 {
	value := u.warp.registers.get(s.Sources[1], lane)
	switch {
	case s.Arith != nil:
		value, _ = s.Arith.Eval(old, value, uint64(truth(space == ptx.Global)&1), 0)
	case s.Variant == program.CompareAndSwap && old == value:
		value = u.warp.registers.get(s.Sources[2], lane)
	case s.Variant == program.CompareAndSwap:
		value = old
	}
	if value != old {
		u.warp.worker.version++
		if space == ptx.Global {
			u.warp.worker.noteChange(s.Access)
		}
	}
	return value
}

// update performs the atomic of one lane, with every check. It leaves the page locked.
func (u *memoryUnit) update(s *program.Step, at *span) {
	w, a := u.warp, s.Access
	old, operand := memory.Uint(at.page.Data[at.at:], a.Size), w.registers.get(s.Sources[1], at.lane)
	updated := u.updated(s, at.lane, old, at.region.Space)
	wasUndefined, isUndefined, from := w.undefined.throughAtomic(s, at, old, operand)
	if !w.races.screens(at.region, a) && w.races.watches(at.region) {
		w.order.Subscribe(&at.page.Shadow, a.Site, at.mask(), at.at)
	}
	u.write(s, at, binary.LittleEndian.AppendUint64(w.worker.staging[:0], updated)[:a.Size])
	w.undefined.taint(at, at.at, a.Size, isUndefined, from)
	w.registers.set(s.Dests[0], at.lane, old)
	w.taints.setValue(s.Dests[0], at.lane, wasUndefined, from)
}

// drawTickets serves the lanes after one that has just been checked, if all have its address, and returns the rest.
// Where there is nothing but atomics that order nothing, the shadow needs only the first and the last of them.
func (u *memoryUnit) drawTickets(s *program.Step, at *span, lanes uint32) (rest uint32) {
	w, a := u.warp, s.Access
	if lanes&(lanes-1) == 0 || !a.Observes || !a.Accumulates || w.program.Races.Releases || w.worker.launch.config.Portable ||
		at.region.Space != ptx.Global || at.region.Input || at.region.ReadOnly {
		return lanes
	}
	if w.registers.differing(s.Sources[0], at.lane)&lanes != 0 || w.taints.touches(s.Sources[1], lanes) ||
		!at.page.Defined(at.at, a.Size) || !at.page.Shadow.HasOnlyUpdates(at.at, a.Size) {
		return lanes
	}
	for rest = lanes; rest&(rest-1) != 0; rest &= rest - 1 {
		lane, old := simd.FirstLane(rest), memory.Uint(at.page.Data[at.at:], a.Size)
		memory.PutUint(at.page.Data[at.at:], a.Size, u.updated(s, lane, old, ptx.Global))
		w.registers.set(s.Dests[0], lane, old)
	}
	w.taints.define(s.Dests, lanes&^rest)
	return rest
}

// reach finds the offsets of a step's lanes in a dense region.
type reach struct {
	region *memory.Region
	lo, hi *simd.Vector
	// bias turns a base register into an offset.
	bias, size int64
}

// newReach takes an address of the step and its offset in the region.
func newReach(w *warp, s *program.Step, r *memory.Region, address uint64, offset int64) reach {
	base := s.Sources[0]
	return reach{r, &w.registers[base.Lo], &w.registers[base.Hi], offset - int64(address) + s.Access.Offset, int64(s.Access.Size)}
}

// offsetOf also reports whether the lane's access is aligned and in bounds.
func (r *reach) offsetOf(lane int) (offset int64, fits bool) {
	offset = int64(r.hi[lane])<<32 + int64(r.lo[lane]) + r.bias
	misalignment := (offset + int64(r.region.Address)) & (r.size - 1)
	return offset, offset >= r.region.Start && offset <= r.region.End-r.size && misalignment == 0
}

// updateScreened serves lanes in a variable that has a screen, and returns those from the first that needs a closer look.
func (u *memoryUnit) updateScreened(s *program.Step, in reach, lanes uint32) (rest uint32) {
	w, page, size := u.warp, in.region.Whole(), s.Access.Size
	var offsets simd.Vector
	for rest = lanes; rest != 0; rest &= rest - 1 {
		lane := simd.FirstLane(rest) % simd.Lanes
		offset, fits := in.offsetOf(lane)
		if !fits || !page.Defined(int(offset), size) {
			break
		}
		old := memory.Uint(page.Data[offset:], size)
		memory.PutUint(page.Data[offset:], size, u.updated(s, lane, old, ptx.Shared))
		w.registers.set(s.Dests[0], lane, old)
		offsets[lane] = uint32(offset)
	}
	screen := in.region.Screen
	blend(screen.Add(&screen.Updates, w.order.Party(), lanes&^rest, size), &offsets, lanes&^rest)
	return rest
}
