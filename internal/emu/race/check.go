package race

import (
	"bytes"

	"github.com/kspec-go/kspec/internal/emu/simd"
)

// Span is the accesses of neighbouring lanes to one page, each of Size bytes, a power of two.
type Span struct {
	Lane, Lanes int
	At, Size    int
	// Broadcast is true if the lanes have one address. Otherwise theirs follow each other.
	Broadcast bool
}

// Change is what a write does to its page.
type Change struct {
	// Data is what the lanes write, or nil if that is not yet known.
	Data []byte
	// Before is the whole page as it is, and Undefined its undefined bits, if it has any.
	Before, Undefined []byte
}

// check is one access on its way through the cells of a shadow.
type check struct {
	warp     *Warp
	detector *Detector
	shadow   *Shadow
	site     *Site
	// me is the stamp of the lane at hand.
	me Stamp
	// These are copies of what plainlyBefore needs.
	first, settled, who Stamp
}

// start fills the check in place, since copying a new one would stall the processor.
func (c *check) start(w *Warp, shadow *Shadow, site *Site, lane int) {
	b := w.block
	w.conflicts = w.conflicts[:0]
	c.warp, c.detector, c.shadow, c.site, c.me = w, b.detector, shadow, site, w.Stamp(site, lane)
	c.first, c.settled, c.who = b.first, Stamp(b.barrierEpoch)<<epochShift, b.detector.stamps.who
}

// plainlyBefore decides the common cases of Follows: no access, one before the last barrier, and the thread's own.
func (c *check) plainlyBefore(other Stamp) bool {
	return other == 0 || other-c.first < c.settled || (other^c.me)&c.who == 0
}

// Read checks a read against the writes so far, and records it. The conflicts last until the next call.
func (w *Warp) Read(shadow *Shadow, site *Site, span Span) []Conflict {
	var c check
	c.start(w, shadow, site, span.Lane)
	if c.readPrivately(span) {
		return nil
	}
	cell, perLane := shadow.cells(span.At, span.Size)
	shadow.prepare(&shadow.reads.latest)
	if site.NonCoherent {
		c.checkUnwritten(span, cell, perLane)
	}
	if c.detector.isExhaustive(site.Index) {
		c.readExhaustively(span, cell, perLane)
		return w.conflicts
	}
	if !span.Broadcast || span.Lanes == 1 {
		c.readCells(cell, span.Lanes*perLane, perLane)
		return w.conflicts
	}
	// Of any two lanes, at least one is not the writer.
	c.readCells(cell, perLane, perLane)
	c.me = w.Stamp(site, span.Lane+span.Lanes-1)
	c.readCells(cell, perLane, perLane)
	if span.Lanes > 2 && c.detector.kernel.Reach != SameThread {
		inner := laneGroup{w.Stamp(site, 0), simd.LaneRange(span.Lane+1, span.Lanes-2)}
		for at := cell; at < cell+perLane; at++ {
			c.readByGroup(inner, at)
		}
	}
	return w.conflicts
}

// readCells has the lanes from the one at hand on read count cells, perLane each.
func (c *check) readCells(first, count, perLane int) {
	s := c.shadow
	writes, latest := s.writes[first:][:count], s.reads.latest[first:][:count]
	hasAtomics := len(s.updates.latest) != 0
	for i, write := range writes {
		if !c.plainlyBefore(write) || hasAtomics {
			c.checkWrites(first + i)
		}
		if earlier := latest[i]; !c.plainlyBefore(earlier) {
			c.keep(&s.reads, first+i, earlier)
		}
		latest[i] = c.me
		if (i+1)&(perLane-1) == 0 {
			c.me++
		}
	}
}

func (c *check) checkWrites(cell int) {
	if write := c.shadow.writes[cell]; !c.plainlyBefore(write) && !c.hasLanded(write, cell) {
		c.conflict(write, cell, write&silentWrite != 0 && c.wroteToo(write, cell))
	}
	if len(c.shadow.updates.latest) != 0 {
		c.checkTrail(&c.shadow.updates, cell, false)
	}
}

// hasLanded reports whether a write is an agent's that has ended for the warp.
// It forgets one that has ended for all who can reach it, so that later reads are quick.
func (c *check) hasLanded(write Stamp, cell int) bool {
	if !write.IsAsync() {
		return false
	}
	byWarp, byBlock := c.warp.followsAgent(write)
	if byBlock && !c.shadow.global && c.detector.clusterSize == 1 {
		c.shadow.writes[cell] = 0
	}
	return byWarp
}

