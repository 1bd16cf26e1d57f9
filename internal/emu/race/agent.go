package race

import (
	"bytes"
	"math/bits"

	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// Agent is an asynchronous operation, as it accesses memory at one site. It is a thread of its own: it starts after
// all that happens before its issue, and ends only for those who wait for it or follow one who did. So the emulator can
// move its data at once, and still find every access that could meet it.
type Agent struct {
	// The check is made as the thread that issues it, and mark is the stamp that is left.
	check
	mark  Stamp
	lanes uint32
	// Map is the address of the tensor map, for an agent of MapReads.
	Map uint64

	// passed is the last stamp that was in order. Neighbouring cells mostly have the same.
	passed Stamp
	// fenced is what its proxy fences cover, once hasFenced. fencedWarp is the last warp's stamp that it had.
	fenced     *clock.Clock
	hasFenced  bool
	fencedWarp Stamp
	// unfenced has a bit for each Kind of missing fence that was returned, since once is enough.
	unfenced uint32
}

// Start makes it an operation that a lane issues now. The channel is for a site whose queue is Signalled.
func (a *Agent) Start(w *Warp, site *Site, lane, channel int) {
	*a = Agent{lanes: 1 << lane}
	a.start(w, nil, site, lane)
	a.mark = a.me | asyncBit
	switch site.Queue {
	case Signalled:
		a.mark = a.mark&^threadMask | Stamp(channel)
		return
	case MatrixReads:
		leader := w.groupLeader()
		shared := leader.asynchronous()
		shared.matrixIssuers = shared.matrixIssuers.Join(w.Release(w.live))
		// All reads of one group have one stamp, so that the tiles' readers seldom change.
		epoch, index := Stamp(shared.matrixEpoch)<<epochShift, Stamp(site.Index)<<siteShift
		a.mark, a.lanes = asyncBit|a.first|epoch|index|Stamp(leader.thread(0)), w.live
	}
	w.asynchronous().groups[site.Queue].issued |= a.lanes
}

// Stamp is the one that it leaves.
func (a *Agent) Stamp() Stamp { return a.mark }

// open returns the cells of a range of bytes.
func (a *Agent) open(shadow *Shadow, at, size int) (first, count int) {
	a.shadow, a.warp.conflicts = shadow, a.warp.conflicts[:0]
	first, _ = shadow.cells(at, 1<<bits.TrailingZeros(uint(at|size|MaxAccessBytes)))
	return first, size >> shadow.shift
}

// Read checks and records a read of a range of a page. In shared memory it is made of whole pieces.
// The conflicts last until the warp's next check.
func (a *Agent) Read(shadow *Shadow, at, size int) []Conflict {
	first, count := a.open(shadow, at, size)
	a.meetAll(shadow.writes, first, count)
	a.meetTrail(&shadow.updates, first, count)
	if shadow.global {
		a.join(&shadow.reads, first, count)
		return a.warp.conflicts
	}
	joined := readersMemo{agent: a}
	for piece := at; piece < at+size; piece += PieceBytes {
		joined.add(piece)
	}
	return a.warp.conflicts
}

// ReadPieces is Read for scattered pieces of shared memory.
func (a *Agent) ReadPieces(shadow *Shadow, pieces []uint32) []Conflict {
	_, count := a.open(shadow, 0, PieceBytes)
	joined, hasAtomics := readersMemo{agent: a}, len(shadow.updates.latest) != 0
	for _, piece := range pieces {
		first := int(piece) >> shadow.shift
		for i, write := range shadow.writes[first : first+count] {
			if write != a.passed && write != 0 {
				a.meet(write, first+i, false)
			}
		}
		if hasAtomics && !allZero(shadow.updates.latest[first:first+count]) {
			a.meetTrail(&shadow.updates, first, count)
		}
		joined.add(int(piece))
	}
	return a.warp.conflicts
}

// Write is Read for a write or a reduction, which must not yet have changed the page.
func (a *Agent) Write(shadow *Shadow, at int, change *Change) []Conflict {
	size := len(change.Data)
	first, count := a.open(shadow, at, size)
	width := 1 << shadow.shift
	for i, write := range shadow.writes[first : first+count] {
		if write != a.passed && write != 0 {
			// Two copies of the same bytes may land in either order.
			same := write.IsAsync() && bytes.Equal(change.Data[i*width:][:width], change.Before[at+i*width:][:width])
			// CUTLASS has all lanes of a warp issue one store.
			if !same || a.site.Queue != BulkWrites || write.OfWarp() != a.mark.OfWarp() {
				a.meet(write, first+i, same)
			}
		}
	}
	a.meetTrail(&shadow.reads, first, count)
	a.meetTrail(&shadow.updates, first, count)
	a.meetReaders(at, size)
	if a.site.Strong {
		a.join(&shadow.updates, first, count)
		return a.warp.conflicts
	}
	for cell := first; cell < first+count; cell++ {
		shadow.writes[cell] = a.mark
	}
	shadow.reads.forgetAll(first, count)
	shadow.updates.forgetAll(first, count)
	return a.warp.conflicts
}

// join adds the agent to a trail.
func (a *Agent) join(t *trail, first, count int) {
	a.shadow.prepare(&t.latest)
	var previous Stamp
	var needed bool
	for cell := first; cell < first+count; cell++ {
		if earlier := t.latest[cell]; earlier != previous {
			previous, needed = earlier, earlier != a.mark && !a.startsAfter(earlier)
		}
		if needed {
			a.keep(t, cell, previous)
		}
		t.latest[cell] = a.mark
	}
}

func (a *Agent) meetAll(list []Stamp, first, count int) {
	if len(list) == 0 {
		return
	}
	for i, other := range list[first : first+count] {
		if other != a.passed && other != 0 {
			a.meet(other, first+i, false)
		}
	}
}

func (a *Agent) meetTrail(t *trail, first, count int) {
	a.meetAll(t.latest, first, count)
	a.meetAll(t.other, first, count)
	if len(t.overflow) == 0 || a.site.Strong && t != &a.shadow.reads {
		return
	}
	for cell := first; cell < first+count; cell++ {
		if t.overflows(cell) {
			a.checkOverflow(&t.overflow[cell], cell, false)
		}
	}
}

func (a *Agent) startsAfter(other Stamp) bool {
	if a.plainlyBefore(other) {
		return true
	}
	for lane := range simd.EachLane(a.lanes) {
		if a.warp.Follows(other, lane) {
			return true
		}
	}
	return false
}

// meet looks into an earlier access to a cell, where one of the two writes.
func (a *Agent) meet(other Stamp, cell int, sameValue bool) {
	// What another warp did before a fence that this one follows is in order too.
	if other.OfWarp() == a.fencedWarp && (other^a.me)&a.who > laneMask {
		return
	}
	if !a.startsAfter(other) {
		a.conflict(other, cell, sameValue)
		return
	}
	// cp.async takes the ordinary path, and Triton has wgmma read what it wrote with no fence.
	if a.site.Queue != Copies && !other.IsAsync() && other.OfWarp() != a.fencedWarp {
		a.checkFence(other, cell)
	}
	a.passed = other
}

func (a *Agent) checkFence(other Stamp, cell int) {
	theirs, kind, slot := a.detector.Site(other), UnfencedWrite, uint64(SharedProxy)
	switch {
	case a.site.Queue == MapReads:
		kind, slot = UnfencedMap, a.Map
	case a.shadow.global && !theirs.Writes:
		return
	case a.shadow.global:
		slot = uint64(GlobalProxy)
	// A write that has been read since has landed, and so has the last change to an mbarrier.
	case !theirs.Writes || a.site.Writes && (theirs.Strong || stampAt(a.shadow.reads.latest, cell) != 0):
		kind = UnfencedRead
	}
	if a.unfenced>>kind&1 != 0 {
		return
	}
	if !a.hasFenced {
		a.fenced, a.hasFenced = a.warp.fencedBy(slot, a.lanes), true
	}
	if a.detector.coversWarp(a.fenced, other) {
		a.fencedWarp = other.OfWarp()
	} else if !a.detector.covers(a.fenced, other) {
		a.unfenced |= 1 << kind
		a.add(kind, other, cell)
	}
}
