package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/ptx"
)

// warp is the storage of one warp of a block. It steps through the program, and hands each step to one of its parts.
type warp struct {
	program *program.Program
	attempt *attempt
	worker  *worker
	log     *log
	block   *block
	index   int
	// present are the lanes that the block's size leaves.
	present uint32

	registers registerFile
	lanes     laneScheduler
	cohorts   cohorts
	taints    taints
	order     *race.Warp

	machine     machineUnit
	memory      memoryUnit
	collectives collectiveUnit
	matrices    matrixUnit
	undefined   undefinedTracker
	races       raceChecker
	loops       loopWatcher

	// waitsAtBarrier is true while the whole warp waits at one of its block's barriers.
	waitsAtBarrier bool
	ticket         clusterTicket
	// awaited is the mbarrier of its last test, if that failed.
	awaited *mbarrier
}

func newWarp(b *block, index int) *warp {
	l := b.worker.launch
	w := &warp{
		program: l.program, attempt: b.worker.attempt, worker: b.worker, log: b.worker.log, block: b, index: index,
		present:   simd.LaneRange(0, min(simd.Lanes, l.grid.threads-index*simd.Lanes)),
		registers: b.storage.registersOf(index, l.kernel.registers()),
		taints:    newTaints(l.program),
	}
	w.order = b.order.AddWarp(w.present)
	w.memory = newMemoryUnit(w)
	w.collectives = collectiveUnit{w}
	w.matrices = newMatrixUnit(w)
	w.undefined = undefinedTracker{warp: w}
	w.races = raceChecker{w}
	w.loops = newLoopWatcher(w)
	w.machine = newMachineUnit(w)
	l.loadPresets(w.registers, index)
	return w
}

func (w *warp) start() {
	w.waitsAtBarrier, w.ticket, w.awaited = false, clusterTicket{}, nil
	w.lanes.start(w.present)
	w.cohorts = append(w.cohorts[:0], w.present)
	w.memory.start()
	w.machine.start()
	w.matrices.start()
	w.undefined.start()
	w.loops.start()
}

// run executes the warp until all its lanes wait, and reports whether any wait for memory to change.
func (w *warp) run() bool {
	if w.waitsAtBarrier {
		return false
	}
	w.lanes.wake(yielded)
	for {
		step, lanes, until := w.lanes.pick()
		if lanes == 0 {
			break
		}
		if !w.loops.areIdle(lanes) {
			w.worker.progress++
		}
		if w.execute(step, lanes, until); w.waitsAtBarrier || w.lanes.live == 0 {
			return false
		}
	}
	if w.lanes.in(yielded) != 0 {
		return true
	}
	if w.lanes.in(atCollective) != 0 && w.lanes.in(atCluster) == 0 {
		w.collectives.reportMissingLanes()
	}
	return false
}

// exit ends lanes. Nothing waits for them any longer.
func (w *warp) exit(lanes uint32) {
	w.lanes.live &^= lanes
	w.order.Exit(lanes)
	if w.lanes.live == 0 {
		w.matrices.finish()
		w.block.retire(w)
	} else {
		w.collectives.match()
		w.block.barriers.arrive(w)
	}
	w.block.cluster.barrier.settle()
}

// differing returns the lanes in which a register does not hold a value.
func (w *warp) differing(r program.Reg, value uint32) uint32 {
	if w.program.IsConstant(r) {
		return truth(w.registers[r][0] != value)
	}
	return simd.Differing(&w.registers[r], value)
}

func (w *warp) thread(lane int) int { return w.index*simd.Lanes + lane }

func (w *warp) describeLane(lane int) string {
	return w.worker.launch.grid.describeThread(w.block.ordinal, w.thread(lane))
}

func (w *warp) describeWait(g group) string {
	return fmt.Sprintf("%s waits at %v", w.describeLane(simd.FirstLane(g.lanes)), w.program.Steps[g.step].At)
}

func (w *warp) finding(kind result.Kind, s *program.Step, lane int, format string, args ...any) result.Finding {
	return result.Finding{
		Kind: kind, File: s.At.File, Line: s.At.Line,
		Message: fmt.Sprintf(format, args...), Details: []string{w.describeLane(lane) + calledFrom(s.Caller())},
	}
}

// advised adds what to do about a finding.
func advised(f result.Finding, format string, args ...any) result.Finding {
	f.Details = append(f.Details, plain.Hint(format, args...))
	return f
}

func calledFrom(caller ptx.Position) string {
	if caller.Line == 0 {
		return ""
	}
	return fmt.Sprintf(", called from %v", caller)
}
