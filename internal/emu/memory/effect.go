package memory

import (
	"bytes"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/race"
)

func (s *Space) lasting() []*Region {
	return slices.DeleteFunc(slices.Clone(s.touchedInOrder()), func(r *Region) bool { return r.PerLaunch })
}

// EachAccess visits, in order, the bytes that the running launch has accessed. A run's places count from the offset
// of its page. It changes memory if it leaves anything else there than the launch found.
func (s *Space) EachAccess(visit func(r *Region, offset int64, run race.Run, changes bool)) {
	for _, r := range s.lasting() {
		a := r.allocation
		if a.inPlace != nil {
			a.eachFrozenRun(func(offset int64, run race.Run) { visit(r, offset, run, false) })
			continue
		}
		a.eachPage(func(offset int64, p *Page) {
			before, taint := a.data[offset:], a.taintOf(offset/device.PageSize)
			p.Shadow.EachRun(func(run race.Run) {
				changes := run.Writes && (!bytes.Equal(before[run.At:run.End], p.Data[run.At:run.End]) ||
					taint.slice(run.At, run.End).bits != nil && p.Defined(run.At, run.End-run.At))
				visit(r, offset, run, changes)
			})
		})
	}
}

// Effect is all the pages that a launch touched, as it found them and as it left them.
type Effect struct {
	regions []regionEffect
	// Size is about the bytes that it takes up.
	Size int64
}

type regionEffect struct {
	region     *Region
	allocation *allocation
	// before has every page that was touched, and after those that changed.
	before, after []pageState
	// version is one of the allocation's at which it was as before, if isVerified.
	version    uint64
	isVerified bool
}

type pageState struct {
	index int64
	data  []byte
	taint lastingTaint
}

func (p pageState) equals(data []byte, taint lastingTaint) bool {
	return bytes.Equal(p.data, data) && bytes.Equal(p.taint.bits, taint.bits) &&
		slices.EqualFunc(p.taint.origins, taint.origins, (*Origin).IsLike)
}

// Effect records what the running launch has done. It returns nil if that would take more than about most bytes.
func (s *Space) Effect(most int64) *Effect {
	effect := &Effect{}
	keep := func(states []pageState, p pageState) []pageState {
		const pointerBytes = 8
		effect.Size += int64(len(p.data) + len(p.taint.bits) + pointerBytes*len(p.taint.origins))
		if effect.Size > most {
			return nil
		}
		p.data, p.taint.bits = slices.Clone(p.data), slices.Clone(p.taint.bits)
		return append(states, p)
	}
	for _, r := range s.lasting() {
		a := r.allocation
		own := regionEffect{region: r, allocation: a}
		a.eachPage(func(offset int64, p *Page) {
			index := offset / device.PageSize
			before := pageState{index, a.data[offset:][:len(p.Data)], a.taintOf(index)}
			own.before = keep(own.before, before)
			after := pageState{index: index, data: p.Data}
			if !p.Defined(0, len(p.Data)) {
				after.taint = lastingTaint{p.Undefined, p.origins}
			}
			if !before.equals(after.data, after.taint) {
				own.after = keep(own.after, after)
			}
		})
		effect.regions = append(effect.regions, own)
	}
	if effect.Size > most {
		return nil
	}
	return effect
}

// Repeat has the effect again, if all its pages are as the launch found them, and reports whether they are.
func (e *Effect) Repeat() bool {
	for i := range e.regions {
		if !e.regions[i].isAsBefore() {
			return false
		}
	}
	for _, r := range e.regions {
		for _, p := range r.after {
			copy(r.allocation.data[p.index*device.PageSize:], p.data)
			r.allocation.undefined[p.index] = p.taint
			r.allocation.version++
		}
	}
	return true
}

func (r *regionEffect) isAsBefore() bool {
	a := r.allocation
	if r.region.allocation != a {
		return false
	}
	if r.isVerified && r.version == a.version && !a.shared {
		return true
	}
	for _, p := range r.before {
		if !p.equals(a.data[p.index*device.PageSize:][:len(p.data)], a.taintOf(p.index)) {
			return false
		}
	}
	r.version, r.isVerified = a.version, true
	return true
}
