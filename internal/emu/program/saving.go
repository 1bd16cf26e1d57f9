package program

import (
	"slices"
	"strings"
)

// onlySaves reports whether a load only lets its thread skip atomics, on the same address, that would change nothing:
//
//	if (*top < mine) atomicMax(top, mine);
//
// A stale value then costs an atomic, and the result is the same. It is not if the value decides anything else.
func (f *dataflow) onlySaves(load *Step, atomics []*Step) bool {
	if len(atomics) == 0 {
		return false
	}
	outcome := f.dependents(atomics, func(Reg) bool { return false })
	// Where the value only stands in for what the atomic would have returned, it may be used as that is.
	standsIn := func(r Reg) bool {
		return slices.ContainsFunc(f.writers[r], func(s *Step) bool {
			if s.Arith == moveOp && outcome[s] {
				return slices.ContainsFunc(f.writers[f.original(s.Sources[0]).Lo], func(w *Step) bool { return w.Op == Atomic })
			}
			return slices.Contains(atomics, s)
		})
	}
	saves := false
	for s := range f.dependents([]*Step{load}, standsIn) {
		if s == load || s.Op == Arith {
			continue
		}
		if s.Op != Branch && s.Op != Exit {
			return false
		}
		for _, step := range f.decidedBy(s, outcome) {
			// Compilers move the next look up to just after the atomic. It is judged by itself.
			if step.Op == Load && f.operandOf(step) == f.operandOf(load) {
				continue
			}
			if !slices.Contains(atomics, step) || !f.isNeedless(step, s.Guard) {
				return false
			}
			saves = true
		}
	}
	return saves
}

// dependents returns the steps, and those that read what they or arithmetic on it wrote, but not through stop.
func (f *dataflow) dependents(steps []*Step, stop func(Reg) bool) map[*Step]bool {
	found := map[*Step]bool{}
	var follow func(s *Step)
	follow = func(s *Step) {
		found[s] = true
		s.EachDest(func(r *Reg) {
			for _, reader := range f.readers[*r] {
				switch {
				case found[reader] || stop(*r) && f.readsLast(reader, *r):
				case reader.Op == Arith:
					follow(reader)
				default:
					found[reader] = true
				}
			}
		})
	}
	for _, s := range steps {
		follow(s)
	}
	return found
}

// readsLast reports whether a step comes no earlier than the block of a register's last writer.
func (f *dataflow) readsLast(reader *Step, r Reg) bool {
	return f.home[reader].index >= f.home[f.writers[r][len(f.writers[r])-1]].index
}

// decidedBy lists the steps that a branch lets matter or not: those with effects, and those whose results outlast
// its stretch. It leaves out what the atomics' outcome decides in turn.
func (f *dataflow) decidedBy(branch *Step, outcome map[*Step]bool) (steps []*Step) {
	first, end := f.stretchAfter(branch)
	outlasts := func(r Reg) bool {
		isOutside := func(s *Step) bool { return f.home[s].index < first || f.home[s].index >= end }
		fromOutcome := slices.ContainsFunc(f.writers[r], func(s *Step) bool { return outcome[s] })
		return !fromOutcome && slices.ContainsFunc(f.readers[r], isOutside)
	}
	for index := first; index < end; index++ {
		b := f.blocks[index]
		for i := range b.steps {
			s := &b.steps[i]
			matters := s.HasEffects() && s.Op != Exit || s.Op == Store
			s.EachDest(func(r *Reg) { matters = matters || outlasts(*r) })
			if matters {
				steps = append(steps, s)
			}
		}
		if last := b.last(); outcome[last] && (last.Op == Branch || last.Op == Exit) {
			_, decided := f.stretchAfter(last)
			index = decided - 1
		}
	}
	return steps
}

// stretchAfter is controlled, for an exit too.
func (f *dataflow) stretchAfter(branch *Step) (first, end int) {
	home := f.home[branch]
	if branch.Op == Exit {
		return home.index + 1, len(f.blocks)
	}
	return f.controlled(home)
}

// isNeedless reports whether a condition can know that an atomic would change nothing: the atomic changes nothing
// when it is repeated, and its operand is the same in every thread, or is part of the condition.
func (f *dataflow) isNeedless(atomic *Step, condition Reg) bool {
	if atomic.Variant == CompareAndSwap {
		return true
	}
	fixed, value := f.fixedByArguments(), atomic.Sources[1].Lo
	if atomic.Variant == Exchange {
		return fixed[value]
	}
	if name, _, _ := strings.Cut(atomic.Arith.Form, "."); !slices.Contains([]string{"min", "max", "and", "or"}, name) {
		return false
	}
	given, tested := f.newSlice(isArith), f.newSlice(isArith)
	given.addRegister(&value)
	tested.addRegister(&condition)
	for r := range given.registers {
		if tested.registers[r] && !fixed[r] {
			return true
		}
	}
	return fixed[value]
}
