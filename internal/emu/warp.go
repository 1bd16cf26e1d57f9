package emu

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/clock"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	lanesPerWarp        = simd.Lanes
	allLanes     uint32 = math.MaxUint32
)

func firstLane(lanes uint32) int { return bits.TrailingZeros32(lanes) }

func eachLane(lanes uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; lanes != 0 && yield(firstLane(lanes)); lanes &= lanes - 1 {
		}
	}
}

// laneRange is the mask of count lanes from first on.
func laneRange(first, count int) uint32 { return uint32((1<<count - 1) << first) }

type groupState uint8

const (
	ready groupState = iota
	yielded
	atCollective
	atBarrier
	atCluster
)

// group is lanes that are at the same step.
type group struct {
	step  int
	lanes uint32
	state groupState
}

// warp is the storage of one warp of a block.
type warp struct {
	*machine
	block *block
	index int
	// present are the lanes that the block's size leaves.
	present      uint32
	registers    []simd.Vector
	blockPresets []program.Preset
	locals       []*region
	// groups holds every live lane, but for those that are running.
	groups  []group
	cohorts []uint32
	watches []watch
	copies  []pendingCopy
	taints  taints
	warpState
}

type warpState struct {
	live uint32
	// idle lanes are known to spin for as long as memory stays at idleVersion.
	idle        uint32
	idleVersion uint64
	idleLoop    *program.Loop
	// waitingAt is the block's barrier that the whole warp has arrived at.
	waitingAt                     *barrier
	clusterArrived, clusterPassed uint32
	clusterClock                  *clock.Clock
	// committed counts each lane's groups of asynchronous copies.
	committed *[lanesPerWarp]int
	warpOrder
}

func (b *block) newWarp(index int) *warp {
	m := b.machine
	w := &warp{
		machine: m, block: b, index: index,
		present:   laneRange(0, min(lanesPerWarp, m.threads-index*lanesPerWarp)),
		registers: make([]simd.Vector, m.program.Registers),
		watches:   make([]watch, len(m.program.Loops)),
		taints:    newTaints(m.program),
	}
	for _, v := range m.program.Locals {
		r := variableRegion(v)
		r.space, r.size, r.blank = ptx.Local, v.Size*lanesPerWarp, m.checked
		w.locals = append(w.locals, r)
	}
	w.loadPresets()
	return w
}

func (w *warp) start() {
	w.warpState = warpState{live: w.present}
	w.groups, w.copies = append(w.groups[:0], group{lanes: w.present}), w.copies[:0]
	w.cohorts = append(w.cohorts[:0], w.present)
	for _, preset := range w.blockPresets {
		simd.Fill(&w.registers[preset.Reg], uint32(w.block.register(preset.Special)), allLanes)
	}
	for _, r := range w.locals {
		r.stale = true
	}
	for i := range w.watches {
		w.watches[i].restart()
	}
	w.startTaints()
}

func (w *warp) thread(lane int) int { return w.index*lanesPerWarp + lane }

func (w *warp) value(v program.Value, lane int) uint64 {
	return uint64(w.registers[v.Hi][lane])<<32 | uint64(w.registers[v.Lo][lane])
}

func (w *warp) setValue(v program.Value, lane int, value uint64) {
	w.registers[v.Hi][lane], w.registers[v.Lo][lane] = uint32(value>>32), uint32(value)
}

func (w *warp) fill(v program.Value, lanes uint32, value uint64) {
	if v.Hi != program.Trash {
		simd.Fill(&w.registers[v.Hi], uint32(value>>32), lanes)
	}
	simd.Fill(&w.registers[v.Lo], uint32(value), lanes)
}

// park leaves lanes at a step, with any others that are there for the same reason.
func (w *warp) park(step int, lanes uint32, state groupState) {
	if lanes == 0 {
		return
	}
	for i := range w.groups {
		if g := &w.groups[i]; g.step == step && g.state == state {
			g.lanes |= lanes
			return
		}
	}
	w.groups = append(w.groups, group{step, lanes, state})
}

// pick takes the ready lanes that are furthest behind. They may run until they reach the next that are ready, at until.
func (w *warp) pick() (step int, lanes uint32, until int) {
	step, until = math.MaxInt, math.MaxInt
	for _, g := range w.groups {
		if g.state == ready {
			step = min(step, g.step)
		}
	}
	kept := w.groups[:0]
	for _, g := range w.groups {
		if g.state == ready && g.step == step {
			lanes |= g.lanes
			continue
		}
		if g.state == ready {
			until = min(until, g.step)
		}
		kept = append(kept, g)
	}
	w.groups = kept
	return step, lanes, until
}

// run executes the warp until all its lanes wait, and reports whether any wait for memory to change.
func (w *warp) run() bool {
	if w.waitingAt != nil {
		return false
	}
	for i := range w.groups {
		if g := &w.groups[i]; g.state == yielded {
			g.state = ready
		}
	}
	for {
		step, lanes, until := w.pick()
		if lanes == 0 {
			break
		}
		if lanes&^w.idle != 0 || w.idleVersion != w.version {
			w.progress++
		}
		w.execute(step, lanes, until)
	}
	if w.has(yielded) {
		return true
	}
	if w.has(atCollective) && !w.has(atCluster) {
		w.reportMissingLanes()
	}
	return false
}

func (w *warp) has(state groupState) bool {
	return slices.ContainsFunc(w.groups, func(g group) bool { return g.state == state })
}

// exit ends lanes. Nothing waits for them any longer.
func (w *warp) exit(lanes uint32) {
	if w.live &^= lanes; w.live == 0 {
		w.block.retire(w)
	} else {
		w.matchCollectives()
		w.arriveAtBarrier()
	}
	if w.block.cluster.arriving {
		w.block.cluster.settleBarrier()
	}
}
