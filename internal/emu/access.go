package emu

import (
	"encoding/binary"
	"math/bits"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

// memoryUnit performs a warp's loads, stores and atomics.
type memoryUnit struct {
	warp   *warp
	space  *memory.Space
	locals []*memory.Region
}

func newMemoryUnit(w *warp) memoryUnit {
	u := memoryUnit{warp: w, space: w.worker.launch.space}
	for _, v := range w.program.Locals {
		u.locals = append(u.locals, memory.NewLocal(v.Name, v.Start, v.End, simd.Lanes, w.attempt.followsUndefined))
	}
	return u
}

func (u *memoryUnit) start() {
	for _, r := range u.locals {
		r.Clear()
	}
}

// take makes it the lanes from the first on whose addresses follow each other, or else are equal, as the links say.
func (at *span) take(lanes, consecutive, equal uint32, size int) {
	at.lane = simd.FirstLane(lanes)
	at.lanes, at.stride = runLength(equal, lanes, at.lane), 0
	if at.lanes == 1 {
		at.lanes, at.stride = runLength(consecutive, lanes, at.lane), size
	}
}

// runLength counts the lanes from first on that are in lanes and each linked to the next.
func runLength(links, lanes uint32, first int) int {
	return 1 + bits.TrailingZeros32(^(links&lanes&(lanes>>1))>>first)
}

// gatherBelow is the length of a span from which on it is no faster to serve its lanes one by one.
const gatherBelow = 4

func (u *memoryUnit) load(step int, lanes uint32) {
	s := &u.warp.program.Steps[step]
	w, a, base := u.warp, s.Access, s.Sources[0]
	if w.taints.active() {
		w.undefined.startLoad(s, lanes)
	}
	consecutive, equal := simd.Pattern(&w.registers[base.Lo], &w.registers[base.Hi], uint32(a.Size))
	var at span
	var address uint64
	for all := lanes; lanes != 0; {
		at.take(lanes, consecutive, equal, a.Size)
		u.resolveNext(step, &at, &address, lanes == all)
		if w.races.screens(at.region, a) {
			w.races.trace(a, &at)
		} else if w.races.watches(at.region) {
			w.races.load(s, &at)
		}
		u.toRegisters(s, &at)
		if len(at.page.Undefined) != 0 {
			w.undefined.load(s, &at)
		}
		lanes &^= at.mask()
		if lanes != 0 && at.lanes < gatherBelow && at.region.ReadOnly && at.region.Whole() != nil {
			lanes = u.gather(s, at.region, lanes)
		}
	}
	w.worker.unlock()
}

func (u *memoryUnit) toRegisters(s *program.Step, at *span) {
	a := s.Access
	if at.lanes == 1 && a.PartSize == 4 {
		// This is the way of every row of ldmatrix and wmma.
		data, registers := at.page.Data[at.at:], u.warp.registers
		for i, dest := range s.Dests {
			registers[dest.Lo][at.lane] = binary.LittleEndian.Uint32(data[4*i:])
		}
		return
	}
	for i, dest := range s.Dests {
		register, data := &u.warp.registers[dest.Lo], at.page.Data[at.at+i*a.PartSize:]
		if at.stride == 0 {
			simd.Fill(register, uint32(memory.Uint(data, a.PartSize)), at.mask())
		} else {
			simd.Unpack(register[at.lane:at.lane+at.lanes], data, a.PartSize, at.stride)
		}
	}
}

// gather serves scattered lanes from memory that nothing writes, and returns those that need a closer look.
func (u *memoryUnit) gather(s *program.Step, r *memory.Region, lanes uint32) uint32 {
	registers, a, data := u.warp.registers, s.Access, r.Whole().Data
	lo, hi := &registers[s.Sources[0].Lo], &registers[s.Sources[0].Hi]
	size, bias, dense := int64(a.Size), a.Offset-int64(r.Address), r.IsDense()
	first, last := r.Start, r.End-size
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := simd.FirstLane(lanes) % simd.Lanes
		offset := int64(hi[lane])<<32 + int64(lo[lane]) + bias
		if offset < first || offset > last || offset&(size-1) != 0 || !dense && !r.Holds(offset, size) {
			break
		}
		for _, dest := range s.Dests {
			registers[dest.Lo][lane] = uint32(memory.Uint(data[offset:], a.PartSize))
			offset += int64(a.PartSize)
		}
	}
	return lanes
}

