package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// inspectEvery is how many iterations pass between looks at a loop that waits for nothing.
const inspectEvery = 64

// watch looks for a repeat of what decides a loop, by Brent's method: it saves the state after 1, 2, 4... looks.
type watch struct {
	iterations, looks uint64
	// lastVersion is that of memory at the look before.
	lastVersion  uint64
	savedLanes   uint32
	savedVersion uint64
	saved        []simd.Vector
}

func (t *watch) restart() { t.iterations, t.looks, t.savedLanes = 0, 0, 0 }

// iterate is called as lanes go round a loop. It reports whether they should let others run.
func (w *warp) iterate(loop *program.Loop, lanes uint32) bool {
	for i := range loop.Nested {
		w.watches[loop.Index+1+i].restart()
	}
	t := &w.watches[loop.Index]
	t.iterations++
	w.accountSometimes()
	return (loop.Polls || t.iterations%inspectEvery == 0 || w.idleLoop == loop) && w.inspect(loop, t, lanes)
}

func (w *warp) inspect(loop *program.Loop, t *watch, lanes uint32) bool {
	if w.idleVersion != w.version {
		w.idle, w.idleVersion, w.idleLoop = 0, w.version, nil
	}
	if w.idleLoop == loop && lanes&^w.idle == 0 {
		return true
	}
	outdated := loop.ReadsMemory && t.savedVersion != w.version
	if !outdated && w.repeats(loop, t, lanes) {
		if !loop.ReadsMemory {
			w.fatal(w.loopFinding(loop, lanes, "this loop never ends: an iteration changes nothing that its condition depends on"))
		}
		w.idle, w.idleLoop = w.idle|lanes, loop
		return true
	}
	if t.looks++; outdated && loop.Polls || t.looks&(t.looks-1) == 0 {
		t.savedLanes, t.savedVersion, t.saved = lanes, w.version, t.saved[:0]
		for _, r := range loop.Deciding {
			t.saved = append(t.saved, w.registers[r])
		}
	}
	// A loop that changes memory, as one of compare-and-swap does, is getting somewhere.
	stuck := t.lastVersion == w.version
	t.lastVersion = w.version
	return loop.Polls && (stuck || t.iterations%inspectEvery == 0)
}

func (w *warp) repeats(loop *program.Loop, t *watch, lanes uint32) bool {
	if t.savedLanes != lanes || loop.Opaque || loop.CrossLane && lanes != w.live {
		return false
	}
	for i, r := range loop.Deciding {
		for lane := range eachLane(lanes) {
			if t.saved[i][lane] != w.registers[r][lane] {
				return false
			}
		}
	}
	return true
}

func (w *warp) loopFinding(loop *program.Loop, lanes uint32, message string) result.Finding {
	return w.finding(result.Hang, &program.Step{At: loop.At}, firstLane(lanes), "%s", message)
}

// reportDeadlock explains why no thread of the cluster can go on, while some clusters have not started.
func (c *cluster) reportDeadlock(unstarted int64) {
	var spinning, waiting *warp
	var others []string
	c.eachWarp(func(w *warp) {
		switch {
		case w.live == 0:
		case w.idleLoop != nil && w.idleVersion == w.version:
			if spinning == nil {
				spinning = w
			}
		case waiting == nil:
			waiting = w
		case len(others) == 0 && w.groups[0].step != waiting.groups[0].step:
			others = append(others, w.describeWait(w.groups[0]))
		}
	})
	if spinning == nil {
		g := waiting.groups[0]
		f := waiting.finding(result.Hang, &waiting.program.Steps[g.step], firstLane(g.lanes), "deadlock: this barrier waits for threads that never arrive")
		f.Details = append(f.Details, others...)
		waiting.fatal(f)
	}
	f := spinning.loopFinding(spinning.idleLoop, spinning.idle, "this loop never ends: it waits for a change to memory that no running thread makes")
	if waiting != nil {
		f.Details = append(f.Details, waiting.describeWait(waiting.groups[0]))
	}
	if m := spinning.machine; unstarted > 0 {
		f.Details = append(f.Details, fmt.Sprintf("the device holds %d blocks at once, and %d more cannot start until one of them ends",
			m.resident*m.clusterSize, unstarted*int64(m.clusterSize)))
	}
	spinning.fatal(f)
}

func (w *warp) describeWait(g group) string {
	return fmt.Sprintf("%s waits at %s", w.describeLane(firstLane(g.lanes)), describePosition(w.program.Steps[g.step].At))
}
