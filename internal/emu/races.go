package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// raceChecker tells package race of a warp's accesses, and turns the conflicts into findings.
type raceChecker struct{ warp *warp }

// watches reports whether accesses to a region go to its shadow. It ends the attempt if a screen stands in for that.
func (c raceChecker) watches(r *memory.Region) bool {
	if r.Screen != nil {
		panic(halt{c.warp.block.unscreen(r)})
	}
	return r.CanRace() && c.warp.attempt.checksRaces
}

func (at *span) forRaces(size int) race.Span {
	return race.Span{Lane: at.lane, Lanes: at.lanes, At: at.at, Size: size, Broadcast: at.stride == 0}
}

// read notes that each lane of a span reads size bytes.
func (c raceChecker) read(site *race.Site, at *span, size int) {
	if onRead := c.warp.attempt.launch.space.OnRead; onRead != nil && at.region.Space == ptx.Global {
		onRead(site, at.region.Address+uint64(at.offset), at.bytes(size))
	}
	if conflicts := c.warp.order.Read(&at.page.Shadow, site, at.forRaces(size)); len(conflicts) != 0 {
		c.report(conflicts, at)
	}
}

// write comes before the data is stored, which is nil if it is not yet known.
func (c raceChecker) write(a *program.Access, at *span, data []byte) {
	var change race.Change
	change.Data, change.Before = data, at.page.Data
	if c.warp.attempt.followsUndefined {
		change.Undefined = at.page.Undefined
	}
	if conflicts := c.warp.order.Write(&at.page.Shadow, a.Site, at.forRaces(a.Size), &change); len(conflicts) != 0 {
		c.report(conflicts, at)
	}
}

// load is read, with the ordering that a strong load brings about.
func (c raceChecker) load(s *program.Step, at *span) {
	w, a := c.warp, s.Access
	if w.worker.launch.survey.suspects(a.Site) {
		c.loadSuspect(s, at)
		return
	}
	c.read(a.Site, at, a.Size)
	switch {
	case !a.Strong:
	case at.stride == 0:
		w.order.Subscribe(&at.page.Shadow, a.Site, at.mask(), at.at)
	default:
		for i := range at.lanes {
			w.order.Subscribe(&at.page.Shadow, a.Site, 1<<(at.lane+i), at.at+i*a.Size)
		}
	}
}

// loadSuspect leaves out the reads that are under survey, and taints their values if the survey traces them.
func (c raceChecker) loadSuspect(s *program.Step, at *span) {
	w, a := c.warp, s.Access
	survey := &w.worker.launch.survey
	for i := range at.lanes {
		one := at.nth(i)
		origin := survey.originOf(a.Site, w.order.Stamp(a.Site, one.lane), one.region.Address+uint64(one.offset))
		if origin == nil {
			c.read(a.Site, &one, a.Size)
		} else if survey.tracing {
			s.EachDest(func(r *program.Reg) { w.taints.smear(*r, taint{lanes: one.mask(), origin: origin}) })
		}
	}
}

// store is write, with the ordering that a strong or volatile store brings about.
func (c raceChecker) store(a *program.Access, at *span, data []byte) {
	c.write(a, at, data)
	if a.Strong || a.Volatile {
		c.warp.order.Publish(&at.page.Shadow, a.Site, at.forRaces(a.Size))
	}
}

func (c raceChecker) report(conflicts []race.Conflict, at *span) {
	w := c.warp
	// The user can mend neither what cooperative groups do in their scratch space, nor Triton's repeated stores to its,
	// nor the fences that Triton leaves out before a bulk copy overwrites what was there.
	if len(conflicts) == 0 || at.region == w.block.shared[program.ReservedShared] {
		return
	}
	repeats := at.region.Space == ptx.Shared && w.program.IsTriton
	for _, conflict := range conflicts {
		if conflict.Distance > race.SameBlock && !w.worker.launch.followsStaged && w.attempt.detector.Site(conflict.Earlier).Staged {
			w.worker.restart(errStaged)
		}
		// Which accesses a shadow keeps can depend on the order of the clusters.
		if conflict.Distance == race.SameDevice || at.region.Space == ptx.Global && w.program.Communicates {
			w.worker.requireSerial()
		}
		offset := at.offset + int64(conflict.At-at.at)
		overwrites := conflict.Kind.LacksFence() && w.attempt.detector.Site(conflict.Current).Writes
		switch {
		case repeats && (conflict.Kind == race.SameValue || overwrites):
		case conflict.Kind.LacksFence() || !w.worker.defers(conflict, at.region.Address+uint64(offset)):
			c.record(conflict, at.region, offset)
		}
	}
}

var conflictKinds = [...]result.Kind{
	race.Unordered: result.Race, race.Lockstep: result.WarpLockstep, race.StaleRead: result.Race,
	race.SameValue: result.SameValueRace, race.SavedAtomic: result.Race, race.EarlyFlag: result.Race,
	race.UnfencedWrite: result.ProxyFence, race.UnfencedMap: result.ProxyFence, race.UnfencedRead: result.ProxyFence,
}

