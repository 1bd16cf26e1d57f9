package program

import "slices"

// coverConditions numbers the conditional branches and, if asked, adds a step that observes each integer comparison
// which a branch does not show. It is the last use of the dataflow, whose steps it moves.
func (f *dataflow) coverConditions(observe bool) {
	p := f.decoder.program
	fixed := f.fixedByArguments()
	number := func(s *Step, ofArguments bool) int32 {
		p.Conditions = append(p.Conditions, Condition{s.At, ofArguments})
		return int32(len(p.Conditions) - 1)
	}
	for _, b := range f.blocks {
		steps := make([]Step, 0, len(b.steps))
		for _, s := range b.steps {
			if s.Op == Branch && s.Guard != Zero {
				s.Condition = number(&s, false)
			}
			steps = append(steps, s)
			if !observe || !comparesIntegers(&s) {
				continue
			}
			ofArguments := !slices.ContainsFunc(s.Sources[:2], func(v Value) bool { return !fixed[v.Lo] || !fixed[v.Hi] })
			if ofArguments || slices.ContainsFunc(f.readers[s.Dests[0].Lo], func(r *Step) bool { return r.Op != Branch }) {
				steps = append(steps, Step{
					Op: Observe, Guard: s.Guard, Negated: s.Negated, Condition: number(&s, ofArguments), Arith: s.Arith, At: s.At,
					Sources: []Value{{Lo: s.Dests[0].Lo}, s.Sources[0], s.Sources[1]}, Instruction: s.Instruction,
				})
			}
		}
		b.steps = steps
	}
}

func comparesIntegers(s *Step) bool {
	return isComparison(s) && !comparesFloats(s) && s.Dests[0].Lo != Trash
}

// fixedByArguments finds the registers that have one value throughout a launch.
func (f *dataflow) fixedByArguments() map[Reg]bool {
	if f.fixed != nil {
		return f.fixed
	}
	fixed := map[Reg]bool{Zero: true}
	f.fixed = fixed
	for r, source := range f.presets {
		fixed[r] = source.Special == "" || SpecialLevel(source.Special) == PerLaunch
	}
	f.eachStep(func(s *Step) {
		all := s.Op == Arith
		s.EachSource(func(r *Reg) { all = all && fixed[*r] })
		s.EachDest(func(r *Reg) { fixed[*r] = all && len(f.writers[*r]) == 1 })
	})
	return fixed
}
