package emu

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/native"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// block is the storage of one block of a cluster.
type block struct {
	worker  *worker
	cluster *cluster
	rank    int
	warps   []*warp
	shared  []*memory.Region
	order   *race.Block
	storage *blockStorage
	// screened are the shared variables that have a screen.
	screened []*memory.Region
	// Its warps share windows, and opensLocal says into which local variables any leads.
	windows    []native.Window
	opensLocal []bool

	ordinal int64
	index   device.Dim3
	// liveWarps has a bit for each.
	liveWarps uint32
	barriers  namedBarriers
	// clusterPhase is that of the last cluster barrier that one of its threads waited for.
	clusterPhase int
	// visits is indexed by the visitor's rank and warp.
	visits   []visit
	channels channels
}

func newBlock(w *worker, c *cluster, rank int) *block {
	l := w.launch
	b := &block{worker: w, cluster: c, rank: rank, order: w.attempt.detector.NewBlock(), storage: l.kernel.takeStorage()}
	b.barriers.block = b
	for i, v := range l.program.Shared {
		if l.program.HasDynamicShared && i == len(l.program.Shared)-1 {
			v.Size = l.request.Shared
		}
		r := memory.NewShared(v, &b.storage.pages[i], w.attempt.followsUndefined && i != program.ReservedShared)
		b.shared = append(b.shared, r)
		if w.attempt.screened[i] {
			r.Screen, b.screened = &b.storage.screens[i], append(b.screened, r)
			r.Screen.Reset(int(r.End), l.kernel.cellBytes[i])
		}
	}
	if code := l.kernel.code; code != nil {
		b.windows = make([]native.Window, code.Windows)
	}
	b.opensLocal = make([]bool, len(l.program.Locals))
	if l.grid.clusterSize > 1 {
		b.visits = make([]visit, l.grid.clusterSize*l.grid.warps())
	}
	for index := range l.grid.warps() {
		b.warps = append(b.warps, newWarp(b, index))
	}
	return b
}

func (b *block) start(ordinal int64) {
	b.ordinal, b.index = ordinal, b.worker.launch.grid.blockIndex(ordinal)
	b.liveWarps, b.clusterPhase = simd.LaneRange(0, len(b.warps)), 0
	b.order.Start(ordinal)
	b.barriers.reset()
	clear(b.visits)
	b.channels = b.channels[:0]
	for _, r := range b.shared {
		r.Clear()
		if r.Screen != nil {
			// A window may lead into it.
			r.Whole()
		}
	}
	for _, preset := range b.worker.launch.kernel.ofBlock {
		value := uint32(b.register(preset))
		for _, w := range b.warps {
			simd.Fill(&w.registers[preset.reg], value, simd.AllLanes)
		}
	}
	for _, w := range b.warps {
		w.start()
	}
}

func (b *block) retire(w *warp) {
	b.liveWarps &^= 1 << w.index
	if b.liveWarps != 0 {
		b.barriers.settleAll()
		return
	}
	b.requireClear()
	b.cluster.liveBlocks--
	b.checkVisits()
}

// checkVisits makes sure, as a block ends, that it has waited for those that use its shared memory.
func (b *block) checkVisits() {
	check := func(access race.Stamp) {
		follows := func(w *warp) bool { return w.order.AnyFollows(access) }
		if access != 0 && !slices.ContainsFunc(b.warps, follows) {
			b.reportEarlyExit(access)
		}
	}
	for _, v := range b.visits {
		if b.clusterPhase < v.phase {
			check(v.access)
		}
	}
	for _, other := range b.cluster.blocks {
		for _, c := range other.channels {
			if other == b {
				check(c.lastSent)
			} else if c.bar.block == b {
				check(c.last)
			}
		}
	}
}

func (b *block) reportEarlyExit(access race.Stamp) {
	const tooLate = "accesses the shared memory of block %d of the cluster, which may have exited: " +
		"synchronise the cluster before it ends"
	const inFlight = "a bulk copy uses the shared memory of block %d of the cluster, which may exit first: " +
		"it must wait for the copy's mbarrier, or for a thread that has, before it ends"
	a, message := b.worker.attempt, tooLate
	if access.IsAsync() {
		message = inFlight
	}
	at := a.detector.Site(access).At
	b.worker.log.report(result.Finding{
		Kind: result.Race, File: at.File, Line: at.Line,
		Message: fmt.Sprintf(message, b.rank), Details: []string{a.describeThread(access)},
	})
}
