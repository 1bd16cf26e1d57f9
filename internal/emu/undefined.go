package emu

import (
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

// undefinedTracker carries a warp's undefined bits through arithmetic and memory.
//
// Reading what nothing wrote is no fault: padding and spare lanes are read and dropped all the time. The bits are
// reported only if they end up in a result or an address, or steer a branch that has effects.
type undefinedTracker struct {
	warp *warp
	// drifts says, for each lane that is adrift, until when and why.
	drifts *[simd.Lanes]drift
}

func (t *undefinedTracker) start() {
	w := t.warp
	w.taints.reset()
	for i, unset := range w.program.Unset {
		w.registers[unset.Reg] = simd.Vector{}
		if w.attempt.followsUndefined {
			w.taints.smear(unset.Reg, taint{lanes: w.present, origin: w.attempt.unsetOrigins[i]})
		}
	}
}

func (t *undefinedTracker) newOrigin(
	cause memory.Cause, s *program.Step, lane int, r *memory.Region, offset int64,
) *memory.Origin {
	w := t.warp
	thread := w.worker.launch.grid.threadIndex(w.thread(lane))
	return &memory.Origin{
		Cause: cause, At: s.At, Block: w.block.index, Thread: thread, Region: r, Offset: offset,
		Launch: w.worker.launch.space.Launch,
	}
}

// originOf returns the origin of the undefined bytes that a lane reads, making one if nothing wrote them.
func (t *undefinedTracker) originOf(s *program.Step, at span) *memory.Origin {
	skipped, from := at.page.FirstUndefined(at.at)
	if from != nil {
		return from
	}
	return t.newOrigin(memory.Unwritten, s, at.lane, at.region, at.offset+int64(skipped))
}

func (t *undefinedTracker) runBatch(at int, lanes uint32) {
	w, b := t.warp, t.warp.program.Steps[at].Batch
	if !w.taints.meets(b.Reads) {
		w.machine.code.RunBatch(&w.machine.frame, at, lanes)
		w.taints.defineSet(b.Writes, lanes)
		return
	}
	for i := range b.Steps {
		t.carry(&b.Steps[i], lanes)
		w.machine.code.RunSingle(&w.machine.frame, at, i, lanes)
	}
}

// carry gives the results of arithmetic their undefined bits. It comes before the arithmetic itself.
func (t *undefinedTracker) carry(s *program.Step, lanes uint32) {
	w := t.warp
	if w.taints.count == 0 {
		return
	}
	var sum taint
	for _, v := range s.Sources {
		if w.taints.touches(v, lanes) {
			w.taints.addTo(&sum, v, lanes)
		}
	}
	if sum.lanes == 0 {
		w.taints.define(s.Dests, lanes)
		return
	}
	rule := w.worker.rules.flowOf(s.Arith)
	if !sum.origin.IsComputed && !t.onlyMoves(s, simd.FirstLane(sum.lanes)) {
		sum.origin = sum.origin.Computed()
	}
	if rule == nil {
		w.taints.define(s.Dests, lanes)
		for _, v := range s.Dests {
			w.taints.smear(v.Lo, sum)
			w.taints.smear(v.Hi, sum)
		}
		return
	}
	w.taints.define(s.Dests, lanes&^sum.lanes)
	values, undefined, width := &w.worker.rules.values, &w.worker.rules.undefined, s.Arith.Dests[0].Bits()
	for lane := range simd.EachLane(sum.lanes) {
		*values, *undefined = [4]uint64{}, [4]uint64{}
		for i, v := range s.Sources {
			mask := uint64(1)<<s.Arith.Sources[i].Bits() - 1
			values[i], undefined[i] = w.registers.get(v, lane)&mask, w.taints.bitsOf(v, lane)&mask
		}
		bits := rule(s.Arith, values, undefined) & (1<<width - 1)
		if width == 1 {
			bits = -bits
		}
		w.taints.setValue(s.Dests[0], lane, bits, sum.origin)
	}
}

// onlyMoves reports whether a step does what compilers do to copy, pack and unpack a struct, going by one lane.
func (t *undefinedTracker) onlyMoves(s *program.Step, lane int) bool {
	w := t.warp
	switch opcode, types, _ := strings.Cut(s.Arith.Form, "."); opcode {
	case "mov", "selp", "prmt", "bfi", "bfe", "shf":
		return true
	case "cvt":
		return !strings.Contains(types, "f")
	case "shl", "shr":
		return w.registers.get(s.Sources[1], lane)%8 == 0 && w.taints.bitsOf(s.Sources[1], lane) == 0
	case "and", "or":
		return w.taints.bitsOf(s.Sources[0], lane)&w.taints.bitsOf(s.Sources[1], lane) == 0
	}
	return false
}

// startLoad checks the address of a load, and defines its destinations.
func (t *undefinedTracker) startLoad(s *program.Step, lanes uint32) {
	w := t.warp
	if !w.taints.touches(s.Sources[0], lanes) {
		w.taints.define(s.Dests, lanes)
		return
	}
	address := w.taints.of(s.Sources[0], lanes)
	// The maths library looks into local tables, whatever its argument, and Triton repeats a scalar's loads in all
	// threads. A suspect passes through those.
	passes := (s.Access.Space == ptx.Local || w.program.IsTriton) && isSuspect(address.origin)
	if !passes {
		t.checkAddress(s, s.Sources[0], lanes)
	}
	w.taints.define(s.Dests, lanes)
	if passes {
		s.EachDest(func(r *program.Reg) { w.taints.smear(*r, address) })
	}
}

func (t *undefinedTracker) load(s *program.Step, at *span) {
	a := s.Access
	if at.stride <= a.Size && at.page.Defined(at.at, at.bytes(a.Size)) {
		return
	}
	var from *memory.Origin
	for i := range at.lanes {
		for part, dest := range s.Dests {
			undefined := memory.Uint(at.page.Undefined[at.at+i*at.stride+part*a.PartSize:], a.PartSize)
			if undefined == 0 {
				continue
			}
			if from == nil {
				from = t.originOf(s, at.nth(i))
			}
			t.warp.taints.setValue(dest, at.lane+i, undefined, from)
		}
	}
}

func (t *undefinedTracker) store(s *program.Step, at *span) {
	a := s.Access
	for part, v := range s.Sources[1:] {
		own := t.warp.taints.at(v.Lo)
		for lane := range simd.EachLane(own.lanes & at.mask()) {
			t.taint(at, at.at+(lane-at.lane)*at.stride+part*a.PartSize, a.PartSize, uint64(own.bitsOf(lane)), own.origin)
		}
	}
}

// taint marks bits that were just stored at a byte of a span's page as undefined.
func (t *undefinedTracker) taint(in *span, at, size int, undefined uint64, from *memory.Origin) {
	if undefined&(1<<(8*size)-1) == 0 || in.region.ReadOnly {
		return
	}
	if in.region.Space == ptx.Global {
		checkUnused(from)
	}
	in.page.Taint(at, size, undefined, from)
}

// throughAtomic returns the undefined bits of memory before an atomic and after it.
func (t *undefinedTracker) throughAtomic(
	s *program.Step, at *span, old, operand uint64,
) (before, after uint64, from *memory.Origin) {
	w, size := t.warp, s.Access.Size
	operands := w.taints.of(s.Sources[1], 1<<at.lane)
	w.taints.addTo(&operands, s.Sources[2], 1<<at.lane)
	from = operands.origin
	if !at.page.Defined(at.at, size) {
		before, from = memory.Uint(at.page.Undefined[at.at:], size), t.originOf(s, *at)
	}
	given := w.taints.bitsOf(s.Sources[1], at.lane)
	switch {
	case from == nil:
		return 0, 0, nil
	case s.Variant == program.Exchange:
		return before, given, from
	case s.Arith != nil && w.worker.rules.flowOf(s.Arith) != nil:
		after = w.worker.rules.flowOf(s.Arith)(s.Arith, &[4]uint64{old, operand}, &[4]uint64{before, given})
		return before, after, from.Computed()
	}
	return before, everyBit, from.Computed()
}

func (t *undefinedTracker) checkAddress(s *program.Step, base program.Value, lanes uint32) {
	if s.Access.Space == ptx.Shared {
		base.Hi = program.Zero
	}
	if t.warp.taints.touches(base, lanes) {
		from := t.warp.taints.of(base, lanes).origin
		checkUnused(from)
		t.warp.log.fault(from.Finding(fmt.Sprintf("becomes an address at %v", s.At)))
	}
}

// checkCount is for an operand that says how many bytes, arrivals or lanes a step is to have.
func (t *undefinedTracker) checkCount(v program.Value, lanes uint32) {
	if t.warp.taints.touches(v, lanes) {
		checkUnused(t.warp.taints.of(v, lanes).origin)
	}
}

// reportUndefinedResults looks, once the kernel has ended, for undefined bits that it stored in its results.
func (a *attempt) reportUndefinedResults() {
	// They count as after the last cluster, so that they hide nothing that came before.
	log := a.logs[0]
	log.cluster = a.launch.grid.clusters
	a.launch.space.EachUndefinedResult(func(u memory.Undefined, write race.Stamp) {
		key := findingKey{at: u.Origin.At}
		if !log.isNew(key, 0) {
			return
		}
		effect := "reaches " + u.Region.Describe(u.Offset)
		if write != 0 {
			effect += fmt.Sprintf(" at %v", a.detector.Site(write).At)
		}
		f := u.Origin.Finding(effect)
		log.record(entry{key: key, finding: &f})
	})
}
