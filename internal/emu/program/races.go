package program

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

func isArith(s *Step) bool { return s.Op == Arith }

func isConditional(s *Step) bool { return (s.Op == Branch || s.Op == Exit) && s.Guard != Zero }

// operand is an address as the code spells it.
type operand struct {
	base   Value
	offset int64
}

// operandOf counts constants that were added to the base as offset, where compilers put them for loads but not atomics.
func (f *dataflow) operandOf(s *Step) operand {
	const mostSums = 4
	o := operand{f.original(s.Sources[0]), s.Access.Offset}
	for range mostSums {
		writers := f.writers[o.base.Lo]
		if len(writers) != 1 || !addsIntegers(writers[0]) {
			break
		}
		term, isConstant := f.constantIn(f.original(writers[0].Sources[1]).Lo)
		if !isConstant {
			break
		}
		o = operand{f.original(writers[0].Sources[0]), o.offset + int64(int32(term))}
	}
	return o
}

func addsIntegers(s *Step) bool {
	return isArith(s) && slices.Contains([]string{"add.s32", "add.u32", "add.s64", "add.u64"}, s.Arith.Form)
}

// classifyAccesses works out what the atomics and loads are for. Programs use some loads as relaxed atomics without
// saying so: volatile flags, the first guess of a compare-and-swap, and the look that saves an atomic.
func (f *dataflow) classifyAccesses() {
	f.markFencedFlags()
	deciding := f.newSlice(func(*Step) bool { return true })
	var swaps []*Step
	atomicsAt, spunAt := map[operand][]*Step{}, map[operand]bool{}
	f.eachStep(func(s *Step) {
		switch {
		case s.Op == Branch || s.Op == Exit:
			deciding.add(s)
		case s.Op == Atomic:
			atomicsAt[f.operandOf(s)] = append(atomicsAt[f.operandOf(s)], s)
			s.Access.Observes = s.Dests[0].Lo != Trash && len(f.readers[s.Dests[0].Lo]) > 0
			s.Access.Updates = f.updatesOf(s)
			// Code that ignores the result never learns that its guess was wrong.
			if s.Variant == CompareAndSwap && s.Access.Observes {
				swaps = append(swaps, s)
			}
		case s.Op == Load && s.Access.Spins:
			spunAt[f.operandOf(s)] = true
		}
	})
	f.eachStep(func(s *Step) {
		a := s.Access
		if s.Op != Load || a.Strong || a.Space == ptx.Local {
			return
		}
		a.Spins = a.Spins || spunAt[f.operandOf(s)]
		fed := f.swapsFed(s, swaps)
		saved := f.savedUpdates(s, atomicsAt[f.operandOf(s)])
		switch {
		case len(fed) > 0 && f.onlyGuesses(s, fed) || saved != 0 && a.Volatile:
			a.Strong, a.Acquire, a.Volatile = true, a.Volatile, false
		case saved != 0:
			a.Saves = saved
		case !a.Volatile:
			a.MayBeDead = true
		case deciding.steps[s] && (a.Spins || len(fed) == 0):
			a.Strong, a.Acquire, a.Flag = true, true, !a.Spins && f.stopsEarly(s)
		}
	})
}

// describeRaces fills in Program.Races, and gives each access its site.
func (f *dataflow) describeRaces() {
	kernel, sites := &f.decoder.program.Races, map[race.Site]*race.Site{}
	kernel.Converged = f.decoder.module.IsTriton
	f.eachStep(func(s *Step) {
		for a := s.Access; a != nil; a = a.From {
			key := race.Site{At: s.At, Caller: s.Caller(), Use: a.Use, Order: a.Order}
			if sites[key] == nil {
				site := key
				site.Index = len(kernel.Sites)
				sites[key], kernel.Sites = &site, append(kernel.Sites, &site)
			}
			a.Site = sites[key]
			if a.Strong && s.Op != Mbarrier && a.MayBeGlobal() {
				f.decoder.program.Communicates = true
			}
		}
		kernel.Reach = max(kernel.Reach, f.reachOf(s))
		kernel.Releases = kernel.Releases || s.Op == Fence || s.Op != Mbarrier && s.Access != nil && s.Access.Release
	})
	if len(sites) > race.MaxSites {
		what := fmt.Sprintf("a kernel that accesses memory on more than %d lines", race.MaxSites)
		panic(failure{&device.UnsupportedError{What: what}})
	}
}

// reachOf is race.Kernel.Reach for one step.
func (f *dataflow) reachOf(s *Step) race.Distance {
	switch {
	case s.Op == Fence:
		return s.Order.Scope.Reach()
	case s.Op == Mbarrier || s.Op == ClusterArrive:
		return race.SameCluster
	case s.Access != nil && s.Access.Release:
		return s.Access.Scope.Reach()
	case s.Access != nil && s.Access.Queue == race.MatrixReads:
		return race.SameBlock
	case s.Op == Barrier && s.Sources[1].Lo != Zero:
		return race.SameBlock
	case s.Variant == SyncWarp && f.presets[f.original(s.Sources[0]).Lo] != Source{Bits: simd.AllLanes}:
		return race.SameWarp
	}
	return race.SameThread
}
