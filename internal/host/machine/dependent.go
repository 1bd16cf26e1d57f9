package machine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// dependence is how a kernel takes part in programmatic dependent launches.
type dependence struct {
	// waits is true if it can wait for the launch before it, and triggers if it can let the next start before its threads end.
	waits, triggers bool
	// triggersEarly is true if it does that on its way to the wait.
	triggersEarly bool
	// early has the accesses on the way to the wait.
	early map[accessSite]bool
}

// accessSite is a line that accesses memory, and the kernel's line that led there if that is another.
type accessSite struct{ at, caller ptx.Position }

// dependenceOf counts as early what has a wait ahead, and on no path follows one, be it the thread's own or another warp's.
func dependenceOf(module *ptx.Module, entry *ptx.Function) dependence {
	flow := module.FlowOf(entry)
	waits := flow.Select(func(in *ptx.Instruction) bool { return in.Mnemonic == "griddepcontrol.wait" })
	triggers := flow.Select(func(in *ptx.Instruction) bool { return in.Mnemonic == "griddepcontrol.launch_dependents" })
	before, after := flow.Before(waits), flow.After(append(flow.Select(mayAwaitOtherWarp), waits...))
	isEarly := func(in *ptx.Instruction) bool { return before[in] && !after[in] }

	d := dependence{
		waits: len(waits) > 0, triggers: len(triggers) > 0, triggersEarly: slices.ContainsFunc(triggers, isEarly),
		early: map[accessSite]bool{},
	}
	for _, in := range flow.Select(mayAccessGlobal) {
		file, line := module.Position(in)
		site := accessSite{at: ptx.Position{File: file, Line: line}}
		site.caller = in.Caller(site.at)
		soFar, isKnown := d.early[site]
		d.early[site] = (soFar || !isKnown) && isEarly(in)
	}
	return d
}

// mayAwaitOtherWarp reports whether a warp may wait there for one that runs other code. At __syncthreads all run the same.
func mayAwaitOtherWarp(in *ptx.Instruction) bool {
	has := func(part string) bool { return strings.Contains(in.Mnemonic, part) }
	switch in.Opcode() {
	case "bar", "barrier":
		return has(".sync") && len(in.Operands) > 1
	case "mbarrier":
		return has("_wait")
	case "ld":
		return has(".volatile") || has(".acquire")
	}
	return false
}

func mayAccessGlobal(in *ptx.Instruction) bool {
	return !strings.Contains(in.Mnemonic, ".param") &&
		slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool { return o.Kind == ptx.Address })
}

// earlyReads collects what a kernel reads on its way to the wait, since a later access to the same bytes hides that.
type earlyReads struct {
	sites map[accessSite]bool
	mu    sync.Mutex
	seen  map[Access]bool
}

func (e *earlyReads) note(site *race.Site, address uint64, size int) {
	if e.sites[accessSite{site.At, site.Caller}] {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.seen[Access{Address: address, Size: int64(size), At: site.At, strong: site.Strong || site.Volatile}] = true
	}
}

// inOrder lists them by address, with each byte once.
func (e *earlyReads) inOrder() (reads []Access) {
	end := uint64(0)
	for _, read := range slices.SortedFunc(maps.Keys(e.seen), func(a, b Access) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), a.At.Compare(b.At), cmp.Compare(a.Size, b.Size))
	}) {
		if start := max(read.Address, end); read.end() > start {
			end = read.end()
			read.Address, read.Size = start, int64(end-start)
			reads = appendAccess(reads, read)
		}
	}
	return reads
}

// overlap lets a dependent launch start before the launch before it has ended, and before those that this has not waited for.
func (w *work) overlap(last *work) {
	w.overlaps = 1
	if !last.dependence.waits || last.dependence.triggersEarly {
		w.overlaps += last.overlaps
	}
}

// overlapped lists what a dependent launch may meet of the earlier uses in its own stream.
func (w *work) overlapped(earlier []use) (uses []use) {
	for i := len(earlier) - 1; i >= 0 && earlier[i].work.time+w.overlaps >= w.time; i-- {
		switch u := earlier[i]; {
		case u.work.dependence.triggers:
			uses = append(uses, u)
		case u.work.time+1 == w.time:
			// Its threads have ended, but what they wrote need not be visible yet.
			uses = append(uses, u.without(func(a Access) bool { return !a.Writes }))
		}
	}
	return uses
}

func (u use) without(isDropped func(Access) bool) use {
	u.accesses = slices.DeleteFunc(slices.Clone(u.accesses), isDropped)
	return u
}
