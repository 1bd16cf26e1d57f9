package emu

import (
	"encoding/binary"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/tensormap"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	// tileAlignment is that of the shared side of a tensor copy.
	tileAlignment = 128
	// nanFill is in every 16 bits of an element that a map fills with NaN.
	nanFill = 0x7ff7
)

// box is what a tensor map says of the tiles that it copies.
type box struct {
	*tensormap.Map
	// counts has the elements that are taken along each dimension, and rows is their product but for the innermost.
	counts [tensormap.MaxRank]int
	rows   int
	// A row has rowBytes, and in shared memory the next lies pitch bytes on.
	rowBytes, pitch int
}

// boxes has those of the maps that a worker has met.
type boxes map[[tensormap.Size]byte]*box

func newBox(m *tensormap.Map) *box {
	b := &box{Map: m, rows: 1}
	// Rows are dense whatever their element stride says.
	b.counts[0] = int(m.Box[0])
	for i := 1; i < len(m.Box); i++ {
		b.counts[i] = int((m.Box[i] + m.ElementStrides[i] - 1) / m.ElementStrides[i])
		b.rows *= b.counts[i]
	}
	b.rowBytes = b.counts[0] * m.Type.Bytes()
	b.pitch = max(b.rowBytes, m.Swizzle.Bytes())
	return b
}

// openBox reads the tensor map of a copy.
func (c *bulkCopy) openBox() *box {
	w, index := c.warp, program.BulkFrom
	if c.Mbarrier == nil {
		index = program.BulkTo
	}
	address := c.address(index, c.Map)
	if space := spaceOf(c.Map, address); space == ptx.Local || space == ptx.Shared {
		const misplaced = "the tensor map is in %v memory: pass it as a const __grid_constant__ parameter, " +
			"or keep it in constant or global memory"
		c.fatal(result.DeviceFault, misplaced, space)
	}
	c.checkAlignment(c.Map, address, tensormap.Alignment)
	c.carried.reset(tensormap.Size)
	c.start(&c.reader, c.Map, 0)
	c.reader.Map = address
	c.eachRun(c.Map, address, 0, tensormap.Size, c.read)
	encoded := [tensormap.Size]byte(c.carried.data)
	b := w.worker.boxes[encoded]
	if b == nil {
		b = c.decodeBox(&encoded, address)
	}
	if rank := len(c.step.Sources) - program.BulkCoordinates; rank != len(b.Extents) {
		c.fatal(result.DeviceFault, "the copy has %d coordinates, but its tensor map has %d dimensions", rank, len(b.Extents))
	}
	return b
}

func (c *bulkCopy) decodeBox(encoded *[tensormap.Size]byte, address uint64) *box {
	w := c.warp
	m, err := tensormap.Decode(encoded)
	if err != nil {
		r, offset := w.memory.locate(c.step, c.Map, address, c.lane)
		c.fatal(result.DeviceFault, "there is no valid tensor map at %s: %v", r.Describe(offset), err)
	}
	if m.Interleave != tensormap.NoInterleave {
		panic(&device.UnsupportedError{What: "an interleaved tensor map", File: c.step.At.File, Line: c.step.At.Line})
	}
	if w.worker.boxes == nil {
		w.worker.boxes = boxes{}
	}
	b := newBox(m)
	w.worker.boxes[*encoded] = b
	return b
}

// corner returns the coordinates of the box's first element.
func (c *bulkCopy) corner(stores bool) (corner [tensormap.MaxRank]int64) {
	for i := range c.box.Extents {
		corner[i] = int64(int32(c.operand(program.BulkCoordinates + i)))
		if stores && corner[i] < 0 {
			c.fatal(result.OutOfBounds, "stores a box at coordinate %d of dimension %d; only a load may start below 0", corner[i], i)
		}
	}
	if start := corner[0] * int64(c.elementBytes); start%pieceBytes != 0 {
		const misaligned = "the box starts at element %d of its rows, which is byte %d; that must be a multiple of %d"
		c.fatal(result.Misaligned, misaligned, corner[0], start, pieceBytes)
	}
	return corner
}

