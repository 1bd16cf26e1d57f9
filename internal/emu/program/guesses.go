package program

import (
	"maps"
	"slices"
)

// swapsFed returns the compare-and-swaps, on a load's own address, that take its value as their guess.
func (f *dataflow) swapsFed(load *Step, swaps []*Step) (fed []*Step) {
	for _, swap := range swaps {
		if !f.maySharePlace(load, swap) {
			continue
		}
		compared := f.newSlice(isArith)
		eachRegister(swap.Sources[1:2], compared.addRegister)
		if slices.ContainsFunc(load.Dests, func(v Value) bool { return compared.registers[v.Lo] }) {
			fed = append(fed, swap)
		}
	}
	return fed
}

// maySharePlace reports whether the code can spell the addresses of two accesses alike.
func (f *dataflow) maySharePlace(a, b *Step) bool {
	const depth = 6
	first, second := f.operandOf(a), f.operandOf(b)
	return first.offset == second.offset && f.mayEqual(first.base.Lo, second.base.Lo, depth) ||
		a.Access.Offset == b.Access.Offset && f.mayEqual(a.Sources[0].Lo, b.Sources[0].Lo, depth)
}

// mayEqual reports whether two registers can be copies of one value, or results of the same arithmetic on such.
func (f *dataflow) mayEqual(a, b Reg, depth int) bool {
	if a == b || depth == 0 {
		return a == b
	}
	isCopyOf := func(other Reg) func(*Step) bool {
		return func(s *Step) bool { return s.Arith == moveOp && f.mayEqual(s.Sources[0].Lo, other, depth-1) }
	}
	if slices.ContainsFunc(f.writers[a], isCopyOf(b)) || slices.ContainsFunc(f.writers[b], isCopyOf(a)) {
		return true
	}
	if len(f.writers[a]) != 1 || len(f.writers[b]) != 1 {
		return false
	}
	first, second := f.writers[a][0], f.writers[b][0]
	return isArith(first) && isArith(second) && first.Arith.Form == second.Arith.Form &&
		slices.EqualFunc(first.Sources, second.Sources, func(x, y Value) bool { return f.mayEqual(x.Lo, y.Lo, depth-1) })
}

// onlyGuesses reports whether a stale value of a load does no harm, since the swaps that it feeds then fail.
// It does harm if it is used whether they fail or not.
func (f *dataflow) onlyGuesses(load *Step, swaps []*Step) bool {
	outcome := f.dependents(swaps, func(Reg) bool { return false })
	// What comes before the first swap may read the register of its result, but finds the guess there.
	maps.DeleteFunc(outcome, func(s *Step, _ bool) bool { return !isArith(s) && f.home[s].index < f.home[swaps[0]].index })
	// After a failure, such a register gets what the swap returned, or a new guess.
	isRenewed := func(reader *Step, r Reg) bool {
		return len(f.writers[r]) > 1 && slices.ContainsFunc(f.writers[r], func(s *Step) bool {
			follows := f.home[reader].index >= f.home[s].index || f.repeatWithout(load, reader, s)
			return follows && (outcome[s] || f.isAnotherLook(s, load))
		})
	}
	for use := range f.follow([]*Step{load}, isRenewed) {
		switch {
		case slices.Contains(swaps, use) && f.repeatWithout(load, use):
			// It would be tried again with what was made of the stale value.
			return false
		case use == load || isArith(use) || outcome[use] || f.decides(use, swaps...):
		case !f.awaitsSuccess(use, load, outcome):
			return false
		}
	}
	return true
}

// repeatWithout reports whether a loop holds all the steps, but not the load.
func (f *dataflow) repeatWithout(load *Step, steps ...*Step) bool {
	return slices.ContainsFunc(f.loops, func(l *flowLoop) bool {
		isOutside := func(s *Step) bool { return !f.liesIn(s, l.first, l.end) }
		return isOutside(load) && !slices.ContainsFunc(steps, isOutside)
	})
}

// isAnotherLook reports whether a step is, or copies the value of, another load of the same place.
func (f *dataflow) isAnotherLook(s, load *Step) bool {
	looks := []*Step{s}
	if s.Arith == moveOp {
		looks = f.writers[f.original(s.Sources[0]).Lo]
	}
	return slices.ContainsFunc(looks, func(s *Step) bool { return s != load && s.Op == Load && f.maySharePlace(s, load) })
}

// decides reports whether a step is a branch on which it depends whether one of the others runs.
func (f *dataflow) decides(branch *Step, others ...*Step) bool {
	if !isConditional(branch) {
		return false
	}
	first, end := f.stretchAfter(branch)
	// A stretch may also hold blocks to which only other branches lead.
	reached := map[*block]bool{}
	var visit func(*block)
	visit = func(from *block) {
		for _, to := range from.successors() {
			if to.index >= first && to.index < end && !reached[to] {
				reached[to] = true
				visit(to)
			}
		}
	}
	visit(f.home[branch])
	return slices.ContainsFunc(others, func(s *Step) bool { return reached[f.home[s]] })
}

// awaitsSuccess reports whether a use of a guess counts only if a swap confirms that very guess.
func (f *dataflow) awaitsSuccess(use, load *Step, outcome map[*Step]bool) bool {
	for s := range outcome {
		// Either a failure starts again with the load, or it skips the use and tries no other guess.
		if !f.repeatWithout(load, s) && f.decides(s, load, use) {
			return true
		}
	}
	return false
}
