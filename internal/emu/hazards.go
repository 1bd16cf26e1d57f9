package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/race"
)

// readTile checks and records that a wgmma of the warp reads pieces of a shared variable, by their offsets.
// All four warps of the warpgroup must have come to it.
func (c raceChecker) readTile(site *race.Site, r *memory.Region, pieces []uint32) {
	if !c.watches(r) {
		return
	}
	w, page := c.warp, r.Whole()
	agent := &w.worker.transfer.reader
	agent.Start(w.order, site, 0, 0)
	c.report(agent.ReadPieces(&page.Shadow, pieces), &span{region: r, page: page})
}

// agents has what to call the operations of each queue, and how to wait for one.
var agents = [...]struct{ name, wait string }{
	race.Copies:      {"a cp.async", "cp.async.wait_group"},
	race.BulkReads:   {"a bulk copy", "cp.async.bulk.wait_group.read"},
	race.BulkWrites:  {"a bulk copy", "cp.async.bulk.wait_group, without .read,"},
	race.MapReads:    {"a bulk copy", "mbarrier wait or cp.async.bulk.wait_group.read"},
	race.MatrixReads: {"a wgmma", "wgmma.wait_group"},
	race.Signalled:   {"a bulk copy", "wait for its mbarrier"},
}

var missingFences = map[race.Kind]string{
	race.UnfencedWrite: "fence.proxy.async",
	race.UnfencedRead:  "fence.proxy.async",
	race.UnfencedMap:   "release and acquire by fence.proxy.tensormap",
}

// describeHazard is describe where one of the accesses is asynchronous.
func (c raceChecker) describeHazard(conflict race.Conflict, place string) result.Finding {
	a := c.warp.attempt
	mine, theirs := a.detector.Site(conflict.Current), a.detector.Site(conflict.Earlier)
	subject := mine.Verb()
	if mine.Queue != race.Synchronous {
		subject = agents[mine.Queue].name + " " + subject
	}
	other := distances[conflict.Distance].other
	var rest, advice string
	switch {
	case conflict.Kind.LacksFence():
		rest = fmt.Sprintf("%s %s at %v, with no %s between", other, theirs.Verb(), theirs.At, missingFences[conflict.Kind])
		advice = "a barrier alone does not order the two; put the fence after the first access, and before any barrier that follows it"
		if conflict.Kind == race.UnfencedMap {
			advice = "release the map in the thread that wrote it, and acquire it in the thread that copies"
		}
	case theirs.Queue == race.Synchronous:
		remedy := distances[max(conflict.Distance, race.SameBlock)].remedy
		rest = fmt.Sprintf("%s %s at %v, and nothing orders the two", other, theirs.Verb(), theirs.At)
		const either = "if line %d is to come first, a %s must follow it; if it is to come second, a %s must precede it"
		advice = fmt.Sprintf(either, theirs.At.Line, remedy, agents[mine.Queue].wait)
	default:
		doing := map[bool]string{false: "reading", true: "writing"}[theirs.Writes]
		rest, advice = fmt.Sprintf("%s at %v may still be %s", agents[theirs.Queue].name, theirs.At, doing), missingWait(conflict, theirs)
		// The emulator may have run a refill before the last reads of what the stage held.
		if theirs.Writes && !mine.Writes {
			advice += "; or, if it is to read the old data, a barrier or an mbarrier wait must hold the copy back"
		}
	}
	if conflict.Kind == race.SameValue {
		rest += "; the value stays the same"
	}
	return advised(result.Finding{
		Kind: conflictKinds[conflict.Kind], Warning: conflict.Kind.IsHarmless(), File: mine.At.File, Line: mine.At.Line,
		Message: fmt.Sprintf("%s %s, which %s", subject, place, rest),
		Details: append([]string{a.describeAccess(conflict.Current), a.describeAccess(conflict.Earlier)}, c.suspectWait(conflict)...),
	}, "%s", advice)
}

func missingWait(conflict race.Conflict, agent *race.Site) string {
	wait := agents[agent.Queue].wait
	switch {
	case agent.Queue == race.Signalled:
		return wait + " first"
	case agent.Queue == race.MatrixReads:
		return wait + " must cover it before the barrier or arrival that frees the memory"
	case conflict.Distance <= race.SameBlock && conflict.Current.Thread() == conflict.Earlier.Thread():
		return wait + " must cover it first"
	}
	return wait + " must cover it in the thread that issued it, and a barrier must follow"
}

// suspectWait names a wait with the wrong parity, if the mbarrier of a copy has had one that could be.
func (c raceChecker) suspectWait(conflict race.Conflict) []string {
	d, copied := c.warp.attempt.detector, conflict.Earlier
	if !copied.IsAsync() {
		copied = c.warp.worker.transfer.writer.Stamp()
	}
	if copied == 0 || d.Site(copied).Queue != race.Signalled || d.Site(conflict.Current).Queue != race.Signalled && copied != conflict.Earlier {
		return nil
	}
	for _, b := range c.warp.block.cluster.blocks {
		if b.ordinal != d.Block(copied) || copied.Thread() >= len(b.channels) {
			continue
		}
		if bar := b.channels[copied.Thread()].bar; bar.emptyWait != nil {
			return []string{fmt.Sprintf("the wait at %v can pass on an earlier phase of %v: check its parity", bar.emptyWait.At, bar)}
		}
	}
	return nil
}
