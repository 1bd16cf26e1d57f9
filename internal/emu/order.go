package emu

import (
	"math/bits"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/clock"
	"github.com/kspec-go/kspec/internal/emu/program"
)

// Each block has a time that ticks whenever its threads synchronise, and each access is stamped with it.
// What a thread knows to be before it is kept at the widest level that shares it: the block for __syncthreads,
// the warp for __syncwarp, and vector clocks for all else. Most kernels never make a clock.

// stamp identifies an access: from the top its block, time, site, a flag, and its thread. Zero is no access.
type stamp uint64

const (
	threadBits       = 10
	threadMask stamp = 1<<threadBits - 1
	// silentWrite marks a write that left the value as it was.
	silentWrite stamp = 1 << threadBits
	siteShift         = threadBits + 1
	timeShift         = siteShift + 13
)

func (s stamp) thread() int { return int(s & threadMask) }
func (s stamp) site() int   { return int(s>>siteShift) % program.MaxSites }

// stampLayout gives the time all the bits that the launch's blocks leave.
type stampLayout struct {
	blockShift int
	// who masks the block and the thread.
	who stamp
}

func newStampLayout(blocks int64) stampLayout {
	shift := 64 - bits.Len64(uint64(blocks)|1)
	return stampLayout{shift, ^stamp(0)<<shift | threadMask}
}

func (l stampLayout) firstOf(ordinal int64) stamp { return stamp(ordinal) << l.blockShift }
func (l stampLayout) block(s stamp) int64         { return int64(s >> l.blockShift) }
func (l stampLayout) time(s stamp) uint64         { return uint64(s&^l.who) >> timeShift }

// A clock has a key for each thread, each warp and each block.
const (
	firstWarpKey = 1 << threadBits
	wholeBlock   = firstWarpKey + mostWarps
)

func clockKey(block int64, member int) uint64 { return uint64(block)<<(threadBits+1) | uint64(member) }

// fences holds, for each scope, what a strong write would make known to the threads in it.
type fences [program.Scopes]*clock.Clock

func (f *fences) join(other *fences) {
	for scope := range f {
		f[scope] = f[scope].Join(other[scope])
	}
}

type blockOrder struct {
	// first is its earliest stamp.
	first stamp
	// Every access of the block before barrierTime is ordered before all its threads.
	time, barrierTime uint64
	known             *clock.Clock
	fenced            fences
}

type warpOrder struct {
	syncTime uint64
	known    *clock.Clock
	// unfenced are the lanes that have written global memory since their last device-wide fence.
	unfenced uint32
	// pairTimes says, for each lane, up to when it follows each other lane.
	pairTimes *[lanesPerWarp][lanesPerWarp]uint64
	lanes     *[lanesPerWarp]laneOrder
}

type laneOrder struct {
	// glimpsed is what relaxed reads have seen, which a fence will make known.
	known, glimpsed *clock.Clock
	fenced          fences
}

func (w *warp) laneOrders() *[lanesPerWarp]laneOrder {
	if w.lanes == nil {
		w.lanes = new([lanesPerWarp]laneOrder)
	}
	return w.lanes
}

func (w *warp) stamp(a *program.Access, lane int) stamp {
	return w.block.first | stamp(w.block.time)<<timeShift | stamp(a.Site)<<siteShift | stamp(w.thread(lane))
}

func (b *block) tick() uint64 {
	if b.time++; b.time>>(b.machine.stamps.blockShift-timeShift) != 0 {
		panic(halt{&device.UnsupportedError{What: "so many barriers in a grid of so many blocks"}})
	}
	return b.time
}

// follows reports whether an access happens before what a lane does now.
func (w *warp) follows(access stamp, lane int) bool {
	block, time, thread := w.stamps.block(access), w.stamps.time(access), access.thread()
	if block == w.block.ordinal {
		if thread == w.thread(lane) || time < w.block.barrierTime {
			return true
		}
		if thread/lanesPerWarp == w.index && (time < w.syncTime || w.pairTimes != nil && time < w.pairTimes[lane][thread%lanesPerWarp]) {
			return true
		}
	}
	knows := func(c *clock.Clock) bool {
		return c != nil && (time < c.Time(clockKey(block, wholeBlock)) ||
			time < c.Time(clockKey(block, firstWarpKey+thread/lanesPerWarp)) || time < c.Time(clockKey(block, thread)))
	}
	return knows(w.block.known) || knows(w.known) || w.lanes != nil && knows(w.lanes[lane].known)
}

