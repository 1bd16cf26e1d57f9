package emu

import (
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// nanosecondsPerLook makes a loop that watches the clock run at about its real pace, and yet alike on every host.
const nanosecondsPerLook = 50

// execute runs lanes from a step until they split, wait, end, or reach until.
func (w *warp) execute(at int, lanes uint32, until int) {
	steps, worker := w.program.Steps, w.worker
	reached := worker.coverage.reached
	for at < until {
		if w.machine.canRun(at) {
			if at = w.machine.run(at, lanes, until); at >= until {
				break
			}
		}
		s := &steps[at]
		reached[at] = true
		worker.pendingWork += int64(s.Weight)
		active := lanes
		if s.Guard != program.Zero {
			active &= simd.Mask(&w.registers[s.Guard]) ^ truth(s.Negated)
		}
		if worker.tallies != nil {
			count(&worker.tallies[at], s, w.registers, active)
		}
		var undefinedGuard taint
		if w.taints.adrift|w.taints.at(s.Guard).lanes != 0 {
			undefinedGuard = w.undefined.checkControl(at, lanes)
		}
		switch {
		case s.Op == program.Branch:
			if s.Guard != program.Zero {
				worker.coverage.observe(s, active, lanes&^active)
			}
			if active == 0 {
				break
			}
			if active != lanes && w.program.AsksActiveMask {
				w.cohorts.split(active)
			}
			if s.Loop != nil && w.loops.iterate(s.Loop, active) {
				w.lanes.park(at+1, lanes&^active, ready)
				w.lanes.park(s.Target, active, yielded)
				return
			}
			if active != lanes {
				w.lanes.park(at+1, lanes&^active, ready)
				lanes, until = active, min(until, at+1)
			}
			at = s.Target
			continue
		case active == 0:
		case s.Op == program.Load:
			w.memory.load(at, active)
		case !w.perform(at, active):
			w.lanes.park(at+1, lanes&^active, ready)
			return
		}
		if undefinedGuard.lanes != 0 {
			s.EachDest(func(r *program.Reg) { w.taints.smear(*r, undefinedGuard) })
		}
		at++
	}
	w.lanes.park(at, lanes, ready)
}

// perform executes a step that is no branch. It returns false if it has parked or ended the lanes.
func (w *warp) perform(at int, lanes uint32) bool {
	switch s := &w.program.Steps[at]; s.Op {
	case program.Batch:
		w.undefined.runBatch(at, lanes)
	case program.Arith:
		w.undefined.carry(s, lanes)
		w.registers.evaluate(s, lanes)
	case program.Store:
		w.memory.store(at, lanes)
	case program.Atomic:
		w.memory.atomic(at, lanes)
	case program.Observe:
		w.worker.coverage.observeComparison(s, w.registers, lanes)
	case program.Collective:
		return w.collectives.arrive(at, lanes)
	case program.MatrixOp:
		return w.matrices.perform(at, lanes)
	case program.Barrier:
		w.lanes.park(at, lanes, atBarrier)
		w.block.barriers.arrive(w)
		return false
	case program.Exit:
		w.exit(lanes)
		return false
	case program.ClusterArrive:
		w.block.cluster.barrier.arrive(w, s, lanes)
		w.lanes.park(at+1, lanes, ready)
		return false
	case program.ClusterWait:
		if !w.block.cluster.barrier.wait(w, lanes) {
			w.lanes.park(at, lanes, atCluster)
			return false
		}
	default:
		w.performRare(s, lanes)
	}
	return true
}

func (w *warp) performRare(s *program.Step, lanes uint32) {
	switch first := simd.FirstLane(lanes); s.Op {
	case program.AsyncCopy:
		w.transferOf(s).copySmall(lanes)
	case program.BulkCopy:
		w.transferOf(s).copyBulk(lanes)
	case program.AsyncCommit:
		w.order.Commit(s.Queue, lanes)
	case program.AsyncWait:
		w.order.Wait(s.Queue, lanes, int(w.registers.get(s.Sources[0], first)))
	case program.ProxyFence:
		w.order.FenceProxy(s.Proxy, lanes)
	case program.AcquireMap:
		for lane := range simd.EachLane(lanes) {
			address := w.registers.get(s.Sources[0], lane)
			if alike := lanes &^ w.registers.differing(s.Sources[0], lane); simd.FirstLane(alike) == lane {
				w.order.AcquireMap(address, alike)
			}
		}
	case program.Fence:
		w.order.Fence(s.Order, lanes)
	case program.Mbarrier:
		w.block.cluster.mbarriers.perform(w, s, lanes)
	case program.ActiveMask:
		w.collectives.activeMask(s, lanes)
	case program.Clock:
		w.taints.define(s.Dests, lanes)
		w.block.cluster.nanoseconds += nanosecondsPerLook
		w.registers.fill(s.Dests[0], lanes, uint64(w.block.cluster.nanoseconds))
	case program.Printf:
		for lane := range simd.EachLane(lanes) {
			runtimeCall{w, s, lane}.printf()
		}
	case program.Assert:
		condition := runtimeCall{w, s, first}.text(w.registers.get(s.Sources[0], first))
		w.log.fatal(w.finding(result.Assert, s, first, "the assertion `%s` failed", condition))
	case program.Trap:
		w.log.fatal(w.finding(result.DeviceFault, s, first, "the kernel trapped"))
	case program.Refused, program.TooDeep:
		panic(halt{s.Refusal})
	}
}
