package machine

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"math"

	"github.com/kspec-go/kspec/framework/result"
)

// Direction is what the program says of a copy's two sides.
type Direction uint8

// The directions.
const (
	Inferred Direction = iota
	HostToHost
	HostToDevice
	DeviceToHost
	DeviceToDevice
)

// Place is where rows of bytes start, and how far apart the rows and their slices lie.
type Place struct {
	Address           uint64
	Pitch, SlicePitch int64
}

// Copy is a copy of Depth slices of Height rows of Width bytes. A Height or Depth of 0 stands for 1.
type Copy struct {
	To, From             Place
	Width, Height, Depth int64
	Direction            Direction
	Async                bool
	// Data, if set, has the bytes from From on, which is pageable memory.
	Data []byte
}

// Fill sets rows of bytes, as in a Copy, to a pattern.
type Fill struct {
	To                   Place
	Width, Height, Depth int64
	Pattern              []byte
	Async                bool
}

// chunkBytes bounds what passes to or from the host at once.
const chunkBytes = 4 << 20

// box is the extents of a copy or a fill.
type box struct{ width, height, depth int64 }

// reach is how many bytes lie from a place to the end of its last row. It saturates.
func (b box) reach(p Place) int64 {
	reach := float64(uint64(b.width)) + float64(uint64(b.height-1))*float64(uint64(p.Pitch)) +
		float64(uint64(b.depth-1))*float64(uint64(p.SlicePitch))
	return int64(min(reach, math.MaxInt64/2))
}

// piece is up to chunkBytes of one row.
type piece struct{ x, y, z, size int64 }

func (p piece) in(place Place) uint64 {
	return place.Address + uint64(p.x+p.y*place.Pitch+p.z*place.SlicePitch)
}

func (b box) pieces() iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for row := range b.depth * b.height {
			for x := int64(0); x < b.width; x += chunkBytes {
				if !yield(piece{x, row % b.height, row / b.height, min(chunkBytes, b.width-x)}) {
					return
				}
			}
		}
	}
}

// side checks one side of a copy or a fill, and returns its allocation, which is nil for pageable memory.
func (m *Machine) side(what string, p Place, b box, mustBeDevice bool) (*Allocation, error) {
	switch a := m.Find(p.Address); {
	case b.height > 1 && p.Pitch < b.width:
		return nil, m.invalid(result.BadCall, "%s rows of %d bytes, but their pitch is %d", what, b.width, p.Pitch)
	case b.depth > 1 && p.SlicePitch < b.reach(Place{Pitch: p.Pitch}):
		return nil, m.invalid(result.BadCall, "%s slices that overlap, as they lie %d bytes apart", what, p.SlicePitch)
	case p.Address == 0:
		return nil, m.invalid(result.BadCall, "%s a null pointer", what)
	case mustBeDevice && m.near(p.Address) == nil:
		const message = "%s %#x, which is not device memory; check the order of the pointers and any direction"
		return nil, m.invalid(result.BadCall, message, what, p.Address)
	case mustBeDevice || inArena(p.Address):
		return m.locate(what, p.Address, b.reach(p))
	case a != nil && a.region.Holds(a.offsetOf(p.Address), b.reach(p)):
		return a, nil
	}
	return nil, nil
}

func (a *Allocation) isPageable() bool { return a == nil || a.Kind == Registered }
func (a *Allocation) isOfHost() bool   { return a.isPageable() || a.Kind == Pinned }

// Copy copies memory in a stream, and has the host wait where CUDA does.
func (m *Machine) Copy(s *Stream, c Copy) error {
	if c.Width == 0 {
		return nil
	}
	b := box{c.Width, cmp.Or(c.Height, 1), cmp.Or(c.Depth, 1)}
	to, err := m.side("a copy writes", c.To, b, c.Direction == HostToDevice || c.Direction == DeviceToDevice)
	if err != nil {
		return err
	}
	from, err := m.side("a copy reads", c.From, b, c.Direction == DeviceToHost || c.Direction == DeviceToDevice)
	if err != nil {
		return err
	}
	if apart := int64(max(c.To.Address, c.From.Address) - min(c.To.Address, c.From.Address)); apart > 0 && apart < b.width {
		m.fault(result.BadCall, "a copy of %d bytes overlaps itself, as its two sides start %d bytes apart", b.width, apart)
	}
	op := m.newOperation(s, "the copy")
	for p := range b.pieces() {
		if err := cmp.Or(m.ctx.Err(), op.copyPiece(&c, to, from, p)); err != nil {
			return err
		}
	}
	op.finish()
	// Only a copy within the device, or an asynchronous one that writes no pageable memory, lets the host go on.
	if to == nil || !c.Async && (to.Kind != Device && to.Kind != Variable || from.isOfHost() || from.Kind == Managed) {
		return m.SyncStream(s)
	}
	return nil
}

func (op *Operation) copyPiece(c *Copy, to, from *Allocation, p piece) error {
	m, target, source := op.machine, p.in(c.To), p.in(c.From)
	op.note(from, Access{Address: source, Size: p.size})
	var data []byte
	switch start := int64(source - c.From.Address); {
	case !from.isPageable() && !to.isOfHost():
		changes := to.region.Move(to.offsetOf(target), from.region, from.offsetOf(source), p.size)
		op.note(to, Access{Address: target, Size: p.size, Writes: true, changes: changes})
		return nil
	case !from.isPageable():
		m.observe(from, source, p.size, "is copied to the host")
		data = from.region.Bytes(from.offsetOf(source), p.size)
	case start+p.size <= int64(len(c.Data)):
		data = c.Data[start:][:p.size]
	default:
		data = make([]byte, p.size)
		if err := m.host.Read(source, data); err != nil {
			return err
		}
	}
	return op.store(to, target, data)
}

// Fill sets memory in a stream.
func (m *Machine) Fill(s *Stream, f Fill) error {
	if f.Width == 0 {
		return nil
	}
	if len(f.Pattern) == 0 || chunkBytes%len(f.Pattern) != 0 {
		return fmt.Errorf("cannot fill memory with a pattern of %d bytes", len(f.Pattern))
	}
	b := box{f.Width, cmp.Or(f.Height, 1), cmp.Or(f.Depth, 1)}
	to, err := m.side("a memset writes", f.To, b, true)
	if err != nil {
		return err
	}
	data := bytes.Repeat(f.Pattern, int(min(f.Width, chunkBytes))/len(f.Pattern)+1)
	op := m.newOperation(s, "the memset")
	for p := range b.pieces() {
		if err := op.store(to, p.in(f.To), data[:p.size]); err != nil {
			return err
		}
	}
	op.finish()
	if !f.Async && to.Kind != Device && to.Kind != Variable {
		return m.SyncStream(s)
	}
	return nil
}
