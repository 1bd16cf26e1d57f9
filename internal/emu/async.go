package emu

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
)

// pendingCopy is one lane's cp.async. Until the lane waits for it, its destination is undefined.
type pendingCopy struct {
	step *program.Step
	to   span
	// group is the number of commits before it.
	group           int
	data, undefined [program.MaxAccessBytes]byte
	from            *origin
}

func (w *warp) commits() *[lanesPerWarp]int {
	if w.committed == nil {
		w.committed = new([lanesPerWarp]int)
	}
	return w.committed
}

func (w *warp) startCopies(s *program.Step, lanes uint32) {
	a := s.Access
	w.checkAddress(s, s.Sources[0], lanes)
	w.checkAddress(s, s.Sources[1], lanes)
	var unfinished *origin
	for lane := range eachLane(lanes) {
		c := pendingCopy{step: s, group: w.commits()[lane]}
		w.readCopy(&c, lane)
		c.to = w.resolveLane(s, a, s.Sources[0], lane)
		w.copies = append(w.copies, c)
		if !w.checked {
			continue
		}
		w.noteWrites(a, &c.to, nil)
		if unfinished == nil {
			unfinished = w.newOrigin(unfinishedCopy, s, lane, c.to.region, c.to.offset)
		}
		for i := 0; i < a.Size; i += 4 {
			c.to.page.spoil(c.to.at+i, 4, math.MaxUint32, unfinished)
		}
	}
}

// readCopy reads as many bytes as the lane asks for; the rest are zeros.
func (w *warp) readCopy(c *pendingCopy, lane int) {
	s, a := c.step, c.step.Access.Origin
	size := w.value(s.Sources[2], lane)
	if size > uint64(a.Size) {
		w.fatal(w.finding(result.OutOfBounds, s, lane, "copies %d bytes into a place for %d", size, a.Size))
	}
	if size == 0 {
		return
	}
	at := span{lane: lane, lanes: 1}
	w.resolve(s, a, w.value(s.Sources[1], lane)+uint64(a.Offset), int(size), &at)
	copy(c.data[:size], at.page.data[at.at:])
	if at.region.tracked {
		// The history takes sizes that are powers of two.
		piece := int(size & -size)
		for part := at; part.at < at.at+int(size); part.at, part.offset = part.at+piece, part.offset+int64(piece) {
			w.noteReads(a, &part, piece)
		}
	}
	if !at.page.defined(at.at, int(size)) {
		copy(c.undefined[:size], at.page.undefined[at.at:])
		c.from = w.originOf(s, at)
	}
	w.unlock()
}

func (w *warp) commitCopies(lanes uint32) {
	for lane := range eachLane(lanes) {
		w.commits()[lane]++
	}
}

// finishCopies completes the lanes' copies but for their last few groups; -1 takes those that are not committed too.
func (w *warp) finishCopies(lanes uint32, pendingGroups int) {
	w.copies = slices.DeleteFunc(w.copies, func(c pendingCopy) bool {
		if lanes>>c.to.lane&1 == 0 || c.group >= w.committed[c.to.lane]-pendingGroups {
			return false
		}
		size := c.step.Access.Size
		w.write(c.step, &c.to, append(w.staging[:0], c.data[:size]...))
		for i := 0; i < size; i += 4 {
			c.to.page.spoil(c.to.at+i, 4, loadBytes(c.undefined[i:], 4), c.from)
		}
		w.version++
		return true
	})
}