// commonKnowledge is what happens before every lane of the warp.
func (w *warp) commonKnowledge() *clock.Clock {
	b := w.block
	return b.known.Join(w.known).With(clockKey(b.ordinal, wholeBlock), b.barrierTime).With(clockKey(b.ordinal, firstWarpKey+w.index), w.syncTime)
}

// addKnowledge adds what happens before one lane, and what that lane did before now.
func (w *warp) addKnowledge(c *clock.Clock, lane int, now uint64) *clock.Clock {
	if w.lanes != nil {
		c = c.Join(w.lanes[lane].known)
	}
	if w.pairTimes != nil {
		for other, time := range w.pairTimes[lane] {
			c = c.With(clockKey(w.block.ordinal, w.thread(other)), time)
		}
	}
	return c.With(clockKey(w.block.ordinal, w.thread(lane)), now)
}

// knowledge is what the lanes release: all that happens before any of them.
func (w *warp) knowledge(lanes uint32) *clock.Clock {
	if !w.checked {
		return nil
	}
	c, now := w.commonKnowledge(), w.block.tick()
	if lanes == w.live {
		return c.Join(w.pooled(lanes).known).With(clockKey(w.block.ordinal, firstWarpKey+w.index), now)
	}
	for lane := range eachLane(lanes) {
		c = w.addKnowledge(c, lane, now)
	}
	return c
}

// pooled joins what the lanes hold by themselves.
func (w *warp) pooled(lanes uint32) (pool laneOrder) {
	if w.lanes != nil {
		for lane := range eachLane(lanes) {
			pool.known = pool.known.Join(w.lanes[lane].known)
			pool.fenced.join(&w.lanes[lane].fenced)
		}
	}
	return pool
}

func (w *warp) acquire(lanes uint32, c *clock.Clock) {
	if lanes == w.live || c == nil {
		w.known = w.known.Join(c)
		return
	}
	for lane := range eachLane(lanes) {
		own := &w.laneOrders()[lane]
		own.known = own.known.Join(c)
	}
}

// orderAll is the effect of a barrier of the whole block.
// A fence before it counts for every thread after it, as it does in hardware.
func (b *block) orderAll() {
	b.barrierTime = b.tick()
	var unfenced uint32
	var fenced fences
	for _, w := range b.warps {
		b.known, unfenced = b.known.Join(w.known), unfenced|w.unfenced
		w.known, w.pairTimes = nil, nil
	}
	for _, w := range b.warps {
		if w.lanes == nil {
			continue
		}
		for lane := range w.lanes {
			own := &w.lanes[lane]
			b.known, own.known = b.known.Join(own.known), nil
			if unfenced != 0 || fenced[program.DeviceScope] == nil {
				fenced.join(&own.fenced)
			}
			own.fenced = fences{}
		}
	}
	if unfenced == 0 && fenced[program.DeviceScope] != nil {
		// One key says what would take one for each thread.
		all := b.known.With(clockKey(b.ordinal, wholeBlock), b.barrierTime)
		fenced = fences{all, all, all}
	}
	b.fenced.join(&fenced)
}

// orderWarps is the effect of a barrier at which only some warps wait.
func (b *block) orderWarps(waiting uint32, released *clock.Clock) {
	for index := range eachLane(waiting) {
		released = released.Join(b.warps[index].knowledge(b.warps[index].live))
	}
	for index := range eachLane(waiting) {
		b.warps[index].acquire(b.warps[index].live, released)
	}
}

// shareKnowledge is the effect of a shuffle or a vote. It orders none of the lanes' own accesses, but one lane
// may wait on a flag for all, as cooperative groups have it do.
func (w *warp) shareKnowledge(members uint32) {
	if w.lanes == nil {
		return
	}
	known := w.pooled(members).known
	for lane := range eachLane(members) {
		w.lanes[lane].known = known
	}
}

// orderLanes is the effect of __syncwarp.
func (w *warp) orderLanes(members, named uint32) {
	if !w.checked {
		return
	}
	now := w.block.tick()
	if w.lanes != nil {
		pool := w.pooled(members)
		for lane := range eachLane(members) {
			w.lanes[lane].known, w.lanes[lane].fenced = pool.known, pool.fenced
		}
	}
	if w.present&^named == 0 {
		w.syncTime, w.pairTimes = now, nil
		return
	}
	if w.pairTimes == nil {
		w.pairTimes = new([lanesPerWarp][lanesPerWarp]uint64)
	}
	var times [lanesPerWarp]uint64
	for lane := range eachLane(members) {
		for other, time := range &w.pairTimes[lane] {
			times[other] = max(times[other], time)
		}
		times[lane] = now
	}
	for lane := range eachLane(members) {
		w.pairTimes[lane] = times
	}
}
