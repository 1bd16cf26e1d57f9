package emu

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// stretch is the steps that a branch decides about, which end where its paths meet again.
type stretch struct {
	end           int
	effects       []*program.Step
	storesLocally bool
	writes        []program.Reg
}

// hasEffects leaves out the steps whose guards are already off in those lanes, as Triton's are in all threads but one
// where it stores a scalar.
func (in *stretch) hasEffects(w *warp, lanes uint32) bool {
	return slices.ContainsFunc(in.effects, func(s *program.Step) bool {
		if s.Guard == program.Zero || slices.Contains(in.writes, s.Guard) {
			return true
		}
		return lanes&(simd.Mask(&w.registers[s.Guard])^truth(s.Negated)|w.taints.at(s.Guard).lanes) != 0
	})
}

// drift is a lane's stay in a stretch that it entered on an undefined value.
type drift struct {
	stretch *stretch
	from    *memory.Origin
}

// checkControl deals with an undefined guard before a step runs. A step or a branch with effects is a fault.
// Otherwise all that may be written is undefined: the returned lanes of a step, and a branch's stretch once it is left.
func (t *undefinedTracker) checkControl(at int, lanes uint32) taint {
	w, s := t.warp, &t.warp.program.Steps[at]
	for lane := range simd.EachLane(w.taints.adrift & lanes) {
		if at >= t.drifts[lane].stretch.end {
			t.endDrift(lane)
		}
	}
	guard := w.taints.at(s.Guard)
	undefined := taint{lanes: guard.lanes & lanes &^ w.taints.adrift, origin: guard.origin}
	// Compilers branch on registers that they left unset only where both ways are alike.
	if undefined.lanes == 0 || undefined.origin.Cause == memory.UnsetRegister {
		return taint{}
	}
	switch {
	case s.Op != program.Branch && !s.HasEffects():
		if s.Op == program.Store {
			checkUnused(undefined.origin)
		}
		return undefined
	case s.Op != program.Branch || w.worker.rules.stretchOf(w.program, at).hasEffects(w, undefined.lanes):
		checkUnused(undefined.origin)
		if key := (findingKey{at: undefined.origin.At}); w.log.isNew(key, 0) {
			f := undefined.origin.Finding(fmt.Sprintf("decides a branch at %v", s.At))
			w.log.record(entry{key: key, finding: &f})
		}
	default:
		t.startDrift(undefined, w.worker.rules.stretchOf(w.program, at))
	}
	return taint{}
}

func (t *undefinedTracker) startDrift(guard taint, in *stretch) {
	if t.drifts == nil {
		t.drifts = new([simd.Lanes]drift)
	}
	t.warp.taints.adrift |= guard.lanes
	for lane := range simd.EachLane(guard.lanes) {
		t.drifts[lane] = drift{in, guard.origin}
	}
}

func (t *undefinedTracker) endDrift(lane int) {
	w, d := t.warp, t.drifts[lane]
	w.taints.adrift &^= 1 << lane
	for _, r := range d.stretch.writes {
		w.taints.smear(r, taint{lanes: 1 << lane, origin: d.from})
	}
	// It is not known which bytes the other path would have written, so to be safe a suspect taints them all.
	if d.stretch.storesLocally && isSuspect(d.from) {
		for _, r := range w.memory.locals {
			for at := r.Start; at < r.End; at++ {
				r.Whole().Taint(lane*int(r.End)+int(at), 1, everyBit, d.from)
			}
		}
	}
}

func (r *taintRules) stretchOf(p *program.Program, branch int) *stretch {
	if known := r.stretches[branch]; known != nil {
		return known
	}
	first, end := program.Stretch(branch, func(at int) (lowest, highest int) {
		s := &p.Steps[at]
		switch {
		case s.Op != program.Branch:
			return at + 1, at + 1
		case s.Guard == program.Zero:
			return s.Target, s.Target
		}
		return min(at+1, s.Target), max(at+1, s.Target)
	})
	found := &stretch{end: end}
	for at := first; at < end; at++ {
		s := &p.Steps[at]
		if s.HasEffects() {
			found.effects = append(found.effects, s)
		}
		found.storesLocally = found.storesLocally || s.Op == program.Store
		s.EachDest(func(r *program.Reg) { found.writes = append(found.writes, *r) })
	}
	if r.stretches == nil {
		r.stretches = map[int]*stretch{}
	}
	r.stretches[branch] = found
	return found
}
