package program

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/ptx"
)

// markFencedFlags marks the volatile stores that announce what a fence released: the first store after it,
// and any later one of a fixed value.
func (f *dataflow) markFencedFlags() {
	fenced, justFenced := false, false
	f.eachStep(func(s *Step) {
		switch {
		case s.Op == Fence:
			fenced, justFenced = true, true
		case s.Op == Store && s.Access.Space != ptx.Local && s.Access.Space != ptx.Shared:
			s.Access.Flag = s.Access.Volatile && (justFenced || fenced && f.storesFixed(s))
			justFenced = false
		}
	})
}

func (f *dataflow) storesFixed(store *Step) bool {
	fixed := f.fixedByArguments()
	return !slices.ContainsFunc(store.Sources[1:], func(v Value) bool { return !fixed[v.Lo] })
}

// stopsEarly reports whether a load lets its thread skip work that could end in raising that same flag:
//
//	if (*found) return;
//	if (matches(mine)) *found = 1;
func (f *dataflow) stopsEarly(load *Step) bool {
	var raises []*Step
	f.eachStep(func(s *Step) {
		if s.Op == Store && s.Access.Volatile && f.storesFixed(s) && f.maySharePlace(load, s) {
			raises = append(raises, s)
		}
	})
	for s := range f.dependents([]*Step{load}, func(Reg) bool { return false }) {
		if f.decides(s, raises...) {
			return true
		}
	}
	return false
}

// movesOn reports whether a loop, rather than wait for a load to change, counts up to its value
// or reads another place each time.
func (f *dataflow) movesOn(loop *flowLoop, load *Step, deciding *slice) bool {
	if f.isCounted(loop, load.Sources[:1]) {
		return true
	}
	bounds := false
	for s := range f.dependents([]*Step{load}, func(Reg) bool { return false }) {
		if !deciding.steps[s] || !isComparison(s) {
			continue
		}
		if !f.isCounted(loop, s.Sources[:2]) {
			return false
		}
		bounds = true
	}
	return bounds
}

func isComparison(s *Step) bool { return isArith(s) && strings.HasPrefix(s.Arith.Form, "setp.") }

// isCounted reports whether any of the values is computed from a counter of the loop.
func (f *dataflow) isCounted(loop *flowLoop, values []Value) bool {
	sources := f.newSlice(func(s *Step) bool { return isArith(s) && f.liesIn(s, loop.first, loop.end) })
	eachRegister(values, sources.addRegister)
	for r := range sources.registers {
		if f.isCounter(loop, r) {
			return true
		}
	}
	return false
}

// isCounter reports whether a register is set before a loop, and stepped by every iteration whatever memory holds.
func (f *dataflow) isCounter(loop *flowLoop, r Reg) bool {
	isInside := func(s *Step) bool { return f.liesIn(s, loop.first, loop.end) }
	if !slices.ContainsFunc(f.writers[r], func(s *Step) bool { return !isInside(s) }) {
		return false
	}
	update := f.newSlice(isInside)
	update.addRegister(&r)
	for s := range update.steps {
		if !isArith(s) || s.Guard != Zero || f.mayBeSkipped(loop, s) {
			return false
		}
	}
	return slices.ContainsFunc(f.readers[r], func(s *Step) bool { return update.steps[s] })
}

// mayBeSkipped reports whether a loop can go round without a step of it.
func (f *dataflow) mayBeSkipped(loop *flowLoop, s *Step) bool {
	home := f.home[s].index
	passes := func(to *block) bool { return to.index == loop.first || to.index > home && to.index < loop.end }
	return slices.ContainsFunc(f.blocks[loop.first:home], func(b *block) bool {
		return slices.ContainsFunc(b.successors(), passes)
	})
}
