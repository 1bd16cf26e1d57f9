package emu

import (
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// copyQueue has a warp's cp.async copies that it has not yet waited for.
type copyQueue struct {
	warp    *warp
	pending []pendingCopy
	// committed counts each lane's groups of copies.
	committed [simd.Lanes]int32
}

// pendingCopy is one lane's. Until the lane waits for it, its destination is undefined.
type pendingCopy struct {
	step *program.Step
	to   span
	// group is the number of commits before it.
	group           int32
	data, undefined [race.MaxAccessBytes]byte
	from            *memory.Origin
}

// wordBytes divides the size of every copy.
const wordBytes = 4

func (q *copyQueue) start() { q.pending, q.committed = q.pending[:0], [simd.Lanes]int32{} }

func (q *copyQueue) issue(s *program.Step, lanes uint32) {
	w, a := q.warp, s.Access
	w.undefined.checkAddress(s, s.Sources[0], lanes)
	w.undefined.checkAddress(s, s.Sources[1], lanes)
	w.undefined.checkCount(s.Sources[2], lanes)
	var unfinished *memory.Origin
	for lane := range simd.EachLane(lanes) {
		c := pendingCopy{step: s, group: q.committed[lane]}
		q.read(&c, lane)
		w.memory.resolveLane(s, lane, &c.to)
		q.pending = append(q.pending, c)
		if w.races.watches(c.to.region) {
			w.races.write(a, &c.to, nil)
		}
		if !w.attempt.followsUndefined {
			continue
		}
		if unfinished == nil {
			unfinished = w.undefined.newOrigin(memory.UnfinishedCopy, s, lane, c.to.region, c.to.offset)
		}
		for i := 0; i < a.Size; i += wordBytes {
			c.to.page.Taint(c.to.at+i, wordBytes, everyBit, unfinished)
		}
	}
}

// read takes as many bytes as the lane asks for; the rest are zeros.
func (q *copyQueue) read(c *pendingCopy, lane int) {
	w, s, a := q.warp, c.step, c.step.Access.From
	size := w.registers.get(s.Sources[2], lane)
	if size > uint64(a.Size) {
		w.log.fatal(w.finding(result.OutOfBounds, s, lane, "copies %d bytes into a place for %d", size, a.Size))
	}
	if size == 0 {
		return
	}
	at := span{lane: lane, lanes: 1}
	w.memory.resolve(s, a, w.registers.get(s.Sources[1], lane)+uint64(a.Offset), int(size), &at)
	copy(c.data[:size], at.page.Data[at.at:])
	if w.races.watches(at.region) {
		// The shadow takes sizes that are powers of two.
		piece := int(size & -size)
		for part := at; part.at < at.at+int(size); part.at, part.offset = part.at+piece, part.offset+int64(piece) {
			w.races.read(a.Site, &part, piece)
		}
	}
	if !at.page.Defined(at.at, int(size)) {
		copy(c.undefined[:size], at.page.Undefined[at.at:])
		c.from = w.undefined.originOf(s, at)
	}
	w.worker.unlock()
}

func (q *copyQueue) commit(lanes uint32) {
	for lane := range simd.EachLane(lanes) {
		q.committed[lane]++
	}
}

// uncommittedToo has finish take even the copies that are in no group yet.
const uncommittedToo = -1

// finish completes the lanes' copies but for their last few groups.
func (q *copyQueue) finish(lanes uint32, pendingGroups int) {
	w := q.warp
	q.pending = slices.DeleteFunc(q.pending, func(c pendingCopy) bool {
		if lanes>>c.to.lane&1 == 0 || int(q.committed[c.to.lane]-c.group) <= pendingGroups {
			return false
		}
		size := c.step.Access.Size
		w.memory.write(c.step, &c.to, append(w.worker.staging[:0], c.data[:size]...))
		for i := 0; i < size; i += wordBytes {
			c.to.page.Taint(c.to.at+i, wordBytes, memory.Uint(c.undefined[i:], wordBytes), c.from)
		}
		w.worker.version++
		return true
	})
}
