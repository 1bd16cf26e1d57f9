package emu

import (
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// nanosecondsPerLook makes a loop that watches the clock run at about its real pace, and yet alike on every host.
const nanosecondsPerLook = 50

// execute runs lanes from a step until they split, wait, end, or reach until.
func (w *warp) execute(at int, lanes uint32, until int) {
	steps, reached := w.program.Steps, w.reached
	for at < until {
		s := &steps[at]
		reached[at] = true
		w.unaccounted += int64(s.Weight)
		active := lanes
		if s.Guard != program.Zero {
			if active = simd.Mask(&w.registers[s.Guard]); s.Negated {
				active = ^active
			}
			active &= lanes
		}
		if w.tallies != nil {
			w.count(at, active)
		}
		var doubt taint
		if w.taints.blind|w.taints.at(s.Guard).lanes != 0 || w.surveyed != noSite {
			doubt = w.checkControl(at, lanes, active)
		}
		switch {
		case s.Op == program.Branch:
			if s.Guard != program.Zero {
				w.observe(s, active, lanes&^active)
			}
			if active == 0 {
				break
			}
			if active != lanes && w.program.AsksActiveMask {
				w.splitCohorts(active)
			}
			if s.Loop != nil && w.iterate(s.Loop, active) {
				w.park(at+1, lanes&^active, ready)
				w.park(s.Target, active, yielded)
				return
			}
			if active != lanes {
				w.park(at+1, lanes&^active, ready)
				lanes, until = active, min(until, at+1)
			}
			at = s.Target
			continue
		case active == 0:
		case s.Op == program.Batch && !w.taints.active():
			s.Batch.Code.Run(w.registers, active)
		case s.Op == program.Load:
			w.load(s, active)
		case !w.perform(at, active):
			w.park(at+1, lanes&^active, ready)
			return
		}
		if doubt.lanes != 0 {
			s.EachDest(func(r *program.Reg) { w.taints.smear(*r, doubt) })
		}
		at++
	}
	w.park(at, lanes, ready)
}

// perform executes a step that is no branch. It returns false if it has parked or ended the lanes.
func (w *warp) perform(at int, lanes uint32) bool {
	switch s := &w.program.Steps[at]; s.Op {
	case program.Batch:
		w.runTaintedBatch(s.Batch, lanes)
	case program.Arith:
		w.compute(s, nil, lanes)
	case program.Store:
		w.store(s, lanes)
	case program.Observe:
		w.observeComparison(s, lanes)
	case program.Collective:
		return w.collective(at, lanes)
	case program.Barrier:
		w.park(at, lanes, atBarrier)
		w.arriveAtBarrier()
		return false
	case program.Exit:
		w.exit(lanes)
		return false
	case program.ClusterArrive:
		w.arriveAtCluster(s, lanes)
		w.park(at+1, lanes, ready)
		return false
	case program.ClusterWait:
		if !w.waitForCluster(lanes) {
			w.park(at, lanes, atCluster)
			return false
		}
	default:
		w.performRare(s, lanes)
	}
	return true
}

func (w *warp) performRare(s *program.Step, lanes uint32) {
	switch s.Op {
	case program.Atomic:
		w.atomic(s, lanes)
	case program.AsyncCopy:
		w.startCopies(s, lanes)
	case program.AsyncCommit:
		w.commitCopies(lanes)
	case program.AsyncWait:
		w.finishCopies(lanes, int(w.value(s.Sources[0], firstLane(lanes))))
	case program.AsyncFlush:
		w.finishCopies(lanes, -1)
	case program.Fence:
		w.fence(s.Order, lanes)
	case program.Mbarrier:
		w.mbarrier(s, lanes)
	case program.ActiveMask:
		w.activeMask(s, lanes)
	case program.Clock:
		w.taints.define(s.Dests, lanes)
		w.block.cluster.ticks += nanosecondsPerLook
		w.fill(s.Dests[0], lanes, uint64(w.block.cluster.ticks))
	case program.Printf:
		w.printf(s, lanes)
	case program.Assert:
		lane := firstLane(lanes)
		w.fatal(w.finding(result.Assert, s, lane, "the assertion `%s` failed", w.loadString(s, lane, w.value(s.Sources[0], lane))))
	case program.Trap:
		w.fatal(w.finding(result.DeviceFault, s, firstLane(lanes), "the kernel trapped"))
	case program.TooDeep:
		w.unsupported(s, "recursion this deep")
	}
}

func (w *warp) unsupported(s *program.Step, what string) {
	panic(halt{&device.UnsupportedError{What: what, File: s.At.File, Line: s.At.Line}})
}

// evaluate is the portable path: one lane at a time, or once if the operands are the same in every lane.
func (w *warp) evaluate(s *program.Step, lanes uint32) {
	var sources [4]program.Value
	masks := [4]uint64{}
	first, varying := firstLane(lanes), uint32(0)
	for i, v := range s.Sources {
		sources[i], masks[i] = v, 1<<s.Arith.Sources[i].Bits()-1
		if varying&lanes == 0 {
			varying = w.differing(v, first)
		}
	}
	dests := [2]program.Value{1: {Lo: program.Trash, Hi: program.Trash}}
	// A true predicate is stored as all ones.
	scale := [2]uint64{1, 1}
	for i, v := range s.Dests {
		if dests[i] = v; i < len(s.Arith.Dests) && s.Arith.Dests[i] == "pred" {
			scale[i] = uint64(allLanes)
		}
	}
	for lane := range eachLane(lanes) {
		x, y := s.Arith.Eval(w.value(sources[0], lane)&masks[0], w.value(sources[1], lane)&masks[1], w.value(sources[2], lane)&masks[2], w.value(sources[3], lane)&masks[3])
		if varying&lanes == 0 {
			w.fill(dests[1], lanes, y*scale[1])
			w.fill(dests[0], lanes, x*scale[0])
			return
		}
		w.setValue(dests[1], lane, y*scale[1])
		w.setValue(dests[0], lane, x*scale[0])
	}
}

// differing returns the lanes in which a value is not what it is in the given lane.
func (w *warp) differing(v program.Value, lane int) uint32 {
	lo, hi := &w.registers[v.Lo], &w.registers[v.Hi]
	lanes := simd.Differing(lo, lo[lane])
	if v.Hi != program.Zero {
		lanes |= simd.Differing(hi, hi[lane])
	}
	return lanes
}
