package emu

import (
	"slices"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/emu/tensor"
)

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

func (r *matrixRoom) multiply(p *tensor.Product) {
	r.core.Multiply(p, r.sums.Values, r.a.Values, r.b.Values)
	if r.sums.origin != nil || r.a.origin != nil || r.b.origin != nil {
		r.spreadUndefined(p)
	}
}

// spreadUndefined gives the sums one origin. Spare rows are undefined from the first product on, and do no harm,
// so it prefers the factor that spoils the most sums which were still defined.
func (r *matrixRoom) spreadUndefined(p *tensor.Product) {
	for _, o := range [...]*operand{&r.sums, &r.a, &r.b} {
		if o.origin == nil {
			o.Undefined = zeroTiles(o.Undefined, len(o.Values))
		}
	}
	byA, byB := p.SpreadUndefined(r.sums.Undefined, r.a.Operand, r.b.Operand)
	origins := [...]*memory.Origin{r.sums.origin, r.a.origin, r.b.origin}
	switch {
	case byB > byA:
		slices.Reverse(origins[:])
	case byA > 0:
		origins[0], origins[1] = origins[1], origins[0]
	}
	var chosen *memory.Origin
	for _, origin := range origins {
		if origin != nil && (chosen == nil || chosen.Yields()) {
			chosen = origin
		}
	}
	r.sums.origin = chosen.Computed()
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
