package program

import (
	"slices"

	"github.com/kspec-go/kspec/internal/ptx"
)

// markStagedLoads finds the plain loads whose values go to shared memory, and then past a barrier of the whole block,
// before the code next raises a flag. It goes backwards through the code, and not round any loop.
func (f *dataflow) markStagedLoads() {
	if !slices.ContainsFunc(f.loops, func(loop *flowLoop) bool { return loop.Polls }) {
		return
	}
	staged, barrierFollows := map[Reg]bool{}, false
	stage := func(r *Reg) { staged[*r] = true }
	forget := func() { staged, barrierFollows = map[Reg]bool{}, false }
	for _, b := range slices.Backward(f.blocks) {
		if b.repeats != nil {
			forget()
		}
		for i := range slices.Backward(b.steps) {
			s, givesStaged := &b.steps[i], false
			s.EachDest(func(r *Reg) { givesStaged = givesStaged || staged[*r] })
			a := s.Access
			isShared := a != nil && (a.Space == ptx.Shared || a.Shared != 0)
			switch {
			case s.Op == Barrier && s.Variant != BarrierArrive && s.Sources[1].Lo == Zero:
				barrierFollows = true
			case a != nil && !isShared && a.Writes && (a.Strong || a.Volatile):
				forget()
			case s.Op == Load && !isShared:
				a.Staged = givesStaged && !a.Strong
			case givesStaged || s.Op == Store && isShared && barrierFollows:
				s.EachSource(stage)
			}
		}
	}
}
