package program

import "slices"

// describeLoops works out, for each loop, what must repeat for it to be endless.
func (f *dataflow) describeLoops() {
	for _, loop := range f.loops {
		deciding := f.newSlice(func(s *Step) bool { return f.liesIn(s, loop.first, loop.end) })
		f.addExits(loop, deciding)
		f.addControl(loop, deciding)
		f.findPolls(loop, deciding)
		if loop.ReadsMemory {
			// Its own stores may be what ends it.
			f.addWrites(loop, deciding)
			f.addControl(loop, deciding)
		}
		for s := range deciding.steps {
			loop.CrossLane = loop.CrossLane || s.Op == Collective || s.Op == ActiveMask
			loop.Opaque = loop.Opaque || s.Op == Clock || s.Op == Barrier
			s.EachDest(func(r *Reg) { loop.Deciding = append(loop.Deciding, *r) })
		}
		loop.Deciding = slices.DeleteFunc(loop.Deciding, func(r Reg) bool { return !deciding.registers[r] })
		slices.Sort(loop.Deciding)
		loop.Deciding = slices.Compact(loop.Deciding)
	}
}

func (f *dataflow) findPolls(loop *flowLoop, deciding *slice) {
	for _, b := range f.blocks[loop.first:loop.end] {
		for i := range b.steps {
			s := &b.steps[i]
			if !deciding.steps[s] || s.Access == nil {
				continue
			}
			a := s.Access
			loop.ReadsMemory = true
			a.Spins = a.Spins || a.Strong || a.Volatile && !f.movesOn(loop, s, deciding)
			if (a.Strong || a.Volatile) && !loop.Polls {
				loop.Polls, loop.At = true, s.At
			}
		}
	}
}

func (f *dataflow) addExits(loop *flowLoop, deciding *slice) {
	for _, b := range f.blocks[loop.first:loop.end] {
		if ends(b.last().Op) || slices.ContainsFunc(b.successors(), func(s *block) bool { return s.index >= loop.end || s.index < loop.first }) {
			deciding.add(b.last())
		}
	}
}

func (f *dataflow) addWrites(loop *flowLoop, deciding *slice) {
	for _, b := range f.blocks[loop.first:loop.end] {
		for i := range b.steps {
			if s := &b.steps[i]; s.Access != nil && s.Access.Writes {
				deciding.add(s)
			}
		}
	}
}

// addControl adds the branches that decide whether a deciding step runs.
func (f *dataflow) addControl(loop *flowLoop, deciding *slice) {
	for size := -1; size != len(deciding.steps); {
		size = len(deciding.steps)
		holds := make([]bool, loop.end-loop.first)
		for s := range deciding.steps {
			holds[f.home[s].index-loop.first] = true
		}
		for _, b := range f.blocks[loop.first:loop.end] {
			if b.taken == nil || b.next == nil || deciding.steps[b.last()] {
				continue
			}
			first, end := f.controlled(b)
			if slices.Contains(holds[max(first, loop.first)-loop.first:min(end, loop.end)-loop.first], true) {
				deciding.add(b.last())
			}
		}
	}
}