func (u *memoryUnit) store(step int, lanes uint32) {
	s := &u.warp.program.Steps[step]
	w, a, base := u.warp, s.Access, s.Sources[0]
	if w.taints.active() {
		w.undefined.checkAddress(s, base, lanes)
	}
	staged := w.worker.staging[:simd.Lanes*a.Size]
	for i, v := range s.Sources[1:] {
		simd.Pack(staged[i*a.PartSize:], &w.registers[v.Lo], a.PartSize, a.Size)
	}
	consecutive, equal := simd.Pattern(&w.registers[base.Lo], &w.registers[base.Hi], uint32(a.Size))
	if a.Space != ptx.Local {
		// Lanes that write one place do so in turn.
		equal = 0
	}
	if a.Space == ptx.Shared && w.program.IsTriton && consecutive != simd.AllLanes>>1 {
		u.unifyReplicas(base, lanes, staged, a.Size)
	}
	var at span
	var address uint64
	for all := lanes; lanes != 0; {
		at.take(lanes, consecutive, equal, a.Size)
		u.resolveNext(step, &at, &address, lanes == all)
		u.write(s, &at, staged[at.lane*a.Size:(at.lane+at.lanes)*a.Size])
		if w.taints.active() {
			w.undefined.store(s, &at)
		}
		lanes &^= at.mask()
	}
	w.worker.unlock()
	w.worker.version++
}

// unifyReplicas has lanes that store to one address all store the value of the first. Triton lets every lane that holds
// a copy of a value store it, though the copies of a reduction can differ in their last bits.
func (u *memoryUnit) unifyReplicas(address program.Value, lanes uint32, staged []byte, size int) {
	for lanes&(lanes-1) != 0 {
		first := simd.FirstLane(lanes)
		replicas := lanes &^ u.warp.registers.differing(address, first)
		for lane := range simd.EachLane(replicas & (replicas - 1)) {
			copy(staged[lane*size:][:size], staged[first*size:])
		}
		lanes &^= replicas
	}
}

// write stores the bytes of a span.
func (u *memoryUnit) write(s *program.Step, at *span, data []byte) {
	a, r := s.Access, at.region
	if r == bounceRegion {
		u.eachByte(s, a, uint64(at.offset), len(data), at.lane, func(s *program.Step, i int, one *span) {
			u.write(s, one, data[i:i+1])
		})
		return
	}
	if (r.Input || r.ReadOnly) && !u.mayWrite(s, at, data) {
		return
	}
	if u.warp.races.screens(r, a) {
		u.warp.races.trace(a, at)
	} else if u.warp.races.watches(r) {
		u.warp.races.store(a, at, data)
	}
	if at.stride == a.Size {
		at.page.Put(at.at, data)
		return
	}
	for i := range at.lanes {
		at.page.Put(at.at+i*at.stride, data[i*a.Size:][:a.Size])
	}
}

// mayWrite reports a write to memory that must not change, and returns whether it is to be made.
func (u *memoryUnit) mayWrite(s *program.Step, at *span, data []byte) bool {
	r := at.region
	switch {
	case r.Input:
		u.checkUnchanged(s, at, data)
	case r.ReadOnly:
		const constant = "writes %s, which cannot be written"
		u.warp.log.fault(u.warp.finding(result.OutOfBounds, s, at.lane, constant, r.Describe(at.offset)))
	}
	return !r.ReadOnly
}

func (u *memoryUnit) checkUnchanged(s *program.Step, at *span, data []byte) {
	w, changed := u.warp, 0
	for changed < len(data) && at.page.Data[at.at+changed] == data[changed] {
		changed++
	}
	if changed == len(data) {
		return
	}
	if !w.log.hasTolerated(result.InputModified, s.At) {
		lane, place := at.lane+min(changed/s.Access.Size, at.lanes-1), at.region.Describe(at.offset+int64(changed))
		f := w.finding(result.InputModified, s, lane, "changes %s, which is an input", place)
		w.log.fault(advised(f, "keep intermediate values elsewhere or, if it is meant to change, make it an output too"))
	}
	if at.region.ReadOnly {
		panic(halt{inputWritten{at.region}})
	}
}