// readByGroup is for the inner lanes of a broadcast, which may synchronise otherwise than the outer two.
func (c *check) readByGroup(group laneGroup, cell int) {
	write, reads := c.shadow.writes[cell], &c.shadow.reads
	if write != 0 && !c.warp.follows(write) || stampAt(c.shadow.updates.latest, cell) != 0 {
		for lane := range simd.EachLane(group.lanes) {
			c.me = group.warp + Stamp(lane)
			c.checkWrites(cell)
		}
	}
	c.me = group.warp + Stamp(simd.FirstLane(group.lanes))
	c.keepIfNeeded(reads, cell, group)
}

// eachCell visits the cells of each lane, with me set to the lane.
func (c *check) eachCell(span Span, cell, perLane int, visit func(cell int)) {
	first := c.me
	for range span.Lanes {
		for at := cell; at < cell+perLane; at++ {
			visit(at)
		}
		if !span.Broadcast {
			cell += perLane
		}
		c.me++
	}
	c.me = first
}

func (c *check) readExhaustively(span Span, cell, perLane int) {
	c.eachCell(span, cell, perLane, func(cell int) {
		c.checkWrites(cell)
		c.addOverflow(&c.shadow.reads, cell, laneGroup{c.me.OfWarp(), 1 << c.me.Lane()})
	})
}

// checkUnwritten is for the read-only cache, which no barrier or fence brings up to date.
func (c *check) checkUnwritten(span Span, cell, perLane int) {
	c.eachCell(span, cell, perLane, func(cell int) {
		for _, write := range [...]Stamp{c.shadow.writes[cell], stampAt(c.shadow.updates.latest, cell)} {
			if write != 0 && c.warp.Follows(write, c.me.Lane()) {
				c.add(StaleRead, write, cell)
			}
		}
	})
}

// Write is Read for a write, which must not yet have changed the page. Its span is no broadcast.
func (w *Warp) Write(shadow *Shadow, site *Site, span Span, change *Change) []Conflict {
	if shadow.global {
		w.unfenced |= simd.LaneRange(span.Lane, span.Lanes)
	}
	var c check
	c.start(w, shadow, site, span.Lane)
	if c.writePrivately(span, change) {
		return nil
	}
	cell, perLane := shadow.cells(span.At, span.Size)
	if site.Strong {
		shadow.prepare(&shadow.updates.latest)
	}
	if len(shadow.readers) != 0 {
		c.checkReaders(span)
	}
	noAtomics := len(shadow.updates.latest) == 0
	onlyWrites := noAtomics && len(shadow.reads.latest) == 0
	if writes := shadow.writes[cell : cell+span.Lanes]; perLane == 1 && onlyWrites && allZero(writes) {
		for i := range writes {
			writes[i] = c.me + Stamp(i)
		}
		return w.conflicts
	}
	// A volatile write leaves the reads in place, which may be those of a loop that waits for it.
	simple := onlyWrites || noAtomics && !site.Volatile
	size, data := 1<<shadow.shift, change.Data
	if simple && !c.detector.Plain && !c.mayBeSilent(change, span.At) && c.overwrite(cell, span.Lanes*perLane, perLane) {
		return w.conflicts
	}
	for range span.Lanes {
		for range perLane {
			silent := false
			if data != nil {
				from := cell << shadow.shift
				silent = sameBytes(change.Before[from:], data, size) && (change.wasDefined(from, size) || c.repeatsInTriton(cell))
				data = data[size:]
			}
			if simple && !silent && c.plainlyBefore(shadow.writes[cell]) && c.clearReads(cell) {
				shadow.writes[cell] = c.me
			} else {
				c.write(cell, silent)
			}
			cell++
		}
		c.me++
	}
	return w.conflicts
}

// repeatsInTriton reports whether a store to shared memory follows another of its site. Each of Triton's warps stores
// its copy of a value, even one that is undefined.
func (c *check) repeatsInTriton(cell int) bool {
	last := c.shadow.writes[cell]
	return c.detector.kernel.Converged && !c.shadow.global && last != 0 && c.detector.Site(last) == c.site
}

func (c *Change) wasDefined(at, size int) bool {
	return len(c.Undefined) == 0 || allZero(c.Undefined[at:at+size])
}

func sameBytes(a, b []byte, size int) bool {
	if size == 4 {
		return [4]byte(a) == [4]byte(b)
	}
	return a[0] == b[0] && bytes.Equal(a[:size], b[:size])
}

func allZero[T Stamp | byte](values []T) bool {
	var all T
	for _, v := range values {
		all |= v
	}
	return all == 0
}

// clearReads forgets the reads of a cell, if they are plainly before a write.
func (c *check) clearReads(cell int) bool {
	reads := &c.shadow.reads
	if len(reads.latest) == 0 {
		return true
	}
	if !c.plainlyBefore(reads.latest[cell]) || !c.plainlyBefore(stampAt(reads.other, cell)) || reads.overflows(cell) {
		return false
	}
	reads.forget(cell)
	return true
}

