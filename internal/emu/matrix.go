package emu

import (
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/emu/tensor"
)

// matrixUnit performs the steps in which a whole warp works on matrices.
type matrixUnit struct {
	warp *warp
	// room is made when it is first needed, and shared by the warps of a block.
	room  *matrixRoom
	group groupMember
}

// matrixRoom holds the operands of the step at hand.
type matrixRoom struct {
	core       tensor.Core
	sums, a, b operand
	// pieces are those of shared memory that a and b were read from.
	aPieces, bPieces []uint32
}

// operand is a copy of some tiles. Their undefined bits mean something only if origin is set.
type operand struct {
	tensor.Operand
	origin *memory.Origin
}

func newMatrixUnit(w *warp) matrixUnit { return matrixUnit{warp: w} }

// start prepares it for another block.
func (u *matrixUnit) start() { u.group = groupMember{warp: u.warp} }

// finish is called when the last lane of the warp exits.
func (u *matrixUnit) finish() { u.group.leave() }

// perform returns false if it has parked the lanes.
func (u *matrixUnit) perform(at int, lanes uint32) bool {
	s := &u.warp.program.Steps[at]
	if s.Matrix.Action == program.Touch {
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
}

func (u *matrixUnit) multiply(s *program.Step) {
	room, p := u.sharedRoom(), &s.Matrix.Product
	aSize, _, sumSize := p.Sizes()
	room.sums.read(u.warp, s.Sources[:sumSize])
	room.a.read(u.warp, s.Sources[sumSize:][:aSize])
	room.b.read(u.warp, s.Sources[sumSize+aSize:])
	room.multiply(p)
	room.sums.write(u.warp, s.Dests)
}

func (r *matrixRoom) multiply(p *tensor.Product) {
	r.core.Multiply(p, r.sums.Values, r.a.Values, r.b.Values)
	operands := [...]*operand{&r.sums, &r.a, &r.b}
	for _, o := range operands {
		if o.origin != nil {
			r.sums.undefine(o.origin)
		}
	}
	if r.sums.origin == nil {
		return
	}
	for _, o := range operands {
		if o.origin == nil {
			o.Undefined = zeroTiles(o.Undefined, len(o.Values))
		}
	}
	p.SpreadUndefined(r.sums.Undefined, r.a.Operand, r.b.Operand)
	r.sums.origin = r.sums.origin.Computed()
}

func zeroTiles(room []tensor.Tile, count int) []tensor.Tile {
	room = slices.Grow(room[:0], count)[:count]
	clear(room)
	return room
}

// resize makes room for defined tiles.
func (o *operand) resize(count int) {
	o.Values, o.origin = slices.Grow(o.Values[:0], count)[:count], nil
}

// undefine prepares for undefined bits. As in a register, the first origin stays unless the other tells more.
func (o *operand) undefine(from *memory.Origin) {
	if o.origin == nil {
		o.Undefined = zeroTiles(o.Undefined, len(o.Values))
	}
	if o.origin == nil || o.origin.Yields() {
		o.origin = from
	}
}

func (o *operand) read(w *warp, registers []program.Value) {
	o.resize(len(registers))
	for i, v := range registers {
		o.Values[i] = w.registers[v.Lo]
		own := w.taints.at(v.Lo)
		if own.lanes == 0 {
			continue
		}
		o.undefine(own.origin)
		for lane := range simd.EachLane(own.lanes) {
			o.Undefined[i][lane] = own.bitsOf(lane)
		}
	}
}

func (o *operand) write(w *warp, registers []program.Value) {
	for i, v := range registers {
		w.registers[v.Lo] = o.Values[i]
	}
	if w.taints.active() {
		w.taints.define(registers, simd.AllLanes)
	}
	if o.origin == nil {
		return
	}
	for i, v := range registers {
		undefined := taint{lanes: simd.Differing(&o.Undefined[i], 0), bits: &o.Undefined[i], origin: o.origin}
		undefined.partly = undefined.lanes & simd.Differing(&o.Undefined[i], simd.AllLanes)
		w.taints.merge(v.Lo, &undefined, simd.AllLanes)
	}
}

func (o *operand) undefineAll(from *memory.Origin) {
	o.undefine(from)
	for i := range o.Undefined {
		simd.Fill(&o.Undefined[i], simd.AllLanes, simd.AllLanes)
	}
}
