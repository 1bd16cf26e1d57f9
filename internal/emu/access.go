package emu

import (
	"encoding/binary"
	"math/bits"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

// nextSpan takes lanes from the first on whose addresses follow each other, or else are equal, as the links say.
func nextSpan(lanes, consecutive, equal uint32, size int) span {
	first := firstLane(lanes)
	if count := runLength(equal, lanes, first); count > 1 {
		return span{lane: first, lanes: count}
	}
	return span{lane: first, lanes: runLength(consecutive, lanes, first), stride: size}
}

// runLength counts the lanes from first on that are in lanes and each linked to the next.
func runLength(links, lanes uint32, first int) int {
	return 1 + bits.TrailingZeros32(^(links&lanes&(lanes>>1))>>first)
}

func (w *warp) load(s *program.Step, lanes uint32) {
	a, base := s.Access, s.Sources[0]
	if w.taints.active() {
		w.checkAddress(s, base, lanes)
		w.taints.define(s.Dests, lanes)
	}
	consecutive, equal := simd.Pattern(&w.registers[base.Lo], &w.registers[base.Hi], uint32(a.Size))
	for lanes != 0 {
		at := nextSpan(lanes, consecutive, equal, a.Size)
		address := w.value(base, at.lane) + uint64(a.Offset)
		w.resolve(s, a, address, a.Size, &at)
		done := laneRange(at.lane, at.lanes)
		if a.Hoistable && len(w.users) > 0 {
			w.noteHoistable(s, &at)
		} else if at.region.tracked {
			w.noteReads(a, &at, a.Size)
			if a.Strong {
				w.subscribeSpan(a, &at)
			}
		}
		w.toRegisters(s, &at)
		if len(at.page.undefined) != 0 {
			w.loadTaints(s, &at)
		}
		w.unlock()
		if lanes &^= done; lanes != 0 && at.lanes < 4 && at.region.readOnly && at.region.whole != nil {
			lanes = w.gatherFrom(s, at.region, address-uint64(at.offset), lanes)
		}
	}
}

func (w *warp) subscribeSpan(a *program.Access, at *span) {
	if at.stride == 0 {
		w.subscribe(a, laneRange(at.lane, at.lanes), at.page, at.at)
		return
	}
	for i := range at.lanes {
		w.subscribe(a, 1<<(at.lane+i), at.page, at.at+i*a.Size)
	}
}

func (w *warp) toRegisters(s *program.Step, at *span) {
	a := s.Access
	for i, dest := range s.Dests {
		register, data := &w.registers[dest.Lo], at.page.data[at.at+i*a.PartSize:]
		if at.stride == 0 {
			simd.Fill(register, uint32(loadBytes(data, a.PartSize)), laneRange(at.lane, at.lanes))
		} else {
			simd.Unpack(register[at.lane:at.lane+at.lanes], data, a.PartSize, at.stride)
		}
	}
}

// gatherFrom serves scattered lanes from memory that nothing writes, and returns those that need a closer look.
func (w *warp) gatherFrom(s *program.Step, r *region, origin uint64, lanes uint32) uint32 {
	a, base, data := s.Access, s.Sources[0], r.whole.data
	size := int64(a.Size)
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		offset := int64(w.value(base, lane)-origin) + a.Offset
		if offset < r.start || offset > r.end-size || offset&(size-1) != 0 || r.gaps != nil && r.room(offset, size) < size {
			break
		}
		for _, dest := range s.Dests {
			w.registers[dest.Lo][lane] = uint32(loadBytes(data[offset:], a.PartSize))
			offset += int64(a.PartSize)
		}
	}
	return lanes
}

func (w *warp) store(s *program.Step, lanes uint32) {
	a, base, values := s.Access, s.Sources[0], s.Sources[1:]
	if w.taints.active() {
		w.checkAddress(s, base, lanes)
	}
	staged := w.staging[:lanesPerWarp*a.Size]
	for i, v := range values {
		simd.Pack(staged[i*a.PartSize:], &w.registers[v.Lo], a.PartSize, a.Size)
	}
	consecutive, equal := simd.Pattern(&w.registers[base.Lo], &w.registers[base.Hi], uint32(a.Size))
	if a.Space != ptx.Local {
		// Lanes that write one place do so in turn.
		equal = 0
	}
	for lanes != 0 {
		at := nextSpan(lanes, consecutive, equal, a.Size)
		w.resolve(s, a, w.value(base, at.lane)+uint64(a.Offset), a.Size, &at)
		if w.write(s, &at, staged[at.lane*a.Size:(at.lane+at.lanes)*a.Size]) && w.taints.active() {
			w.storeTaints(s, &at)
		}
		w.unlock()
		lanes &^= laneRange(at.lane, at.lanes)
	}
	w.version++
}

// write stores the bytes of a span, and reports false if the memory cannot change and they do not change it.
func (w *warp) write(s *program.Step, at *span, data []byte) bool {
	a := s.Access
	if at.region.readOnly || at.region.input {
		w.checkUnchanged(s, at, data)
	}
	if at.region.readOnly {
		return false
	}
	if at.region.tracked {
		w.noteWrites(a, at, data)
		if a.Strong || a.Volatile {
			for i := range at.lanes {
				w.publish(a, at.lane+i, at.page, at.at+i*a.Size)
			}
		}
	}
	if at.astray != nil {
		at.astray(data)
	}
	if at.stride == a.Size {
		at.page.put(at.at, data)
		return true
	}
	for i := range at.lanes {
		at.page.put(at.at+i*at.stride, data[i*a.Size:][:a.Size])
	}
	return true
}

func (w *warp) checkUnchanged(s *program.Step, at *span, data []byte) {
	if at.region.space != ptx.Global {
		w.fatal(w.finding(result.OutOfBounds, s, at.lane, "writes %s, which cannot be written", at.region.describe(at.offset)))
	}
	for i := range data {
		if at.page.data[at.at+i] != data[i] {
			w.fault(w.finding(result.InputModified, s, at.lane+i/s.Access.Size, "changes %s, which is an input", at.region.describe(at.offset+int64(i))))
			if at.region.readOnly {
				w.abort(errWritesInput)
			}
			return
		}
	}
}

func (w *warp) atomic(s *program.Step, lanes uint32) {
	a := s.Access
	w.checkAddress(s, s.Sources[0], lanes)
	for lane := range eachLane(lanes) {
		at := w.resolveLane(s, a, s.Sources[0], lane)
		old, operand := loadBytes(at.page.data[at.at:], a.Size), w.value(s.Sources[1], lane)
		updated := operand
		switch {
		case s.Arith != nil:
			updated, _ = s.Arith.Eval(old, operand, uint64(truth(at.region.space == ptx.Global)&1), 0)
		case s.Variant == program.CompareAndSwap && old == operand:
			updated = w.value(s.Sources[2], lane)
		case s.Variant == program.CompareAndSwap:
			updated = old
		}
		if updated != old {
			w.version++
		}
		wasUndefined, isUndefined, from := w.atomicTaints(s, &at, old, operand)
		if at.region.tracked {
			w.subscribe(a, 1<<lane, at.page, at.at)
		}
		if w.write(s, &at, binary.LittleEndian.AppendUint64(w.staging[:0], updated)[:a.Size]) {
			at.page.spoil(at.at, a.Size, isUndefined, from)
		}
		w.unlock()
		w.setValue(s.Dests[0], lane, old)
		w.taints.setValue(s.Dests[0], lane, wasUndefined, from)
	}
}
