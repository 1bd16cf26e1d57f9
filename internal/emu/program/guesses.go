package program

import "slices"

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
	return a.Access.Offset == b.Access.Offset && f.mayEqual(a.Sources[0].Lo, b.Sources[0].Lo, depth)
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
	// After a failure, such a register gets what the swap returned, or a new guess.
	isRenewed := func(r Reg) bool {
		return len(f.writers[r]) > 1 && slices.ContainsFunc(f.writers[r], func(s *Step) bool {
			return outcome[s] || f.isAnotherLook(s, load)
		})
	}
	for use := range f.dependentsUpTo(load, isRenewed) {
		if use == load || isArith(use) || outcome[use] || f.decides(use, swaps...) {
			continue
		}
		if !f.awaitsSuccess(use, load, outcome) {
			return false
		}
	}
	return true
}

// isAnotherLook reports whether a step is, or copies the value of, another load of the same place.
func (f *dataflow) isAnotherLook(s, load *Step) bool {
	looks := []*Step{s}
	if s.Arith == moveOp {
		looks = f.writers[f.original(s.Sources[0]).Lo]
	}
	return slices.ContainsFunc(looks, func(s *Step) bool { return s != load && s.Op == Load && f.maySharePlace(s, load) })
}

// dependentsUpTo is dependents, but for all that read a register at which it stops.
func (f *dataflow) dependentsUpTo(s *Step, stop func(Reg) bool) map[*Step]bool {
	return f.follow([]*Step{s}, func(_ *Step, r Reg) bool { return stop(r) })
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
		if !isConditional(s) {
			continue
		}
		// Either a failure starts again with the load, or it skips the use and tries no other guess.
		retriesAlone := slices.ContainsFunc(f.loops, func(l *flowLoop) bool {
			return f.liesIn(s, l.first, l.end) && !f.liesIn(load, l.first, l.end)
		})
		if !retriesAlone && f.decides(s, load, use) {
			return true
		}
	}
	return false
}
