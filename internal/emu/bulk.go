package emu

import (
	"cmp"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	pieceBytes = race.PieceBytes
	// bytesPerInstruction counts a copy as the work of a warp that loads and stores its words.
	bytesPerInstruction = 64
)

// bulkCopy is a transfer by cp.async.bulk or cp.reduce.async.bulk.
type bulkCopy struct {
	*transfer
	*program.Bulk
	// box is nil for a copy of plain bytes.
	box *box
	// size is that of the payload, and counted what an mbarrier is told of.
	size, counted int
	// reduction combines elements of elementBytes, if it is not nil.
	reduction    *arith.Op
	elementBytes int
}

func (t *transfer) copyBulk(lanes uint32) {
	w, s := t.warp, t.step
	for i, v := range s.Sources {
		if i != program.BulkBytes && i != program.BulkBlocks {
			w.undefined.checkAddress(s, v, lanes)
		}
		w.undefined.checkCount(v, lanes)
	}
	for t.lane = range simd.EachLane(lanes) {
		c := bulkCopy{transfer: t, Bulk: s.Bulk}
		c.measure()
		if c.Mbarrier != nil {
			c.copyToShared()
			continue
		}
		c.start(&c.reader, s.Access.From, 0)
		c.move(s.Access.From, c.address(program.BulkFrom, s.Access.From))
		c.start(&c.writer, s.Access, 0)
		c.move(s.Access, c.address(program.BulkTo, s.Access))
	}
}

func (c *bulkCopy) address(index int, a *program.Access) uint64 {
	return c.operand(index) + uint64(a.Offset)
}

// measure works out what the copy moves.
func (c *bulkCopy) measure() {
	element := c.Type
	if c.Map != nil {
		c.box = c.openBox()
		element, c.size, c.counted = c.box.Type, c.box.rows*c.box.pitch, c.box.rows*c.box.rowBytes
	} else {
		c.size = int(c.operand(program.BulkBytes))
		c.counted = c.size
	}
	switch {
	case c.size%pieceBytes != 0:
		c.fatal(result.Misaligned, "copies %d bytes in bulk, which is not a multiple of %d", c.size, pieceBytes)
	case c.size > memory.MaxSharedPerBlock:
		c.fatal(result.OutOfBounds, "copies %d bytes in bulk, which is more than shared memory holds", c.size)
	}
	c.reduction, c.elementBytes = c.Reductions[element], element.Bytes()
	if c.Reductions != nil && c.reduction == nil {
		c.fatal(result.DeviceFault, "this reduction does not exist for the data type of its tensor map")
	}
	c.carried.reset(c.size)
	c.warp.worker.pendingWork += int64(c.size / bytesPerInstruction)
}

// copyToShared gives the payload to each block that is to have it, and tells their mbarriers.
func (c *bulkCopy) copyToShared() {
	w, to := c.warp, c.step.Access
	blocks, channels := uint32(c.operand(program.BulkBlocks)), &w.block.channels
	inBlock := func(address uint64, rank int) uint64 {
		if !c.Multicast {
			return address
		}
		_, within := memory.SplitShared(uint32(address))
		return memory.MapShared(uint64(within), uint64(rank), uint64(w.block.rank))
	}
	if !c.Multicast {
		blocks = 1
	} else if count := len(w.block.cluster.blocks); blocks>>count != 0 {
		c.fatal(result.OutOfBounds, "multicasts to the blocks of mask %#x, in a cluster of %d", blocks, count)
	}
	if to.From.Space == ptx.Shared && len(w.block.cluster.blocks) == 1 {
		c.fatal(result.DeviceFault, "a bulk copy from shared to shared memory needs a launch with clusters")
	}
	source := -1
	for rank := range simd.EachLane(blocks) {
		bar := w.block.cluster.mbarriers.signalledBy(c, inBlock(c.address(program.BulkMbarrier, c.Mbarrier), rank))
		channel := channels.number(bar, 0)
		if source < 0 {
			source = channel
			if c.Multicast {
				source = channels.number(bar, blocks)
			}
			c.start(&c.reader, to.From, source)
			c.move(to.From, c.address(program.BulkFrom, to.From))
		}
		address := inBlock(c.address(program.BulkTo, to), rank)
		c.start(&c.writer, to, channel)
		c.move(to, address)
		c.checkReceiver(address, bar)
		released := w.order.ReleaseQueue(race.MapReads, 1<<c.lane)
		if w.attempt.checksRaces {
			(*channels)[channel].note(c.writer.Stamp(), to.From.Space)
			released = w.block.order.EndChannel(w.block.order.EndChannel(released, source), channel)
		}
		bar.deliver(w, c.step, c.lane, int64(c.counted), released)
	}
}

