package emu

import (
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
)

const mostWarps = 32

// block is the storage of one block. A machine uses it for one after another.
type block struct {
	machine *machine
	cluster *cluster
	rank    int
	warps   []*warp
	shared  []*region
	// visits is indexed by the visitor's rank and warp.
	visits []visit
	blockState
}

type blockState struct {
	ordinal int64
	index   device.Dim3
	// liveWarps has a bit for each.
	liveWarps uint32
	barriers  [namedBarriers]barrier
	// clusterPhase is that of the last cluster barrier that one of its threads waited for.
	clusterPhase int
	blockOrder
}

func (m *machine) newBlock(c *cluster, rank int) *block {
	b := &block{machine: m, cluster: c, rank: rank}
	for i, v := range m.program.Shared {
		r := variableRegion(v)
		r.tracked, r.blank = m.checked, m.checked && i != program.ReservedShared
		if i == program.DynamicShared {
			r.size, r.end = m.Shared, m.Shared
		}
		b.shared = append(b.shared, r)
	}
	if m.clusterSize > 1 {
		b.visits = make([]visit, m.clusterSize*mostWarps)
	}
	for index := range warpsOf(m.threads) {
		b.warps = append(b.warps, b.newWarp(index))
	}
	return b
}

func (b *block) start(ordinal int64) {
	m := b.machine
	b.blockState = blockState{ordinal: ordinal, index: m.blockIndex(ordinal), liveWarps: laneRange(0, len(b.warps))}
	b.first = m.stamps.firstOf(ordinal)
	clear(b.visits)
	for _, r := range b.shared {
		r.stale = true
	}
	for _, w := range b.warps {
		w.start()
	}
}

func (b *block) retire(w *warp) {
	if b.liveWarps &^= 1 << w.index; b.liveWarps == 0 {
		b.cluster.liveBlocks--
		b.checkVisits()
		return
	}
	for name := range b.barriers {
		if b.barriers[name].arrived != 0 {
			b.settleBarrier(&b.barriers[name])
		}
	}
}
