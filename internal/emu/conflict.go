package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/ptx"
)

// conflict looks into two accesses to one cell by different threads, of which one writes.
func (t *touch) conflict(other stamp, cell int, sameValue bool) {
	w, apart := t.warp, t.distance(other)
	if apart == elsewhere {
		w.needOthers()
	}
	mine, theirs := &w.program.Sites[t.access.Site], &w.program.Sites[other.site()]
	if t.synchronise(mine, theirs, apart, cell) || w.follows(other, t.lane()) || t.sawFlag(theirs, cell) {
		return
	}
	w.requireSurvey(t.access.Site)
	w.requireSurvey(other.site())
	kind := result.Race
	sameValue = sameValue && (!mine.Reads || !mine.Writes)
	switch {
	case sameValue && t.region == w.block.shared[program.ReservedShared]:
		// Cooperative groups do this in their own scratch space, and the user cannot mend it.
		return
	case sameValue:
		kind = result.SameValueRace
	case apart == sameWarp && mine.Volatile && theirs.Volatile:
		kind = result.WarpLockstep
	}
	if w.isNew(findingKey{kind, mine.Position, theirs.Position}) {
		w.record(t.describe(kind, other, apart, cell))
	}
}

// synchronise reports whether two accesses are meant to meet without an order, as atomics and flags are.
func (t *touch) synchronise(a, b *program.Site, apart distance, cell int) bool {
	for _, site := range [...]*program.Site{a, b} {
		if signals := site.Strong || site.Volatile && site.Writes; !signals || !covers(site.Scope, apart) {
			return false
		}
	}
	if !a.Volatile || !b.Volatile {
		return true
	}
	if a.Writes && b.Writes {
		reads := t.page.reads.latest
		return len(reads) != 0 && reads[cell] != 0 && t.warp.program.Sites[reads[cell].site()].Spins
	}
	// In shared memory a volatile read that merely steers a branch is far more often part of a reduction than a flag.
	return a.Spins || b.Spins || t.region.space == ptx.Global && apart != sameWarp
}

// sawFlag reports whether a write to a flag is ordered before this access by a wait for it, as when the waiter resets it.
func (t *touch) sawFlag(write *program.Site, cell int) bool {
	reads := t.page.reads.latest
	if !write.Writes || !write.Strong && !write.Volatile || len(reads) == 0 || reads[cell] == 0 {
		return false
	}
	return t.warp.program.Sites[reads[cell].site()].Spins && t.warp.follows(reads[cell], t.lane())
}

func covers(scope program.Scope, apart distance) bool {
	return apart <= [...]distance{sameBlock, sameCluster, elsewhere}[scope]
}

func verb(site *program.Site) string {
	switch {
	case site.Reads && site.Writes:
		return "updates"
	case site.Writes:
		return "writes"
	}
	return "reads"
}

func (t *touch) describe(kind result.Kind, other stamp, apart distance, cell int) result.Finding {
	w := t.warp
	mine, theirs := &w.program.Sites[t.access.Site], &w.program.Sites[other.site()]
	place := t.region.describe(t.offset - int64(t.at) + int64(cell<<t.page.shift))
	who := [...]string{"another lane of the warp", "another warp", "another block of the cluster", "another block"}[apart]
	remedy := [...]string{"with no __syncwarp between", "with no barrier between", "with no cluster barrier between", "with no fence and atomic between"}[apart]
	switch {
	case kind == result.SameValueRace:
		remedy += "; the value stays the same"
	case kind == result.WarpLockstep:
		remedy += ": volatile does not keep a warp in step"
	case mine.Strong && theirs.Strong:
		remedy = "outside the scope of the atomic"
	}
	return result.Finding{
		Kind: kind, Warning: kind == result.SameValueRace, File: mine.File, Line: mine.Line,
		Message: fmt.Sprintf("%s %s, which %s %s at %s, %s", verb(mine), place, who, verb(theirs), describePosition(theirs.Position), remedy),
		Details: []string{
			fmt.Sprintf("%s %s it at %s", w.describeLane(t.lane()), verb(mine), describePosition(mine.Position)),
			fmt.Sprintf("%s %s it at %s", w.describeThread(w.stamps.block(other), other.thread()), verb(theirs), describePosition(theirs.Position)),
		},
	}
}
