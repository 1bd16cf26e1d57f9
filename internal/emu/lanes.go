package emu

import (
	"math"
	"slices"
)

type groupState uint8

const (
	ready groupState = iota
	yielded
	atCollective
	atBarrier
	atCluster
	atWarpgroup
)

// group is lanes that are at the same step.
type group struct {
	step  int
	lanes uint32
	state groupState
}

// laneScheduler knows where the lanes of a warp are.
type laneScheduler struct {
	live uint32
	// groups holds every live lane, but for those that are running.
	groups []group
}

func (s *laneScheduler) start(lanes uint32) {
	s.live, s.groups = lanes, append(s.groups[:0], group{lanes: lanes})
}

// park leaves lanes at a step, with any others that are there for the same reason.
func (s *laneScheduler) park(step int, lanes uint32, state groupState) {
	if lanes == 0 {
		return
	}
	for i := range s.groups {
		if g := &s.groups[i]; g.step == step && g.state == state {
			g.lanes |= lanes
			return
		}
	}
	s.groups = append(s.groups, group{step, lanes, state})
}

// remove takes lanes out of their groups.
func (s *laneScheduler) remove(lanes uint32) {
	for i := range s.groups {
		s.groups[i].lanes &^= lanes
	}
	s.groups = slices.DeleteFunc(s.groups, func(g group) bool { return g.lanes == 0 })
}

// pick takes the ready lanes that are furthest behind. They may run until they reach the next that are ready, at until.
func (s *laneScheduler) pick() (step int, lanes uint32, until int) {
	step, until = math.MaxInt, math.MaxInt
	if len(s.groups) == 1 && s.groups[0].state == ready {
		step, lanes, s.groups = s.groups[0].step, s.groups[0].lanes, s.groups[:0]
		return step, lanes, until
	}
	for _, g := range s.groups {
		if g.state == ready {
			step = min(step, g.step)
		}
	}
	kept := s.groups[:0]
	for _, g := range s.groups {
		if g.state == ready && g.step == step {
			lanes |= g.lanes
			continue
		}
		if g.state == ready {
			until = min(until, g.step)
		}
		kept = append(kept, g)
	}
	s.groups = kept
	return step, lanes, until
}

// wake makes the lanes in a state ready.
func (s *laneScheduler) wake(state groupState) {
	for i := range s.groups {
		if g := &s.groups[i]; g.state == state {
			g.state = ready
		}
	}
}

// in returns the lanes in a state.
func (s *laneScheduler) in(state groupState) (lanes uint32) {
	for _, g := range s.groups {
		if g.state == state {
			lanes |= g.lanes
		}
	}
	return lanes
}

// cohorts are the sets of lanes that have taken the same way since they last synchronised. The emulator runs lanes
// together again as early as it can, but hardware need not, so __activemask names only a cohort.
type cohorts []uint32

func (c *cohorts) split(lanes uint32) {
	for i, cohort := range *c {
		if part := cohort & lanes; part != 0 && part != cohort {
			*c = append(*c, cohort&^part)
			(*c)[i] = part
		}
	}
}

func (c *cohorts) join(lanes uint32) {
	if len(*c) < 2 {
		return
	}
	for i := range *c {
		(*c)[i] &^= lanes
	}
	*c = append(slices.DeleteFunc(*c, func(cohort uint32) bool { return cohort == 0 }), lanes)
}
