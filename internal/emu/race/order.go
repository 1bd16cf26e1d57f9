package race

import (
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// A block starts a new epoch whenever some of its threads synchronise. What happens before a thread is kept at the
// widest level that shares it: one epoch for __syncthreads, one for __syncwarp, and vector clocks for all else.
// Most kernels never make a clock.

// A clock has a key for each thread, each warp and each block, and for their queues.
const (
	firstWarpKey = 1 << threadBits
	wholeBlock   = firstWarpKey + firstWarpKey/simd.Lanes
	// memberBits leaves room for the place of an mbarrier too.
	memberBits = 15
	queueBits  = 3
)

func clockKey(block int64, member int) uint64 {
	return uint64(block)<<(queueBits+memberBits) | uint64(member)
}

func (q Queue) key() uint64 { return uint64(q) << memberBits }

// keyOf is that of a member of the block and the queue of an access.
func (d *Detector) keyOf(access Stamp, member int) uint64 {
	key := clockKey(d.stamps.block(access), member)
	if access.IsAsync() {
		key |= d.Site(access).Queue.key()
	}
	return key
}

// Block knows what happens before every thread of a block.
type Block struct {
	detector *Detector
	warps    []*Warp
	ordinal  int64
	// first is its earliest stamp.
	first Stamp
	// Every access of the block before barrierEpoch happens before all its threads.
	epoch, barrierEpoch uint64
	known               *clock.Clock
	fenced              byScope
	// staged has, for each block, the epoch before which flags have shown its staged loads to be over.
	staged *clock.Clock
}

// Warp knows what happens before the lanes of a warp, beyond what its block knows.
type Warp struct {
	block         *Block
	index         int
	present, live uint32
	// Every access of the warp before syncEpoch happens before all its lanes.
	syncEpoch     uint64
	party         Party
	known, staged *clock.Clock
	// unfenced are the lanes that have written global memory since their last device-wide fence.
	unfenced uint32
	// pairEpochs says, for each lane, up to when it follows each other lane.
	pairEpochs *[simd.Lanes][simd.Lanes]uint64
	lanes      *[simd.Lanes]laneOrder
	queues     *queues
	// conflicts is room for the result of Read and Write.
	conflicts []Conflict
}

type laneOrder struct {
	known *clock.Clock
	// fenced is what a strong write would release, and observed what a fence would acquire.
	fenced, observed byScope
}

// NewBlock returns a block with no warps, which can be started again and again.
func (d *Detector) NewBlock() *Block { return &Block{detector: d} }

// AddWarp adds the block's next warp, which has the given lanes.
func (b *Block) AddWarp(present uint32) *Warp {
	w := &Warp{block: b, index: len(b.warps), present: present}
	b.warps = append(b.warps, w)
	return w
}

// Start makes it the block of an ordinal. Ordinals count the blocks that run, from 1, cluster by cluster.
func (b *Block) Start(ordinal int64) {
	*b = Block{detector: b.detector, warps: b.warps, ordinal: ordinal, first: b.detector.stamps.firstOf(ordinal)}
	for _, w := range b.warps {
		*w = Warp{block: b, index: w.index, party: Party(w.index), present: w.present, live: w.present, conflicts: w.conflicts}
	}
}

// Party is the warp as a Screen knows it now.
func (w *Warp) Party() Party { return w.party }

// Exit notes that lanes have ended.
func (w *Warp) Exit(lanes uint32) { w.live &^= lanes }

func (w *Warp) thread(lane int) int { return w.index*simd.Lanes + lane }

func (w *Warp) lane(lane int) *laneOrder {
	if w.lanes == nil {
		w.lanes = new([simd.Lanes]laneOrder)
	}
	return &w.lanes[lane]
}

// Now is the stamp of what a lane does now, at no particular site.
func (w *Warp) Now(lane int) Stamp {
	return w.block.first | Stamp(w.block.epoch)<<epochShift | Stamp(w.thread(lane))
}

// Stamp is that of an access which a lane makes now.
func (w *Warp) Stamp(site *Site, lane int) Stamp { return w.Now(lane) | Stamp(site.Index)<<siteShift }

func (b *Block) nextEpoch() uint64 {
	b.epoch++
	if !b.detector.stamps.holds(b.epoch) {
		panic(&device.UnsupportedError{What: "so many barriers in a grid of so many blocks"})
	}
	return b.epoch
}

// coversWarp reports whether a clock has an access by way of its whole block or warp.
func (d *Detector) coversWarp(c *clock.Clock, access Stamp) bool {
	if c == nil {
		return false
	}
	epoch := d.stamps.epoch(access)
	return epoch < c.Time(d.keyOf(access, wholeBlock)) || epoch < c.Time(d.keyOf(access, firstWarpKey+access.warp()))
}

func (d *Detector) covers(c *clock.Clock, access Stamp) bool {
	if c == nil {
		return false
	}
	return d.coversWarp(c, access) || d.stamps.epoch(access) < c.Time(d.keyOf(access, access.Thread()))
}

// isSettled reports whether an access is the block's own, from before its last barrier.
func (b *Block) isSettled(access Stamp) bool {
	return access-b.first < Stamp(b.barrierEpoch)<<epochShift
}

func (b *Block) follows(access Stamp) bool {
	return b.isSettled(access) || b.detector.covers(b.known, access)
}

func (w *Warp) made(access Stamp) bool {
	return w.block.detector.Block(access) == w.block.ordinal && access.warp() == w.index
}

// follows reports whether an access happens before what every lane does now.
func (w *Warp) follows(access Stamp) bool {
	if access.IsAsync() {
		byWarp, _ := w.followsAgent(access)
		return byWarp
	}
	d := w.block.detector
	return w.made(access) && d.stamps.epoch(access) < w.syncEpoch || w.block.follows(access) || d.covers(w.known, access)
}

// Follows reports whether an access happens before what a lane does now.
func (w *Warp) Follows(access Stamp, lane int) bool {
	d := w.block.detector
	if access.IsAsync() {
		if w.hasWaited(access, lane) {
			return true
		}
	} else if w.made(access) {
		paired := w.pairEpochs != nil && d.stamps.epoch(access) < w.pairEpochs[lane][access.Lane()]
		if paired || access.Lane() == lane {
			return true
		}
	}
	return w.follows(access) || w.lanes != nil && d.covers(w.lanes[lane].known, access)
}

// AnyFollows reports whether an access happens before what some lane does now, or did last.
func (w *Warp) AnyFollows(access Stamp) bool {
	for lane := range simd.EachLane(w.present) {
		if w.Follows(access, lane) {
			return true
		}
	}
	return false
}

// commonKnowledge is what happens before every lane of the warp.
func (w *Warp) commonKnowledge() *clock.Clock {
	b := w.block
	c := b.known.Join(w.known).With(clockKey(b.ordinal, wholeBlock), b.barrierEpoch)
	return c.With(clockKey(b.ordinal, firstWarpKey+w.index), w.syncEpoch)
}

// addKnowledge adds what happens before one lane, and what that lane did before now.
func (w *Warp) addKnowledge(c *clock.Clock, lane int, now uint64) *clock.Clock {
	if w.lanes != nil {
		c = c.Join(w.lanes[lane].known)
	}
	if w.pairEpochs != nil {
		for other, epoch := range w.pairEpochs[lane] {
			c = c.With(clockKey(w.block.ordinal, w.thread(other)), epoch)
		}
	}
	return w.addWaited(c, 1<<lane).With(clockKey(w.block.ordinal, w.thread(lane)), now)
}

// Release returns all that happens before any of the lanes.
func (w *Warp) Release(lanes uint32) *clock.Clock {
	if w.block.detector.Off {
		return nil
	}
	c, now := w.commonKnowledge(), w.block.nextEpoch()
	if lanes == w.live {
		c = w.addWaited(c, w.present)
		return c.Join(w.pooled(lanes).known).With(clockKey(w.block.ordinal, firstWarpKey+w.index), now)
	}
	for lane := range simd.EachLane(lanes) {
		c = w.addKnowledge(c, lane, now)
	}
	return c
}

// Acquire makes what was released happen before the lanes.
func (w *Warp) Acquire(lanes uint32, released *clock.Clock) {
	if lanes == w.live || released == nil {
		w.known = w.known.Join(released)
		return
	}
	for lane := range simd.EachLane(lanes) {
		own := w.lane(lane)
		own.known = own.known.Join(released)
	}
}

// pooled joins what the lanes hold by themselves.
func (w *Warp) pooled(lanes uint32) (pool laneOrder) {
	if w.lanes != nil {
		for lane := range simd.EachLane(lanes) {
			pool.known = pool.known.Join(w.lanes[lane].known)
			pool.fenced.join(&w.lanes[lane].fenced)
		}
	}
	return pool
}
