package race

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// Queue says how an asynchronous access is known to have ended. Those of one thread in one queue end in order,
// so a clock needs only one key for them all.
type Queue uint8

// The queues.
const (
	Synchronous Queue = iota
	Copies            // cp.async
	BulkReads         // the sources of bulk groups
	BulkWrites        // their destinations
	MapReads          // the tensor maps of bulk copies
	MatrixReads       // wgmma, whose queue is that of the whole warpgroup
	Signalled         // bulk copies that end on an mbarrier; a channel stands in the place of the thread
	phases            // the phases of mbarriers, which are no accesses
)

const (
	// Uncommitted has Wait take even the operations that are in no group yet.
	Uncommitted = -1
	// MaxChannels bounds the channels of a block.
	MaxChannels = 1 << threadBits

	warpsPerGroup = 4
)

// groups is what the lanes of a warp have in one queue.
type groups struct {
	// issued lanes have had an operation.
	issued  uint32
	commits []commit
	// ended says, for each lane, before which epoch it has waited for its operations.
	ended [simd.Lanes]uint64
	// unshared is true if the block has not met since the last wait.
	unshared bool
}

// commit closes a group of the lanes.
type commit struct {
	lanes uint32
	epoch uint64
	// issuers is what happened before the operations, if other warps had a part in them.
	issuers *clock.Clock
}

// queues is a warp's part in asynchronous operations. Most warps never have one.
type queues struct {
	groups [Signalled]groups
	// followed remembers operations that have ended for the whole warp, since one writes many cells.
	followed [64]followedAgents
	// The first warp of a warpgroup keeps the epoch of its last commit, and what happened before its wgmmas.
	matrixEpoch   uint64
	matrixIssuers *clock.Clock
}

type followedAgents struct {
	laneGroup
	byBlock bool
}

func (w *Warp) asynchronous() *queues {
	if w.queues == nil {
		w.queues = new(queues)
	}
	return w.queues
}

func (w *Warp) groupLeader() *Warp { return w.block.warps[w.index&^(warpsPerGroup-1)] }

// Commit closes a group of each lane's operations in a queue.
func (w *Warp) Commit(queue Queue, lanes uint32) {
	if w.queues == nil || lanes&w.queues.groups[queue].issued == 0 {
		return
	}
	g := &w.queues.groups[queue]
	closed := commit{lanes: lanes & g.issued, epoch: w.block.nextEpoch()}
	if queue == MatrixReads {
		leader := w.groupLeader().asynchronous()
		leader.matrixEpoch, closed.issuers = closed.epoch, leader.matrixIssuers
	}
	g.commits = append(g.commits, closed)
}

// Wait ends, for each lane, its operations in a queue but for its last few groups.
func (w *Warp) Wait(queue Queue, lanes uint32, pendingGroups int) {
	if w.queues == nil {
		return
	}
	if pendingGroups == Uncommitted {
		w.Commit(queue, lanes)
		pendingGroups = 0
	}
	g := &w.queues.groups[queue]
	for lanes &= g.issued; lanes != 0; {
		alike, last := g.take(lanes, pendingGroups)
		lanes &^= alike
		if queue == MatrixReads {
			// The warps of a warpgroup multiply as one, so the wait of any is that of all.
			key := clockKey(w.block.ordinal, firstWarpKey+w.groupLeader().index) | queue.key()
			w.known = w.known.Join(last.issuers).With(key, last.epoch)
			continue
		}
		for lane := range simd.EachLane(alike) {
			g.ended[lane] = max(g.ended[lane], last.epoch)
		}
		g.unshared = true
	}
}

// take removes all but the last few groups of the first lane, and of the others that have had the same.
// It returns those lanes, and the latest group that it removed.
func (g *groups) take(lanes uint32, keep int) (alike uint32, last commit) {
	first := lanes & -lanes
	for i, c := range slices.Backward(g.commits) {
		if c.lanes&first == 0 {
			lanes &^= c.lanes
			continue
		}
		lanes &= c.lanes
		if keep--; keep >= 0 {
			continue
		}
		for older := range g.commits[:i+1] {
			g.commits[older].lanes &^= lanes
		}
		g.commits = slices.DeleteFunc(g.commits, func(c commit) bool { return c.lanes == 0 })
		return lanes, c
	}
	return lanes, commit{}
}

// addWaited adds the operations for which the lanes have waited.
func (w *Warp) addWaited(c *clock.Clock, lanes uint32) *clock.Clock {
	if w.queues == nil {
		return c
	}
	for queue := range w.queues.groups {
		if g := &w.queues.groups[queue]; g.unshared {
			c = w.addEnded(c, Queue(queue), lanes, &g.ended)
		}
	}
	return c
}

