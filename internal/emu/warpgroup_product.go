package emu

import (
	"encoding/binary"
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/emu/tensor"
)

// groupProduct is a wgmma at which four warps wait. It has its results at once, but for the race checker it goes on
// reading shared memory until one of them has waited for it.
type groupProduct struct {
	warps []*warp
	room  *matrixRoom
}

func (g groupProduct) perform() {
	room, first := g.room, g.warps[0]
	m := first.matrices.group.waitsAt.Matrix
	b := sharedOperand{first, g.descriptor(program.DescriptorOfB), m.TransposesB}
	room.bPieces = b.appendColumns(room.bPieces[:0], m.Product.Columns)
	bRegion := b.read(&room.b, room.bPieces)
	aDescriptor := g.descriptor(program.DescriptorOfA)
	for i, w := range g.warps {
		s := w.matrices.group.waitsAt
		w.matrices.group.issue()
		w.races.readTile(s.Access.Site, bRegion, room.bPieces)
		sums, aRegisters := s.Sources[program.FirstSum:][:len(s.Dests)], s.Sources[program.FirstSum+len(s.Dests):]
		if m.AInRegisters {
			room.a.read(w, aRegisters)
			w.matrices.group.rememberFactor(room.a.Values)
		} else {
			a := sharedOperand{w, aDescriptor, m.TransposesA}
			room.aPieces = a.appendRows(room.aPieces[:0], uint32(i))
			w.races.readTile(s.Access.Site, a.read(&room.a, room.aPieces), room.aPieces)
		}
		if adds := s.Sources[program.AddsSums]; w.registers[adds.Lo][0] != 0 {
			room.sums.read(w, sums)
		} else {
			room.sums.resize(len(sums))
			clear(room.sums.Values)
		}
		if adds := w.taints.of(s.Sources[program.AddsSums], simd.AllLanes); adds.lanes != 0 {
			room.sums.undefineAll(adds.origin)
		}
		room.multiply(&s.Matrix.Product)
		w.worker.pendingWork += s.Matrix.Product.Work()
		room.sums.write(w, s.Dests)
	}
}

// descriptor returns one of the two, which every thread must have alike.
func (g groupProduct) descriptor(source int) tensor.Descriptor {
	first := g.warps[0]
	want := first.registers.get(first.matrices.group.waitsAt.Sources[source], 0)
	for _, w := range g.warps {
		s := w.matrices.group.waitsAt
		v := s.Sources[source]
		w.undefined.checkAddress(s, v, simd.AllLanes)
		others := simd.Differing(&w.registers[v.Lo], uint32(want)) | simd.Differing(&w.registers[v.Hi], uint32(want>>32))
		if others != 0 {
			const unlike = "all threads of a warpgroup must give wgmma the same descriptor, " +
				"but this one has %#x, and the first %#x"
			lane := simd.FirstLane(others)
			w.log.fault(w.finding(result.DivergentSync, s, lane, unlike, w.registers.get(v, lane), want))
		}
	}
	return tensor.Descriptor(want)
}

// sharedOperand is A or B in shared memory, as a warp reads it.
type sharedOperand struct {
	warp       *warp
	descriptor tensor.Descriptor
	transposed bool
}

// appendRows appends the addresses of the lines of A for one warp of the four.
func (o sharedOperand) appendRows(lines []uint32, warp uint32) []uint32 {
	for tile := range uint32(4) {
		lines = o.descriptor.AppendLines(lines, 2*warp+tile%2, tile/2, o.transposed)
	}
	return lines
}

func (o sharedOperand) appendColumns(lines []uint32, groups int) []uint32 {
	for tile := range uint32(2 * groups) {
		lines = o.descriptor.AppendLines(lines, tile/2, tile%2, o.transposed)
	}
	return lines
}

// read fills an operand from the lines at some addresses, which it turns into offsets in the region that it returns.
func (o sharedOperand) read(to *operand, lines []uint32) *memory.Region {
	w, s := o.warp, o.warp.matrices.group.waitsAt
	r := w.block.shared[w.program.Shared.Nearest(o.descriptor.Start())]
	page := r.Whole()
	to.resize(len(lines) / tensor.Lines)
	for i := range lines {
		offset := int64(lines[i]) - int64(r.Address)
		if offset < r.Start || offset+tensor.LineBytes > r.End {
			o.reportOverrun(r, offset)
		}
		lines[i] = uint32(offset)
		putLine(to.Values, i, page.Data[offset:])
		if len(page.Undefined) == 0 || [tensor.LineBytes]byte(page.Undefined[offset:]) == [tensor.LineBytes]byte{} {
			continue
		}
		if to.origin == nil || to.origin.Yields() {
			to.undefine(w.undefined.originOf(s, span{lanes: 1, region: r, page: page, offset: offset, at: int(offset)}))
		}
		putLine(to.Undefined, i, page.Undefined[offset:])
	}
	if o.transposed {
		transpose(to.Values)
	}
	if o.transposed && to.origin != nil {
		transpose(to.Undefined)
	}
	return r
}

func (o sharedOperand) reportOverrun(r *memory.Region, offset int64) {
	w := o.warp
	f := w.finding(result.OutOfBounds, w.matrices.group.waitsAt, 0, "reads %s", r.DescribeOverrun(offset, tensor.LineBytes))
	start := int64(o.descriptor.Start()) - int64(r.Address) - r.Start
	f.Details = append(f.Details, fmt.Sprintf("the descriptor %#x starts at byte %d of %s", o.descriptor, start, r.Title()))
	w.log.fatal(f)
}

func putLine(tiles []tensor.Tile, line int, data []byte) {
	const words = tensor.LineBytes / 4
	to, from := (*[words]uint32)(tiles[line/tensor.Lines][line%tensor.Lines*words:]), (*[tensor.LineBytes]byte)(data)
	for i := range to {
		to[i] = binary.LittleEndian.Uint32(from[4*i:])
	}
}

func transpose(tiles []tensor.Tile) {
	for i := range tiles {
		from := [...]tensor.Tile{tiles[i]}
		tensor.Transposition.Apply(tiles[i:i+1], from[:])
	}
}
