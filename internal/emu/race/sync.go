package race

import (
	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// Sync is the effect of a barrier of the whole block.
// A fence before it counts for every thread after it, as it does in hardware.
func (b *Block) Sync() {
	b.barrierEpoch = b.nextEpoch()
	var unfenced uint32
	var fenced byScope
	for _, w := range b.warps {
		b.known, b.staged = b.known.Join(w.known), b.staged.Join(w.staged)
		unfenced |= w.unfenced
		w.known, w.staged, w.pairEpochs, w.party = nil, nil, nil, Party(w.index)
		if w.queues != nil {
			w.shareWaits()
		}
	}
	for _, w := range b.warps {
		if w.lanes == nil {
			continue
		}
		for lane := range w.lanes {
			own := &w.lanes[lane]
			b.known = b.known.Join(own.known)
			if unfenced != 0 || fenced[DeviceScope] == nil {
				fenced.join(&own.fenced)
			}
			own.known, own.fenced = nil, byScope{}
		}
	}
	if unfenced == 0 && fenced[DeviceScope] != nil {
		// One key says what would take one for each thread.
		all := b.known.With(clockKey(b.ordinal, wholeBlock), b.barrierEpoch)
		fenced = byScope{all, all, all}
	}
	b.fenced.join(&fenced)
}

// SyncWarps is the effect of a barrier at which only some warps wait, and to which others released without waiting.
func (b *Block) SyncWarps(waiting uint32, released *clock.Clock) {
	for index := range simd.EachLane(waiting) {
		w := b.warps[index]
		released = released.Join(w.Release(w.live))
	}
	for index := range simd.EachLane(waiting) {
		w := b.warps[index]
		w.Acquire(w.live, released)
	}
}

// LanesDiffer reports whether lanes may know what the rest of the warp does not. If not, Exchange does nothing.
func (w *Warp) LanesDiffer() bool { return w.lanes != nil }

// Exchange is the effect of a shuffle or a vote. It orders none of the lanes' own accesses, but one lane
// may wait on a flag for all, as cooperative groups have it do.
func (w *Warp) Exchange(members uint32) {
	if w.lanes == nil {
		return
	}
	known := w.pooled(members).known
	for lane := range simd.EachLane(members) {
		w.lanes[lane].known = known
	}
}

// Sync is the effect of __syncwarp. The members are the live lanes among those that its mask names.
func (w *Warp) Sync(members, named uint32) {
	if w.block.detector.Off {
		return
	}
	now := w.block.nextEpoch()
	if w.lanes != nil {
		pool := w.pooled(members)
		for lane := range simd.EachLane(members) {
			w.lanes[lane].known, w.lanes[lane].fenced = pool.known, pool.fenced
		}
	}
	if w.queues != nil {
		w.Acquire(members, w.addWaited(w.known, named))
	}
	if w.present&^named == 0 {
		w.syncEpoch, w.pairEpochs, w.party = now, nil, w.party.Next()
		return
	}
	if w.pairEpochs == nil {
		w.pairEpochs = new([simd.Lanes][simd.Lanes]uint64)
	}
	var epochs [simd.Lanes]uint64
	for lane := range simd.EachLane(members) {
		for other, epoch := range &w.pairEpochs[lane] {
			epochs[other] = max(epochs[other], epoch)
		}
	}
	// A lane that has exited is not waited for, since all that it did is over.
	for lane := range simd.EachLane(named) {
		epochs[lane] = now
	}
	for lane := range simd.EachLane(members) {
		w.pairEpochs[lane] = epochs
	}
}