// checkReceiver makes sure that the block of a destination has the mbarrier.
func (c *bulkCopy) checkReceiver(address uint64, bar *mbarrier) {
	w := c.warp
	rank, _ := memory.SplitShared(uint32(address))
	if rank < 0 {
		rank = w.block.rank
	}
	if rank != bar.block.rank {
		const apart = "copies to block %d of the cluster, but signals an mbarrier of block %d: they must be the same"
		c.fatal(result.DeviceFault, apart, rank, bar.block.rank)
	}
}

// move reads the source of the copy into the payload, or writes that to a destination.
func (c *bulkCopy) move(a *program.Access, address uint64) {
	visit := c.read
	if a.Writes {
		visit = c.deposit
	}
	switch {
	case c.box == nil:
		c.checkAlignment(a, address, pieceBytes)
		c.eachRun(a, address, 0, c.size, visit)
	case a.Space == ptx.Shared:
		c.checkAlignment(a, address, tileAlignment)
		c.eachTileRun(a, address, visit)
	case a.Writes:
		c.storeBox(a)
	default:
		c.loadBox(a)
	}
}

func (c *bulkCopy) checkAlignment(a *program.Access, address uint64, alignment int) {
	w := c.warp
	if address%uint64(alignment) != 0 {
		const misaligned = "a bulk copy %s %s, an address that is not a multiple of %d"
		r, offset := w.memory.locate(c.step, a, address, c.lane)
		c.fatal(result.Misaligned, misaligned, a.Site.Verb(), r.Describe(offset), alignment)
	}
}

// eachRun visits size bytes from an address on, but for those that are out of bounds.
// Each run of them lies in one page, and has a place in the payload.
func (t *transfer) eachRun(a *program.Access, address uint64, place, size int, visit func(at *span, place, size int)) {
	if size == 0 {
		return
	}
	u := &t.warp.memory
	r, offset := u.locate(t.step, a, address, t.lane)
	if !r.Holds(offset, int64(size)) {
		u.reportStray(t.step, a, t.lane, r, offset, size)
		size = int(r.Room(offset, int64(size))) &^ (pieceBytes - 1)
	}
	for end := place + size; place < end; {
		at := &t.run
		*at = span{lane: t.lane, lanes: end - place, stride: 1, region: r, page: r.Whole(), offset: offset, at: int(offset)}
		if at.page == nil {
			u.openPage(a, 1, at)
		}
		length := at.lanes
		at.lanes, at.stride = 1, 0
		visit(at, place, length)
		t.warp.worker.unlock()
		place, offset = place+length, offset+int64(length)
	}
}

// deposit is write, after the reduction if there is one.
func (c *bulkCopy) deposit(to *span, place, size int) {
	if c.reduction != nil {
		width := c.elementBytes
		c.old.reset(size)
		c.old.take(c.warp, c.step, to, 0, size)
		for i := 0; i < size; i += width {
			old, given := memory.Uint(c.old.data[i:], width), memory.Uint(c.carried.data[place+i:], width)
			combined, _ := c.reduction.Eval(old, given, 0, 0)
			undefined := cmp.Or(c.old.origin(i, width), c.carried.origin(place+i, width))
			c.carried.setElement(place+i, width, combined, undefined)
		}
	}
	c.write(to, place, size)
}
