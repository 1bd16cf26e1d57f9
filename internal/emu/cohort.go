package emu

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/program"
)

// The emulator runs lanes together again as early as it can, but hardware need not. So __activemask names only a cohort:
// lanes that have taken the same way since they last synchronised.

func (w *warp) splitCohorts(lanes uint32) {
	for i, cohort := range w.cohorts {
		if part := cohort & lanes; part != 0 && part != cohort {
			w.cohorts = append(w.cohorts, cohort&^part)
			w.cohorts[i] = part
		}
	}
}

func (w *warp) joinCohorts(lanes uint32) {
	if len(w.cohorts) < 2 {
		return
	}
	for i := range w.cohorts {
		w.cohorts[i] &^= lanes
	}
	w.cohorts = append(slices.DeleteFunc(w.cohorts, func(cohort uint32) bool { return cohort == 0 }), lanes)
}

func (w *warp) activeMask(s *program.Step, lanes uint32) {
	w.taints.define(s.Dests, lanes)
	for _, cohort := range w.cohorts {
		part := cohort & lanes
		if w.fill(s.Dests[0], part, uint64(part)); part != 0 && part != lanes && w.isNew(findingKey{kind: hintKind}) {
			w.hint(fmt.Sprintf("__activemask at %s follows a branch with no __syncwarp after it, so it named only some of the lanes, as a GPU may", describePosition(s.At)))
		}
	}
}