func (c *check) write(cell int, silent bool) {
	s := c.shadow
	earlier := s.writes[cell]
	if !c.plainlyBefore(earlier) {
		c.conflict(earlier, cell, silent)
	}
	if len(s.reads.latest) != 0 {
		c.checkTrail(&s.reads, cell, silent)
	}
	if len(s.updates.latest) != 0 {
		c.checkTrail(&s.updates, cell, silent)
	}
	switch {
	case c.site.Strong:
		c.addUpdate(cell)
	case silent:
		c.addWriter(earlier, cell)
		s.writes[cell] = c.me | silentWrite
	case c.site.Volatile:
		s.writes[cell] = c.me
	default:
		s.writes[cell] = c.me
		s.reads.forget(cell)
		s.updates.forget(cell)
	}
}

// addUpdate leaves the last plain write where it is, since other atomics must be ordered after it too.
func (c *check) addUpdate(cell int) {
	updates := &c.shadow.updates
	if earlier := updates.latest[cell]; c.site.Observes {
		// Whatever follows a thread that has taken a ticket follows the taking of the earlier ones.
		updates.forget(cell)
	} else if !c.plainlyBefore(earlier) {
		c.keep(updates, cell, earlier)
	}
	updates.latest[cell] = c.me
}

// writerBits has a bit for a thread's warp and one for its lane. A set of threads is the union of theirs.
func writerBits(access Stamp) Stamp { return 1<<(simd.Lanes+access.warp()) | 1<<access.Lane() }

// neverChanged stands for the threads of all blocks. It has no warp's bit, and so is no other set.
const neverChanged Stamp = 1

// addWriter notes which threads will read the same value whoever comes first: those of the block that wrote it,
// all of the block if it was there before the last barrier, or all of the grid if it was there before the launch.
func (c *check) addWriter(earlier Stamp, cell int) {
	s := c.shadow
	s.prepare(&s.writers)
	switch writers, mine := &s.writers[cell], writerBits(c.me); {
	case s.global && (earlier == 0 || earlier&silentWrite != 0 && *writers == neverChanged):
		*writers = neverChanged
	case earlier == 0 || c.warp.block.isSettled(earlier):
		*writers = ^Stamp(0)
	case c.distance(earlier) > SameBlock:
		*writers = mine
	case earlier&silentWrite == 0:
		*writers = writerBits(earlier) | mine
	default:
		*writers |= mine
	}
	if !c.plainlyBefore(earlier) && !c.site.Volatile {
		// The write that this one hides still races, as a read would, with one that changes the value.
		s.prepare(&s.reads.latest)
		c.keep(&s.reads, cell, earlier&^silentWrite)
	}
}

func (c *check) wroteToo(write Stamp, cell int) bool {
	writers := c.shadow.writers[cell]
	return writers == neverChanged || c.distance(write) <= SameBlock && writerBits(c.me)&^writers == 0
}

func (c *check) distance(other Stamp) Distance {
	switch apart := (other ^ c.me) & c.who; {
	case apart == 0:
		return SameThread
	case apart <= laneMask:
		return SameWarp
	case apart&^asyncBit <= threadMask:
		return SameBlock
	case (c.detector.Block(other)-1)/c.detector.clusterSize == c.warp.block.cluster():
		return SameCluster
	}
	return SameDevice
}

// isAsFar reports whether an access of another thread is at least as far from this one as a second is.
func (c *check) isAsFar(a, b Stamp) bool {
	if apart := (b ^ c.me) & c.who; apart <= threadMask {
		return apart <= laneMask || (a^c.me)&c.who > laneMask
	}
	return c.distance(a) >= c.distance(b)
}

// keep saves an access that is about to be replaced as the latest of its trail.
func (c *check) keep(t *trail, cell int, earlier Stamp) {
	c.shadow.prepare(&t.other)
	kept := t.other[cell]
	if c.plainlyBefore(kept) {
		t.other[cell] = earlier
		return
	}
	nearer := earlier
	if c.isAsFar(earlier, kept) {
		t.other[cell], nearer = earlier, kept
	}
	if c.detector.kernel.Reach != SameThread {
		c.keepIfNeeded(t, cell, laneGroup{nearer.OfWarp(), 1 << nearer.Lane()})
	}
}

func (c *check) checkTrail(t *trail, cell int, silent bool) {
	if latest := t.latest[cell]; !c.plainlyBefore(latest) {
		c.conflict(latest, cell, silent)
	}
	if other := stampAt(t.other, cell); !c.plainlyBefore(other) {
		c.conflict(other, cell, silent)
	}
	// Among strong accesses only the scope can be wrong, which the two that are furthest apart show.
	if t.overflows(cell) && (t == &c.shadow.reads || !c.site.Strong) {
		c.checkOverflow(&t.overflow[cell], cell, silent)
	}
}
