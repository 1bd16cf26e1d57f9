package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/internal/emu/program"
)

// Compilers hoist a load from a fixed address out of its condition, and drop the value in the threads that do not need it.
// Such a load must not be blamed for a race. So the first race on one starts a survey, a run that follows the loaded
// values as it would undefined ones, and notes the threads that use them. The launch then runs again with only those checked.

// users has, for each warp of a block, the lanes that use what a site loads.
type users [mostWarps]uint32

// surveyNeeded ends an attempt that met a race on a site whose users are not known.
type surveyNeeded struct{ site int }

func (e surveyNeeded) Error() string { return fmt.Sprintf("site %d must be surveyed", e.site) }

// requireSurvey is called before a race on a site is reported.
func (m *machine) requireSurvey(site int) {
	if m.program.Sites[site].Hoistable && m.users[site] == nil {
		m.abort(surveyNeeded{site})
	}
}

func (l *launch) survey(site int) error {
	l.users[site], l.surveyed, l.checked = new(users), site, false
	defer func() { l.surveyed, l.checked = noSite, true }()
	l.attempt = &attempt{together: true}
	defer l.releaseMemory()
	if err := l.runMachines(); err != nil && l.ctx.Err() != nil {
		return err
	}
	// Whatever else ended the survey will end the next attempt too.
	return nil
}

const noSite = -1

var surveyedValue = origin{cause: unwrittenMemory}

// noteHoistable is what a load from a fixed address does in place of noteReads.
func (w *warp) noteHoistable(s *program.Step, at *span) {
	a, lanes := s.Access, laneRange(at.lane, at.lanes)
	switch known := w.users[a.Site]; {
	case a.Site == w.surveyed:
		s.EachDest(func(r *program.Reg) { w.taints.smear(*r, taint{lanes: lanes, origin: &surveyedValue}) })
	case !at.region.tracked:
	case known == nil:
		w.noteReads(a, at, a.Size)
	default:
		for lane := range eachLane(lanes & known[w.index]) {
			one := at.nth(lane - at.lane)
			w.noteReads(a, &one, a.Size)
		}
	}
}

// noteUses counts, during a survey, all but arithmetic as a use.
func (w *warp) noteUses(s *program.Step, lanes, active uint32) {
	use := func(r program.Reg, lanes uint32) {
		w.users[w.surveyed][w.index] |= w.taints.at(r).lanes & lanes
		w.taints.defineRegister(r, lanes)
	}
	use(s.Guard, lanes)
	if s.Op != program.Arith && s.Op != program.Observe {
		s.EachSource(func(r *program.Reg) { use(*r, active) })
	}
}
