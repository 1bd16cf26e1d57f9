package emu

import (
	"bytes"

	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/ptx"
)

// touch is one access on its way through the cells of a page's history.
type touch struct {
	*span
	warp   *warp
	access *program.Access
	// me is the stamp of the lane at hand.
	me stamp
	// A stamp is before the block's last barrier if it exceeds first by less than settled.
	first, settled stamp
	who            stamp
}

func (w *warp) newTouch(a *program.Access, at *span) touch {
	return touch{at, w, a, w.stamp(a, at.lane), w.block.first, stamp(w.block.barrierTime) << timeShift, w.stamps.who}
}

// plainlyBefore decides the common cases of follows.
func (t *touch) plainlyBefore(other stamp) bool {
	return other == 0 || other-t.first < t.settled || (other^t.me)&t.who == 0
}

func (t *touch) lane() int { return t.me.thread() % lanesPerWarp }

// noteReads checks a read of size bytes by each lane of a span against the writes so far, and records it.
func (w *warp) noteReads(a *program.Access, at *span, size int) {
	p, t := at.page, w.newTouch(a, at)
	cell, perLane := p.cells(at.at, size)
	p.reads.prepare(p)
	lanes, nextCell, nextLane := at.lanes, perLane, stamp(1)
	if at.stride == 0 && lanes > 1 {
		// Of lanes that read one place, at least one of any two is not the writer.
		lanes, nextCell, nextLane = 2, 0, stamp(at.lanes-1)
	}
	for ; lanes > 0; lanes, cell, t.me = lanes-1, cell+nextCell, t.me+nextLane {
		for c := cell; c < cell+perLane; c++ {
			if write := p.writes[c]; !t.plainlyBefore(write) {
				t.conflict(write, c, write&silentWrite != 0 && t.wroteToo(write, c))
			}
			if len(p.updates.latest) != 0 {
				t.checkTrail(&p.updates, c, false)
			}
			if earlier := p.reads.latest[c]; !t.plainlyBefore(earlier) {
				t.keep(&p.reads, c, earlier)
			}
			p.reads.latest[c] = t.me
		}
	}
}

// noteWrites is noteReads for a write of data, which is nil if not yet known. It comes before the data is stored.
func (w *warp) noteWrites(a *program.Access, at *span, data []byte) {
	p, t := at.page, w.newTouch(a, at)
	cell, perLane := p.cells(at.at, a.Size)
	if at.region.space == ptx.Global {
		w.unfenced |= laneRange(at.lane, at.lanes)
	}
	if a.Strong {
		p.updates.prepare(p)
	} else if writes := p.writes[cell : cell+at.lanes]; perLane == 1 && len(p.reads.latest) == 0 && len(p.updates.latest) == 0 && allZero(writes) {
		for i := range writes {
			writes[i] = t.me + stamp(i)
		}
		return
	}
	size, simple := 1<<p.shift, !a.Strong && !a.Volatile && len(p.updates.latest) == 0
	for range at.lanes {
		for range perLane {
			from, silent := cell<<p.shift, false
			if data != nil {
				silent, data = sameBytes(p.data[from:], data, size) && p.defined(from, size), data[size:]
			}
			if simple && !silent && t.plainlyBefore(p.writes[cell]) && t.clearReads(cell) {
				p.writes[cell] = t.me
			} else {
				t.write(cell, silent)
			}
			cell++
		}
		t.me++
	}
}

func sameBytes(a, b []byte, size int) bool {
	if size == 4 {
		return [4]byte(a) == [4]byte(b)
	}
	return a[0] == b[0] && bytes.Equal(a[:size], b[:size])
}

// clearReads forgets the reads of a cell, if they are plainly before a write.
func (t *touch) clearReads(cell int) bool {
	reads := &t.page.reads
	if cell < len(reads.latest) && !t.plainlyBefore(reads.latest[cell]) || cell < len(reads.other) && !t.plainlyBefore(reads.other[cell]) {
		return false
	}
	reads.forget(cell)
	return true
}

func allZero(stamps []stamp) bool {
	var all stamp
	for _, s := range stamps {
		all |= s
	}
	return all == 0
}

func (t *touch) write(cell int, silent bool) {
	p := t.page
	earlier := p.writes[cell]
	if !t.plainlyBefore(earlier) {
		t.conflict(earlier, cell, silent)
	}
	if len(p.reads.latest) != 0 {
		t.checkTrail(&p.reads, cell, silent)
	}
	if len(p.updates.latest) != 0 {
		t.checkTrail(&p.updates, cell, silent)
	}
	switch {
	case t.access.Strong:
		// The last plain write is kept, since other atomics must be ordered after it too.
		if earlier := p.updates.latest[cell]; t.access.Observes {
			// Whatever follows a thread that has taken a ticket follows the taking of the earlier ones.
			p.updates.forget(cell)
		} else if !t.plainlyBefore(earlier) {
			t.keep(&p.updates, cell, earlier)
		}
		p.updates.latest[cell] = t.me
	case silent:
		t.addWriter(earlier, cell)
		p.writes[cell] = t.me | silentWrite
	default:
		if p.writes[cell] = t.me; !t.access.Volatile {
			p.reads.forget(cell)
			p.updates.forget(cell)
		}
	}
}

// writerBits has a bit for a thread's warp and one for its lane. A set of threads is the union of theirs.
func writerBits(thread int) stamp {
	return 1<<(lanesPerWarp+thread/lanesPerWarp) | 1<<(thread%lanesPerWarp)
}

// addWriter notes which threads of the block will read the same value whoever comes first:
// those that wrote it, or all if it was there before the last barrier.
func (t *touch) addWriter(earlier stamp, cell int) {
	p := t.page
	p.prepare(&p.writers)
	switch {
	case earlier == 0 || earlier-t.first < t.settled:
		p.writers[cell] = ^stamp(0)
	case t.distance(earlier) > sameBlock:
		p.writers[cell] = 0
	case earlier&silentWrite == 0:
		p.writers[cell] = writerBits(earlier.thread())
	}
	p.writers[cell] |= writerBits(t.me.thread())
}

func (t *touch) wroteToo(write stamp, cell int) bool {
	return t.distance(write) <= sameBlock && writerBits(t.me.thread())&^t.page.writers[cell] == 0
}

type distance int

const (
	sameWarp distance = iota
	sameBlock
	sameCluster
	elsewhere
)

func (t *touch) distance(other stamp) distance {
	switch apart := (other ^ t.me) & t.who; {
	case apart < lanesPerWarp:
		return sameWarp
	case apart <= threadMask:
		return sameBlock
	case (t.warp.stamps.block(other)-1)/int64(t.warp.clusterSize) == t.warp.block.cluster.index:
		return sameCluster
	}
	return elsewhere
}

// keep saves an access that is about to be replaced, if it is as far from this one as the other that is kept.
// Whichever thread comes next is then far from at least one of the two.
func (t *touch) keep(trail *trail, cell int, earlier stamp) {
	t.page.prepare(&trail.other)
	if kept := trail.other[cell]; t.plainlyBefore(kept) || t.distance(earlier) >= t.distance(kept) {
		trail.other[cell] = earlier
	}
}

func (t *touch) checkTrail(trail *trail, cell int, silent bool) {
	if latest := trail.latest[cell]; !t.plainlyBefore(latest) {
		t.conflict(latest, cell, silent)
	}
	if len(trail.other) != 0 && !t.plainlyBefore(trail.other[cell]) {
		t.conflict(trail.other[cell], cell, silent)
	}
}