// addEnded adds the operations of each lane before an epoch, by one key if that says it all.
func (w *Warp) addEnded(c *clock.Clock, queue Queue, lanes uint32, epochs *[simd.Lanes]uint64) *clock.Clock {
	issued, common := w.queues.groups[queue].issued, uint64(0)
	if issued != 0 && issued&^lanes == 0 {
		common = math.MaxUint64
		for lane := range simd.EachLane(issued) {
			common = min(common, epochs[lane])
		}
		c = c.With(clockKey(w.block.ordinal, firstWarpKey+w.index)|queue.key(), common)
	}
	for lane := range simd.EachLane(issued & lanes) {
		if epochs[lane] > common {
			c = c.With(clockKey(w.block.ordinal, w.thread(lane))|queue.key(), epochs[lane])
		}
	}
	return c
}

// shareWaits is for a barrier of the whole block.
func (w *Warp) shareWaits() {
	w.block.known = w.addWaited(w.block.known, w.present)
	for queue := range w.queues.groups {
		w.queues.groups[queue].unshared = false
	}
}

// ReleaseQueue is Release for an arrival that comes once the lanes' operations so far in a queue have ended.
func (w *Warp) ReleaseQueue(queue Queue, lanes uint32) *clock.Clock {
	released := w.Release(lanes)
	if w.queues == nil || queue == Synchronous {
		return released
	}
	var now [simd.Lanes]uint64
	for lane := range now {
		now[lane] = w.block.epoch
	}
	return w.addEnded(released, queue, lanes, &now)
}

// EndChannel adds the copies so far of one of the block's channels to what ReleaseQueue has just returned.
func (b *Block) EndChannel(released *clock.Clock, channel int) *clock.Clock {
	return released.With(clockKey(b.ordinal, channel)|Signalled.key(), b.epoch)
}

// followsAgent reports whether an asynchronous access has ended for every lane, and whether for the whole block.
func (w *Warp) followsAgent(access Stamp) (byWarp, byBlock bool) {
	const golden = 0x9e3779b97f4a7c15
	warp, lane := access.OfWarp(), uint32(1)<<access.Lane()
	memo := &w.asynchronous().followed[uint64(warp)*golden>>58]
	if memo.warp == warp && memo.lanes&lane != 0 {
		return true, memo.byBlock
	}
	d := w.block.detector
	for i, known := range [...]*clock.Clock{w.block.known, w.known} {
		switch {
		case d.coversWarp(known, access):
			*memo = followedAgents{laneGroup{warp, simd.AllLanes}, i == 0}
		case d.covers(known, access):
			*memo = followedAgents{laneGroup{warp, lane}, i == 0}
		default:
			continue
		}
		return true, memo.byBlock
	}
	return false, false
}

// hasWaited reports whether an asynchronous access is a lane's own, and the lane has waited for it.
func (w *Warp) hasWaited(access Stamp, lane int) bool {
	d := w.block.detector
	queue := d.Site(access).Queue
	isOwn := queue < Signalled && d.Block(access) == w.block.ordinal && access.Thread() == w.thread(lane)
	return isOwn && d.stamps.epoch(access) < w.asynchronous().groups[queue].ended[lane]
}

// Phase is the completion of a phase of an mbarrier.
type Phase struct{ key, time uint64 }

// EndPhase returns a new Phase of the block's mbarrier at an address.
func (b *Block) EndPhase(address uint32) Phase {
	return Phase{clockKey(b.ordinal, int(address/8)%(1<<memberBits)) | phases.key(), b.nextEpoch()}
}

// LastRelease is a stamp of a lane from just before the block's last synchronisation, as that of its release is.
func (w *Warp) LastRelease(lane int) Stamp {
	return w.Now(lane) - Stamp(min(w.block.epoch, 1))<<epochShift
}

// AddTo returns a clock that has it.
func (p Phase) AddTo(c *clock.Clock) *clock.Clock { return c.With(p.key, p.time) }

// HasSeen reports whether any of the lanes has waited for a phase, or follows a thread that has.
func (w *Warp) HasSeen(p Phase, lanes uint32) bool {
	if max(w.known.Time(p.key), w.block.known.Time(p.key)) >= p.time {
		return true
	}
	if w.lanes != nil {
		for lane := range simd.EachLane(lanes) {
			if w.lanes[lane].known.Time(p.key) >= p.time {
				return true
			}
		}
	}
	return false
}
