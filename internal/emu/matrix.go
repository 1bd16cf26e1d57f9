package emu

import (
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/emu/tensor"
)

// workPerTile is about how many ordinary instructions take as long as moving the eight rows of a tile does.
const workPerTile = 4

// matrixUnit performs the steps in which a whole warp works on matrices.
type matrixUnit struct {
	warp *warp
	// room is made when it is first needed. The first warp of a block keeps it for all.
	room  *matrixRoom
	group groupMember
}

func newMatrixUnit(w *warp) matrixUnit { return matrixUnit{warp: w} }

// start prepares it for another block.
func (u *matrixUnit) start() { u.group = groupMember{warp: u.warp} }

// finish is called when the last lane of the warp exits.
func (u *matrixUnit) finish() { u.group.leave() }

// perform returns false if it has parked the lanes.
func (u *matrixUnit) perform(at int, lanes uint32) bool {
	s := &u.warp.program.Steps[at]
	if s.Matrix.Pending != nil {
		u.group.touch(s, lanes)
		return true
	}
	if lanes != simd.AllLanes {
		u.gatherLanes(at, lanes)
		return false
	}
	switch s.Matrix.Action {
	case program.Rearrange:
		u.rearrange(s)
	case program.Multiply:
		u.multiply(s)
	case program.AgreeOnPlace:
		u.checkPlace(s)
	default:
		return u.group.perform(at)
	}
	return true
}

// gatherLanes parks lanes until the rest of the warp has come to the same step.
func (u *matrixUnit) gatherLanes(at int, lanes uint32) {
	w := u.warp
	w.lanes.park(at, lanes, atCollective)
	if slices.Contains(w.lanes.groups, group{at, simd.AllLanes, atCollective}) {
		w.lanes.wake(atCollective)
	}
}

// reportMissingLanes is for lanes that wait at a matrix step in vain.
func (u *matrixUnit) reportMissingLanes() {
	const partial = "all 32 lanes of a warp must run %s together, but the lanes %#08x do not"
	w := u.warp
	waiting := w.lanes.groups[slices.IndexFunc(w.lanes.groups, func(g group) bool { return g.state == atCollective })]
	s := &w.program.Steps[waiting.step]
	f := w.finding(result.DivergentSync, s, simd.FirstLane(waiting.lanes), partial, s.Instruction.Mnemonic, ^waiting.lanes)
	for _, other := range w.lanes.groups {
		if other != waiting {
			f.Details = append(f.Details, w.describeWait(other))
		}
	}
	w.log.fatal(f)
}

func (u *matrixUnit) checkPlace(s *program.Step) {
	w := u.warp
	for i, name := range [...]string{"pointer", "stride"} {
		if others := w.registers.differing(s.Sources[i], 0); others != 0 {
			const unlike = "all lanes must give a wmma load or store the same %s, but this one has another than the first"
			w.log.fault(w.finding(result.DivergentSync, s, simd.FirstLane(others), unlike, name))
		}
	}
}

func (u *matrixUnit) sharedRoom() *matrixRoom {
	first := &u.warp.block.warps[0].matrices
	if first.room == nil {
		first.room = &matrixRoom{core: tensor.Core{Portable: u.warp.worker.launch.config.Portable}}
	}
	return first.room
}

func (u *matrixUnit) rearrange(s *program.Step) {
	room := u.sharedRoom()
	from, to := &room.a, &room.sums
	from.read(u.warp, s.Sources)
	to.resize(len(s.Dests))
	s.Matrix.Arrangement.Apply(to.Values, from.Values)
	if from.origin != nil {
		to.undefine(from.origin)
		s.Matrix.Arrangement.Apply(to.Undefined, from.Undefined)
	}
	to.write(u.warp, s.Dests)
	u.warp.worker.pendingWork += workPerTile * int64(len(s.Dests))
}

func (u *matrixUnit) multiply(s *program.Step) {
	room, p := u.sharedRoom(), &s.Matrix.Product
	aSize, _, sumSize := p.Sizes()
	room.sums.read(u.warp, s.Sources[:sumSize])
	room.a.read(u.warp, s.Sources[sumSize:][:aSize])
	room.b.read(u.warp, s.Sources[sumSize+aSize:])
	room.multiply(p)
	u.warp.worker.pendingWork += p.Work()
	room.sums.write(u.warp, s.Dests)
}
