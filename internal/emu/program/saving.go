package program

import (
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/emu/race"
)

// savedUpdates is not 0 if a load only lets its thread skip atomics, on the same address, that would change nothing:
//
//	if (*top < mine) atomicMax(top, mine);
//
// A stale value then costs an atomic, and the result is the same. It is not if the value decides anything else,
// or if the place is updated in another way than those returned.
func (f *dataflow) savedUpdates(load *Step, atomics []*Step) (saved race.Updates) {
	if len(atomics) == 0 {
		return 0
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
	uses := f.dependents([]*Step{load}, standsIn)
	floats := slices.ContainsFunc(slices.Collect(maps.Keys(uses)), comparesFloats)
	for s := range uses {
		if s == load || s.Op == Arith {
			continue
		}
		if !isConditional(s) {
			return 0
		}
		for _, step := range f.decidedBy(s, outcome) {
			// Compilers move the next look up to just after the atomic. It is judged by itself.
			if step.Op == Load && f.operandOf(step) == f.operandOf(load) {
				continue
			}
			if !slices.Contains(atomics, step) {
				return 0
			}
			updates := f.harmlessUpdates(look{load, s, step}, floats, atomics)
			if updates == 0 {
				return 0
			}
			saved |= updates
		}
	}
	return saved
}

// dependents returns the steps, and those that read what they or arithmetic on it wrote, but not through stop.
func (f *dataflow) dependents(steps []*Step, stop func(Reg) bool) map[*Step]bool {
	return f.follow(steps, func(reader *Step, r Reg) bool { return stop(r) && f.readsLast(reader, r) })
}

func (f *dataflow) follow(steps []*Step, stop func(reader *Step, r Reg) bool) map[*Step]bool {
	found := map[*Step]bool{}
	var follow func(s *Step)
	follow = func(s *Step) {
		found[s] = true
		s.EachDest(func(r *Reg) {
			for _, reader := range f.readers[*r] {
				switch {
				case found[reader] || stop(reader, *r):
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

// harmlessUpdates returns the updates after which an atomic that was needless still is, or 0 if the look cannot know
// that it is needless.
func (f *dataflow) harmlessUpdates(l look, floats bool, atomics []*Step) race.Updates {
	form := formOf(l.atomic)
	name, _, _ := strings.Cut(form, ".")
	// A float's maximum takes a signed atomic, and for negative values the opposite, unsigned one.
	forNegatives := floats && slices.ContainsFunc(atomics, func(s *Step) bool {
		return form == "min.u32" && formOf(s) == "max.s32" || form == "max.u32" && formOf(s) == "min.s32"
	})
	switch {
	case name == "cas":
		return f.bitOf(update{form: "cas"}) | f.bitOf(update{form: "exch"})
	case !slices.Contains([]string{"min", "max", "and", "or", "exch"}, name):
		return 0
	case name != "exch" && (forNegatives || f.skipsOnlyNeedless(l, floats)):
		return f.bitOf(update{form: form})
	case f.fixedByArguments()[l.atomic.Sources[1].Lo]:
		// To repeat the very same atomic changes nothing, whatever the condition is.
		return f.bitOf(f.exactUpdate(l.atomic))
	}
	return 0
}

// update is a way to change memory: by any operand, or by one if exact.
type update struct {
	form    string
	exact   bool
	operand Value
}

func formOf(atomic *Step) string {
	switch atomic.Variant {
	case CompareAndSwap:
		return "cas"
	case Exchange:
		return "exch"
	}
	return atomic.Arith.Form
}

func (f *dataflow) exactUpdate(atomic *Step) update {
	return update{formOf(atomic), true, f.original(atomic.Sources[1])}
}

// updatesOf returns the ways that describe an atomic.
func (f *dataflow) updatesOf(atomic *Step) race.Updates {
	updates := f.bitOf(update{form: formOf(atomic)})
	if f.fixedByArguments()[atomic.Sources[1].Lo] {
		updates |= f.bitOf(f.exactUpdate(atomic))
	}
	return updates
}

// bitOf gives the ways a bit each, until they have to share.
func (f *dataflow) bitOf(u update) race.Updates {
	if f.updates[u] == 0 {
		f.updates[u] = 1 << (len(f.updates) % 64)
	}
	return f.updates[u]
}
