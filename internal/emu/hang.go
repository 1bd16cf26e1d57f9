package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/native"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// loopWatcher finds the loops of a warp that never end, and those that wait for other threads.
type loopWatcher struct {
	warp    *warp
	watches []watch
	states  []native.LoopState
	// idle lanes are known to spin in idleLoop for as long as memory stays at idleVersion.
	idle        uint32
	idleVersion uint64
	idleLoop    *program.Loop
}

// watch looks for a repeat of what decides a loop, by Brent's method: it saves the state after 1, 2, 4... looks.
type watch struct {
	// Once the state has repeated, one more iteration shows whether it changes at all.
	*native.LoopState
	// lastVersion is that of memory at the look before.
	lastVersion  uint64
	savedVersion uint64
	saved        []simd.Vector
}

func newLoopWatcher(w *warp) loopWatcher {
	l := loopWatcher{warp: w, states: make([]native.LoopState, len(w.program.Loops)), watches: make([]watch, len(w.program.Loops))}
	for i := range l.states {
		l.watches[i].LoopState = &l.states[i]
	}
	return l
}

func (l *loopWatcher) start() {
	l.idle, l.idleVersion, l.idleLoop = 0, 0, nil
	clear(l.states)
}

func (l *loopWatcher) areIdle(lanes uint32) bool {
	return lanes&^l.idle == 0 && l.idleVersion == l.warp.worker.version
}

// iterate is called as lanes go round a loop. It reports whether they should let others run.
func (l *loopWatcher) iterate(loop *program.Loop, lanes uint32) bool {
	clear(l.states[loop.Index+1:][:loop.Nested])
	t := &l.watches[loop.Index]
	t.Iterations++
	if t.Endless {
		l.reportEndless(loop, t, lanes)
	}
	l.warp.worker.checkInSometimes()
	return (loop.Polls || t.Iterations%native.InspectEvery == 0 || l.idleLoop == loop) && l.inspect(loop, t, lanes)
}

func (l *loopWatcher) inspect(loop *program.Loop, t *watch, lanes uint32) bool {
	version := l.warp.worker.version
	if l.idleVersion != version {
		l.idle, l.idleVersion, l.idleLoop = 0, version, nil
	}
	if l.idleLoop == loop && lanes&^l.idle == 0 {
		return true
	}
	outdated := loop.ReadsMemory && t.savedVersion != version
	if !outdated && l.repeats(loop, t, lanes) {
		if loop.ReadsMemory {
			l.idle, l.idleLoop = l.idle|lanes, loop
		} else {
			t.Endless = true
		}
		return loop.ReadsMemory
	}
	t.Looks++
	if outdated && loop.Polls || t.Looks&(t.Looks-1) == 0 {
		t.SavedLanes, t.savedVersion, t.saved = lanes, version, t.saved[:0]
		for _, r := range loop.Deciding {
			t.saved = append(t.saved, l.warp.registers[r])
		}
	}
	// A loop that changes memory, as one of compare-and-swap does, is getting somewhere.
	stuck := t.lastVersion == version
	t.lastVersion = version
	return loop.Polls && (stuck || t.Iterations%native.InspectEvery == 0)
}

func (l *loopWatcher) repeats(loop *program.Loop, t *watch, lanes uint32) bool {
	if t.SavedLanes != lanes || loop.Opaque || loop.CrossLane && lanes != l.warp.lanes.live {
		return false
	}
	for i, r := range loop.Deciding {
		for lane := range simd.EachLane(lanes) {
			if t.saved[i][lane] != l.warp.registers[r][lane] {
				return false
			}
		}
	}
	return true
}

func (l *loopWatcher) reportEndless(loop *program.Loop, t *watch, lanes uint32) {
	why, advice := "what its condition depends on goes round in a cycle", "look for a counter that wraps around, or a signed value compared as unsigned"
	if l.repeats(loop, t, lanes) {
		why, advice = "an iteration changes nothing that its condition depends on", "look for a step that is missing, or that is 0 at this size"
	}
	l.warp.log.fatal(advised(l.finding(loop, t.SavedLanes, why), "%s", advice))
}

func (l *loopWatcher) finding(loop *program.Loop, lanes uint32, why string) result.Finding {
	return l.warp.finding(result.Hang, &program.Step{At: loop.At}, simd.FirstLane(lanes), "this loop never ends: %s", why)
}

// reportDeadlock explains why no thread of the cluster can go on, while some clusters have not started.
func (c *cluster) reportDeadlock(unstarted int64) {
	c.eachWarp(func(w *warp) { w.matrices.group.explainDeadlock() })
	var spinning, waiting *warp
	var others []string
	c.eachWarp(func(w *warp) {
		switch {
		case w.lanes.live == 0:
		case w.loops.idleLoop != nil && w.loops.areIdle(w.loops.idle):
			// Bytes that never come are the cause of any other wait.
			if spinning == nil || w.awaited.lacksBytes() && !spinning.awaited.lacksBytes() {
				spinning = w
			}
		case waiting == nil:
			waiting = w
		case len(others) == 0 && w.lanes.groups[0].step != waiting.lanes.groups[0].step:
			others = append(others, w.describeWait(w.lanes.groups[0]))
		}
	})
	if spinning == nil {
		const deadlock = "deadlock: this barrier waits for threads that never arrive"
		g := waiting.lanes.groups[0]
		f := waiting.finding(result.Hang, &waiting.program.Steps[g.step], simd.FirstLane(g.lanes), deadlock)
		f.Details = append(f.Details, others...)
		waiting.log.fatal(advised(f, "every thread that the barrier counts must reach it; look for a branch that keeps some away"))
	}
	loops := &spinning.loops
	why := "it waits for a change to memory that no running thread makes"
	if spinning.awaited != nil {
		why = spinning.awaited.describeWait(spinning, loops.idle)
	}
	f := loops.finding(loops.idleLoop, loops.idle, why)
	if waiting != nil {
		f.Details = append(f.Details, waiting.describeWait(waiting.lanes.groups[0]))
	}
	if g := spinning.worker.launch.grid; unstarted > 0 {
		const full = "the device holds %d blocks at once, and %d more cannot start until one of them ends"
		f.Details = append(f.Details, fmt.Sprintf(full, g.resident*g.clusterSize, unstarted*int64(g.clusterSize)))
	}
	spinning.log.fatal(f)
}
