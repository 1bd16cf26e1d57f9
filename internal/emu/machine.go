package emu

import (
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/native"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// machineUnit runs a warp's steps as machine code.
type machineUnit struct {
	warp *warp
	// code is nil on the portable path.
	code  *native.Code
	frame native.Frame
}

func newMachineUnit(w *warp) machineUnit {
	u := machineUnit{warp: w, code: w.worker.launch.kernel.code, frame: native.Frame{
		Registers: w.registers, Tainted: w.taints.marked, Loops: w.loops.states, Windows: w.block.windows,
		Reached: w.worker.coverage.reached, Outcomes: w.worker.coverage.outcomes,
	}}
	for range w.memory.locals {
		u.frame.Locals = append(u.frame.Locals, nil)
	}
	return u
}

// start makes the local variables ready that a window may reach.
func (u *machineUnit) start() {
	for index := range u.frame.Locals {
		if u.warp.block.opensLocal[index] {
			u.frame.Locals[index] = u.warp.memory.locals[index].Whole()
		}
	}
}

func (u *machineUnit) canRun(at int) bool {
	return u.code != nil && u.code.Has(at) && u.warp.taints.adrift == 0 && u.warp.worker.tallies == nil
}

// run returns the first step that it has not run.
func (u *machineUnit) run(at int, lanes uint32, until int) int {
	w, f := u.warp, &u.frame
	f.Work, f.Version, f.Orders, f.IdleLoop = w.worker.pendingWork, w.worker.version, w.order.LanesDiffer(), -1
	if loop := w.loops.idleLoop; loop != nil {
		f.IdleLoop = int32(loop.Index)
	}
	f.Party = w.order.Party()
	at = u.code.Run(f, at, lanes, until)
	w.worker.pendingWork, w.worker.version = f.Work, f.Version
	return at
}

// openWindow lets the machine code serve a step's next accesses to the region that a lane has just reached, if they need
// no shadow.
func (u *machineUnit) openWindow(step int, base uint64, at *span) {
	w, r := u.warp, at.region
	if u.code == nil || r == bounceRegion || r.Whole() == nil && r.Frozen() == nil || !r.IsDense() {
		return
	}
	window, a := u.code.WindowOf(&u.frame, step), w.program.Steps[step].Access
	var trace *race.Trace
	switch {
	case window == nil:
		return
	case r.Space == ptx.Local:
		if a.Space != ptx.Local && a.Space != ptx.Generic {
			return
		}
		u.shareLocal(base, a)
	case w.races.screens(r, a):
		trace = r.Screen.TraceOf(&a.Use)
	case r.Frozen() != nil:
		trace = &w.worker.readsOf(r, a.Site).Trace
	case !r.ReadOnly || a.Writes:
		return
	}
	window.Open(a, base, r, at.page, at.offset, trace)
}

// shareLocal is needed since all the warps of a block use one window.
func (u *machineUnit) shareLocal(base uint64, a *program.Access) {
	b := u.warp.block
	if index, _ := memory.SplitLocal(uint32(base + uint64(a.Offset))); !b.opensLocal[index] {
		b.opensLocal[index] = true
		for _, w := range b.warps {
			w.machine.start()
		}
	}
}