func (c raceChecker) record(conflict race.Conflict, r *memory.Region, offset int64) {
	a, log := c.warp.attempt, c.warp.log
	mine, theirs := a.detector.Site(conflict.Current), a.detector.Site(conflict.Earlier)
	// A read may be told that a first write kept the value only if the page had been read, perhaps by another cluster.
	if r.Space == ptx.Global && (!mine.Writes || !theirs.Writes) {
		c.warp.worker.requireSerial()
	}
	current, earlier := mine.At, theirs.At
	key := pairKey(conflictKinds[conflict.Kind], conflict.Kind.IsHarmless(), current, earlier)
	if !log.isNew(key, conflict.Distance) {
		return
	}
	f := c.describe(conflict, r.Describe(offset))
	// Which of the two lines comes first can change with the size, and either may be the one that is tolerated.
	symmetric := conflict.Kind != race.StaleRead && !conflict.Kind.LacksFence()
	if symmetric && !f.Warning && !log.tolerates(f.Kind, current) && log.tolerates(f.Kind, earlier) {
		conflict.Current, conflict.Earlier = conflict.Earlier, conflict.Current
		f = c.describe(conflict, r.Describe(offset))
	}
	// No barrier mends a race that other blocks are part of too, so they must have their turn.
	mayWiden := r.Space == ptx.Global && conflict.Distance < race.SameDevice && symmetric
	log.record(entry{key: key, finding: &f, width: conflict.Distance, mayWiden: mayWiden})
}

// distances has what to call the other thread of a race, and what would order the two.
var distances = [...]struct{ other, remedy, call string }{
	race.SameThread:  {other: "the same thread"},
	race.SameWarp:    {"another lane of the warp", "__syncwarp", "__syncwarp()"},
	race.SameBlock:   {"another warp", "barrier", "__syncthreads()"},
	race.SameCluster: {"another block of the cluster", "cluster barrier", "cluster.sync()"},
	race.SameDevice:  {other: "another block", remedy: "fence and atomic"},
}

func (c raceChecker) describe(conflict race.Conflict, place string) result.Finding {
	a := c.warp.attempt
	mine, theirs := a.detector.Site(conflict.Current), a.detector.Site(conflict.Earlier)
	if mine.Queue != race.Synchronous || theirs.Queue != race.Synchronous {
		return c.describeHazard(conflict, place)
	}
	distance := distances[conflict.Distance]
	if conflict.Distance <= race.SameBlock && a.launch.program.IsTriton {
		distance.remedy, distance.call = "barrier", "tl.debug_barrier()"
	}
	why, advice := "with no "+distance.remedy+" between", "put "+distance.call+" between the two"
	switch {
	case conflict.Kind == race.StaleRead:
		why, advice = "through the read-only cache, which need not see what this launch wrote", "drop __ldg or const __restrict__"
	case conflict.Kind == race.SameValue:
		why, advice = why+"; the value stays the same", "that is harmless on today's GPUs; to be safe, let one thread write it"
	case conflict.Kind == race.SavedAtomic:
		advice = "the read only saves the atomic, so it is harmless, but it should be volatile"
	case conflict.Kind == race.EarlyFlag:
		why += "; Triton leaves the atomic to one thread, which does not wait"
	case conflict.Kind == race.Lockstep:
		advice += ", since volatile does not keep a warp in step"
	case mine.Strong && theirs.Strong && conflict.Distance > min(mine.Scope, theirs.Scope).Reach():
		why, advice = "outside the scope of the atomic", "use a scope that has both threads, as atomicAdd does in place of atomicAdd_block"
	case conflict.Distance == race.SameDevice:
		advice = "blocks run in any order; give each its own elements, use atomics, or split the work into two launches"
	case mine.Writes && theirs.Writes && mine.At == theirs.At:
		advice = "give each thread a place of its own, let one thread write, or use an atomic"
	}
	return advised(result.Finding{
		Kind: conflictKinds[conflict.Kind], Warning: conflict.Kind.IsHarmless(), File: mine.At.File, Line: mine.At.Line,
		Message: fmt.Sprintf("%s %s, which %s %s at %v, %s", mine.Verb(), place, distance.other, theirs.Verb(), theirs.At, why),
		Details: []string{a.describeAccess(conflict.Current), a.describeAccess(conflict.Earlier)},
	}, "%s", advice)
}

func (a *attempt) describeAccess(access race.Stamp) string {
	site := a.detector.Site(access)
	return fmt.Sprintf("%s %s it at %v%s", a.describeThread(access), site.Verb(), site.At, calledFrom(site.Caller))
}

func (a *attempt) describeThread(access race.Stamp) string {
	if access.IsAsync() && a.detector.Site(access).Queue == race.Signalled {
		return fmt.Sprintf("a bulk copy of block %v", a.launch.grid.blockIndex(a.detector.Block(access)))
	}
	return a.launch.grid.describeThread(a.detector.Block(access), access.Thread())
}