// loadBox reads the global side of a tensor copy. The elements outside the tensor are the fill.
func (c *bulkCopy) loadBox(a *program.Access) {
	b := c.box
	if b.Fill == tensormap.NaNFill {
		for i := 0; i < c.size; i += 2 {
			binary.LittleEndian.PutUint16(c.carried.data[i:], nanFill)
		}
	}
	c.eachRow(a, func(address uint64, place, size int) {
		c.eachRun(a, address, place, size, c.read)
		if b.Type == tensormap.TFloat32 || b.Type == tensormap.TFloat32FTZ {
			roundToTF32(c.carried.data[place : place+size])
		}
	})
	c.swizzle(c.address(program.BulkTo, c.step.Access))
}

// roundToTF32 rounds float32 values to nearest even.
func roundToTF32(data []byte) {
	const dropped, infinity, magnitude = 1<<13 - 1, 0x7f800000, 1<<31 - 1
	for element := range slices.Chunk(data, 4) {
		bits := binary.LittleEndian.Uint32(element)
		if bits&magnitude > infinity {
			bits = magnitude
		} else {
			bits += dropped/2 + bits>>13&1
		}
		binary.LittleEndian.PutUint32(element, bits&^dropped)
	}
}

// storeBox writes the global side of a tensor copy. A GPU stores whole pieces, even past the end of a row.
func (c *bulkCopy) storeBox(a *program.Access) {
	w := c.warp
	c.swizzle(c.address(program.BulkFrom, a.From))
	c.eachRow(a, func(address uint64, place, size int) {
		whole := (size + pieceBytes - 1) &^ (pieceBytes - 1)
		r, offset := w.memory.locate(c.step, a, address, c.lane)
		if r.Holds(offset, int64(size)) && !r.Holds(offset, int64(whole)) {
			const spills = "writes %s: a tensor copy stores pieces of %d bytes, and the rows of its map end within one"
			w.log.fault(w.finding(result.OutOfBounds, c.step, c.lane, spills, r.DescribeOverrun(offset, int64(whole)), pieceBytes))
			whole = size
		}
		c.eachRun(a, address, place, whole, c.deposit)
	})
}

// eachRow visits the parts of the box's rows that lie in the tensor.
func (c *bulkCopy) eachRow(a *program.Access, visit func(address uint64, place, size int)) {
	b, corner, width := c.box, c.corner(a.Writes), int64(c.elementBytes)
	first, end := max(corner[0], 0), min(corner[0]+int64(b.counts[0]), int64(b.Extents[0]))
	for row := 0; row < b.rows && first < end; row++ {
		if start, inside := b.rowStart(&corner, row); inside {
			visit(start+uint64(first*width), row*b.pitch+int((first-corner[0])*width), int((end-first)*width))
		}
	}
}

// rowStart returns the address of element 0 of the tensor's row that a row of the box lies in.
func (b *box) rowStart(corner *[tensormap.MaxRank]int64, row int) (address uint64, inside bool) {
	address = b.Address
	for i := 1; i < len(b.Extents); i++ {
		coordinate := uint64(corner[i] + int64(row%b.counts[i])*int64(b.ElementStrides[i]))
		if coordinate >= b.Extents[i] {
			return 0, false
		}
		address += coordinate * b.Strides[i-1]
		row /= b.counts[i]
	}
	return address, true
}

// swizzled is where the piece at a place of a tile lies. The swizzle acts on shared addresses, and is its own inverse.
func (b *box) swizzled(tile uint64, place int) int {
	line := int(tile/tileAlignment) + place/tileAlignment
	return place ^ line*pieceBytes&(b.Swizzle.Bytes()-1)
}

// swizzle turns the payload from the order of the tensor to that of a tile in shared memory, or back.
func (c *bulkCopy) swizzle(tile uint64) {
	if c.box.Swizzle == tensormap.NoSwizzle {
		return
	}
	tile = uint64(uint32(tile))
	for place := 0; place < c.size; place += pieceBytes {
		if other := c.box.swizzled(tile, place); other > place {
			c.carried.swap(place, other)
		}
	}
}

// eachTileRun visits the shared side of a tensor copy. Rows that are narrower than their swizzle leave gaps.
func (c *bulkCopy) eachTileRun(a *program.Access, tile uint64, visit func(at *span, place, size int)) {
	b := c.box
	if b.rowBytes == b.pitch {
		c.eachRun(a, tile, 0, c.size, visit)
		return
	}
	for row := 0; row < c.size; row += b.pitch {
		for piece := row; piece < row+b.rowBytes; piece += pieceBytes {
			place := b.swizzled(uint64(uint32(tile)), piece)
			c.eachRun(a, tile+uint64(place), place, pieceBytes, visit)
		}
	}
}
