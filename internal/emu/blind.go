package emu

import (
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/ptx"
)

// stretch is the steps that a branch decides about, which end where its paths meet again.
type stretch struct {
	end int
	// effects is true if a step in it does more than compute.
	effects bool
	writes  []program.Reg
}

// blindness is a lane's stay in a stretch that it entered on an undefined value.
type blindness struct {
	*stretch
	from *origin
}

// checkControl deals with an undefined guard before a step runs. A step or a branch with effects is a fault.
// Otherwise all that may be written is undefined: the returned lanes of a step, and a branch's stretch once it is left.
func (w *warp) checkControl(at int, lanes, active uint32) taint {
	t, s := &w.taints, &w.program.Steps[at]
	if w.surveyed != noSite {
		w.noteUses(s, lanes, active)
	}
	for lane := range eachLane(t.blind & lanes) {
		if in := t.blindIn[lane]; at >= in.end {
			t.blind &^= 1 << lane
			for _, r := range in.writes {
				t.smear(r, taint{lanes: 1 << lane, origin: in.from})
			}
		}
	}
	guard := t.at(s.Guard)
	doubt := taint{lanes: guard.lanes & lanes &^ t.blind, origin: guard.origin}
	// Compilers branch on registers that they left unset only where both ways are alike.
	if doubt.lanes == 0 || doubt.origin.cause == unsetRegister {
		return taint{}
	}
	switch {
	case s.Op != program.Branch && !hasEffects(s):
		return doubt
	case s.Op != program.Branch || w.stretchOf(at).effects:
		if w.isNew(findingKey{at: doubt.origin.at}) {
			w.record(w.undefinedFinding(doubt.origin, "decides a branch at "+describePosition(s.At)))
		}
	default:
		if t.blind |= doubt.lanes; t.blindIn == nil {
			t.blindIn = new([lanesPerWarp]blindness)
		}
		for lane := range eachLane(doubt.lanes) {
			t.blindIn[lane] = blindness{w.stretchOf(at), doubt.origin}
		}
	}
	return taint{}
}

func hasEffects(s *program.Step) bool {
	switch s.Op {
	case program.Arith, program.Batch, program.Branch, program.Load, program.Observe, program.Clock, program.ActiveMask, program.Fence, program.TooDeep:
		return false
	}
	// The maths library keeps scratch values in local memory.
	return s.Op != program.Store || s.Access.Space != ptx.Local
}

func (m *machine) stretchOf(branch int) *stretch {
	if known := m.stretches[branch]; known != nil {
		return known
	}
	steps := m.program.Steps
	first, end := program.Stretch(branch, func(at int) (lowest, highest int) {
		s := &steps[at]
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
		found.effects = found.effects || hasEffects(&steps[at])
		steps[at].EachDest(func(r *program.Reg) { found.writes = append(found.writes, *r) })
	}
	m.stretches[branch] = found
	return found
}
