package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Reading what nothing wrote is no fault: padding and spare lanes are read and dropped all the time.
// The bits are followed instead, and reported if they end up in a result or an address, or steer a branch that has effects.

type cause uint8

const (
	unwrittenMemory cause = iota
	absentLane
	unfinishedCopy
	unsetRegister
)

// origin is where undefined bits entered the kernel.
type origin struct {
	cause  cause
	at     program.Position
	block  int64
	thread int
	// The place that was read: a byte of a region, or a lane.
	region *region
	offset int64
}

func (w *warp) newOrigin(why cause, s *program.Step, lane int, r *region, offset int64) *origin {
	return &origin{why, s.At, w.block.ordinal, w.thread(lane), r, offset}
}

func unsetOrigins(p *program.Program) []origin {
	origins := make([]origin, len(p.Unset))
	for i, unset := range p.Unset {
		origins[i] = origin{cause: unsetRegister, at: unset.At}
	}
	return origins
}

// undefinedFinding says that the bits from an origin have an effect, such as "reaches y[0] at k.cu:9".
func (m *machine) undefinedFinding(from *origin, effect string) result.Finding {
	f := result.Finding{Kind: result.Uninitialised, File: from.at.File, Line: from.at.Line}
	switch from.cause {
	case unwrittenMemory:
		f.Message = fmt.Sprintf("reads %s before anything writes it, and the value %s", from.region.describe(from.offset), effect)
	case absentLane:
		f.Kind = result.DivergentSync
		f.Message = fmt.Sprintf("shuffles from lane %d, which has exited or is not in the mask, and the value %s", from.offset, effect)
	case unfinishedCopy:
		f.Kind = result.Race
		f.Message = fmt.Sprintf("this asynchronous copy into %s is read before it is waited for, and the value %s", from.region.title(), effect)
	case unsetRegister:
		f.Message = "uses a variable that was never set, and the value " + effect
		return f
	}
	f.Details = []string{m.describeThread(from.block, from.thread)}
	return f
}

// originOf returns the origin of the undefined bytes that a lane reads, making one if nothing wrote them.
func (w *warp) originOf(s *program.Step, at span) *origin {
	p, skip := at.page, 0
	for p.undefined[at.at+skip] == 0 {
		skip++
	}
	if p.origins != nil && p.origins[at.at+skip] != nil {
		return p.origins[at.at+skip]
	}
	return w.newOrigin(unwrittenMemory, s, at.lane, at.region, at.offset+int64(skip))
}

func (w *warp) loadTaints(s *program.Step, at *span) {
	a := s.Access
	if at.stride <= a.Size && at.page.defined(at.at, (at.lanes-1)*at.stride+a.Size) {
		return
	}
	var from *origin
	for i := range at.lanes {
		for part, dest := range s.Dests {
			undefined := loadBytes(at.page.undefined[at.at+i*at.stride+part*a.PartSize:], a.PartSize)
			if undefined == 0 {
				continue
			}
			if from == nil {
				from = w.originOf(s, at.nth(i))
			}
			w.taints.setValue(dest, at.lane+i, undefined, from)
		}
	}
}

func (w *warp) storeTaints(s *program.Step, at *span) {
	a := s.Access
	for part, v := range s.Sources[1:] {
		t := w.taints.at(v.Lo)
		for lane := range eachLane(t.lanes & laneRange(at.lane, at.lanes)) {
			at.page.spoil(at.at+(lane-at.lane)*at.stride+part*a.PartSize, a.PartSize, uint64(t.bitsOf(lane)), t.origin)
		}
	}
}

// atomicTaints returns the undefined bits of memory before an atomic and after it.
func (w *warp) atomicTaints(s *program.Step, at *span, old, operand uint64) (before, after uint64, from *origin) {
	size := s.Access.Size
	doubt := w.taints.of(s.Sources[1], 1<<at.lane)
	w.taints.addTo(&doubt, s.Sources[2], 1<<at.lane)
	if from = doubt.origin; !at.page.defined(at.at, size) {
		before, from = loadBytes(at.page.undefined[at.at:], size), w.originOf(s, *at)
	}
	given := w.taints.bitsOf(s.Sources[1], at.lane)
	switch {
	case from == nil:
		return 0, 0, nil
	case s.Variant == program.Exchange:
		return before, given, from
	case s.Arith != nil && w.flowOf(s.Arith) != nil:
		return before, w.flowOf(s.Arith)(s.Arith, &[4]uint64{old, operand}, &[4]uint64{before, given}), from
	}
	return before, everyBit, from
}

func (w *warp) checkAddress(s *program.Step, base program.Value, lanes uint32) {
	if s.Access.Space == ptx.Shared {
		base.Hi = program.Zero
	}
	if doubt := w.taints.of(base, lanes); doubt.lanes != 0 {
		w.fault(w.undefinedFinding(doubt.origin, "becomes an address at "+describePosition(s.At)))
	}
}

// reportUndefinedResults looks, once the kernel has ended, for undefined bits that it stored in its results.
func (m *machine) reportUndefinedResults() {
	for _, r := range m.globals {
		if r.buffer == nil || r.input || r.buffer.Role == device.Scratch {
			continue
		}
		r.eachPage(func(offset int64, p *page) {
			for at, from := range p.origins {
				if from == nil || p.undefined[at] == 0 || !m.isNew(findingKey{at: from.at}) {
					continue
				}
				effect := "reaches " + r.describe(offset+int64(at))
				if write := p.writes[at>>p.shift]; write != 0 {
					effect += " at " + describePosition(m.program.Sites[write.site()].Position)
				}
				m.record(m.undefinedFinding(from, effect))
			}
		})
	}
}
