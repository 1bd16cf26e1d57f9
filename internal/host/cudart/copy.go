package cudart

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/kspec-go/kspec/internal/host/machine"
)

// direction is a cudaMemcpyKind.
type direction uint32

const (
	hostToHost direction = iota
	hostToDevice
	deviceToHost
	deviceToDevice
	inferred
)

var directions = [...]machine.Direction{
	machine.HostToHost, machine.HostToDevice, machine.DeviceToHost, machine.DeviceToDevice, machine.Inferred,
}

// transfer is the arguments of a copy or a memset. Each has a form that waits and one that takes a stream.
type transfer interface {
	work(c *call, async bool) (work, error)
}

func blocking[T transfer](c *call, arguments T) error {
	w, err := arguments.work(c, false)
	if err != nil {
		return err
	}
	s, _ := c.findStream(0)
	if err := c.enqueue(s, w); err != nil || w.kind == memsetNode {
		return err
	}
	return c.waited(nil)
}

func async[T transfer](c *call, arguments T, s *stream) error {
	w, err := arguments.work(c, true)
	if err != nil {
		return err
	}
	return c.enqueue(s, w)
}

var copyFunctions = map[string]any{
	"cudaMemcpy": blocking[copy1D], "cudaMemcpyAsync": async[copy1D],
	"cudaMemcpy2D": blocking[copy2D], "cudaMemcpy2DAsync": async[copy2D],
	"cudaMemcpy3D": blocking[copy3D], "cudaMemcpy3DAsync": async[copy3D],
	"cudaMemcpyPeer": blocking[peerCopy], "cudaMemcpyPeerAsync": async[peerCopy],
	"cudaMemset": blocking[memset1D], "cudaMemsetAsync": async[memset1D],
	"cudaMemset2D": blocking[memset2D], "cudaMemset2DAsync": async[memset2D],
	"cudaMemset3D": blocking[memset3D], "cudaMemset3DAsync": async[memset3D],
	"cuMemsetD8": blocking[memset1D], "cuMemsetD8Async": async[memset1D],
	"cuMemsetD16": blocking[memsetWords[uint16]], "cuMemsetD16Async": async[memsetWords[uint16]],
	"cuMemsetD32": blocking[memsetWords[uint32]], "cuMemsetD32Async": async[memsetWords[uint32]],
}

var symbolFunctions = map[string]any{
	"cudaMemcpyToSymbol": blocking[copyToSymbol], "cudaMemcpyToSymbolAsync": async[copyToSymbol],
	"cudaMemcpyFromSymbol": blocking[copyFromSymbol], "cudaMemcpyFromSymbolAsync": async[copyFromSymbol],
	"cudaGetSymbolAddress": func(c *call, out pointer, a *machine.Allocation) error { return store(c, out, a.Address) },
	"cudaGetSymbolSize":    func(c *call, out pointer, a *machine.Allocation) error { return store(c, out, a.Size) },
}

func (c *call) copying(to, from machine.Place, e extent, d direction, async bool) (work, error) {
	if d > inferred {
		return work{}, c.blame(invalidDirection, "is given %d for a direction", d)
	}
	for _, pitch := range []int64{to.Pitch, from.Pitch} {
		const narrow = "copies rows of %d bytes with a pitch of %d"
		switch {
		case pitch >= e.rowBytes():
		case e.Height > 1 || e.Depth > 1:
			return work{}, c.blame(invalidPitch, narrow, e.Width, pitch)
		case pitch != 0:
			return work{}, c.blame(invalidValue, narrow, e.Width, pitch)
		}
	}
	request := machine.Copy{
		To: to, From: from, Width: e.rowBytes(), Height: e.Height, Depth: e.Depth, Direction: directions[d], Async: async,
	}
	return work{kind: copyNode, run: func(c *call, queue *machine.Stream) error { return c.machine.Copy(queue, request) }}, nil
}

func filling(to machine.Place, e extent, pattern []byte, async bool) work {
	request := machine.Fill{To: to, Width: e.rowBytes(), Height: e.Height, Depth: e.Depth, Pattern: pattern, Async: async}
	return work{kind: memsetNode, run: func(c *call, queue *machine.Stream) error { return c.machine.Fill(queue, request) }}
}

// rowBytes is 0 if the extent is empty.
func (e extent) rowBytes() int64 {
	if e.Height == 0 || e.Depth == 0 {
		return 0
	}
	return e.Width
}

type copy1D struct {
	To, From  uint64
	Size      int64
	Direction direction
}

func (a copy1D) work(c *call, async bool) (work, error) {
	return c.copying(machine.Place{Address: a.To}, machine.Place{Address: a.From}, extent{a.Size, 1, 1}, a.Direction, async)
}

// rows is an address and its pitch.
type rows struct {
	Address uint64
	Pitch   int64
}

func (r rows) place() machine.Place { return machine.Place{Address: r.Address, Pitch: r.Pitch} }

type copy2D struct {
	To, From      rows
	Width, Height int64
	Direction     direction
}

func (a copy2D) work(c *call, async bool) (work, error) {
	return c.copying(a.To.place(), a.From.place(), extent{a.Width, a.Height, 1}, a.Direction, async)
}

type copy3D struct{ Parameters pointer }

// side3D is a cudaArray_t, a cudaPos and a cudaPitchedPtr.
type side3D struct {
	Array         uint64
	X, Y, Z       int64
	Rows          rows
	Width, Height int64
}

func (s side3D) place() machine.Place {
	slice := s.Rows.Pitch * s.Height
	offset := s.X + s.Y*s.Rows.Pitch + s.Z*slice
	return machine.Place{Address: s.Rows.Address + uint64(offset), Pitch: s.Rows.Pitch, SlicePitch: slice}
}

func (a copy3D) work(c *call, async bool) (work, error) {
	var p struct {
		From, To  side3D
		Extent    extent
		Direction direction
	}
	if err := c.load(a.Parameters, &p); err != nil {
		return work{}, err
	}
	for _, side := range []side3D{p.From, p.To} {
		switch {
		case side.Array != 0:
			return work{}, c.unsupported(" with an array")
		case p.Extent.Depth > 1 && side.Y+p.Extent.Height > side.Height:
			return work{}, c.blame(invalidValue, "copies %d rows from row %d of %d", p.Extent.Height, side.Y, side.Height)
		}
	}
	return c.copying(p.To.place(), p.From.place(), p.Extent, p.Direction, async)
}

type peerCopy struct {
	To         uint64
	ToDevice   ordinal
	From       uint64
	FromDevice ordinal
	Size       int64
}

func (a peerCopy) work(c *call, async bool) (work, error) {
	return copy1D{a.To, a.From, a.Size, deviceToDevice}.work(c, async)
}

type copyToSymbol struct {
	Symbol       *machine.Allocation
	From         uint64
	Size, Offset int64
	Direction    direction
}

func (a copyToSymbol) work(c *call, async bool) (work, error) {
	if a.Direction == hostToHost || a.Direction == deviceToHost {
		return work{}, c.blame(invalidDirection, "is told to copy to the host")
	}
	return copy1D{a.Symbol.Address + uint64(a.Offset), a.From, a.Size, a.Direction}.work(c, async)
}

type copyFromSymbol struct {
	To           uint64
	Symbol       *machine.Allocation
	Size, Offset int64
	Direction    direction
}

func (a copyFromSymbol) work(c *call, async bool) (work, error) {
	if a.Direction == hostToHost || a.Direction == hostToDevice {
		return work{}, c.blame(invalidDirection, "is told to copy from the host")
	}
	return copy1D{a.To, a.Symbol.Address + uint64(a.Offset), a.Size, a.Direction}.work(c, async)
}

type memset1D struct {
	To    uint64
	Value byte
	Size  int64
}

func (a memset1D) work(_ *call, async bool) (work, error) { //nolint:unparam // It is a transfer.
	return filling(machine.Place{Address: a.To}, extent{a.Size, 1, 1}, []byte{a.Value}, async), nil
}

type memsetWords[T uint16 | uint32] struct {
	To    uint64
	Value T
	Count int64
}

func (a memsetWords[T]) work(c *call, async bool) (work, error) {
	size := int64(binary.Size(a.Value))
	if a.To%uint64(size) != 0 || uint64(a.Count) > math.MaxInt64/uint64(size) {
		return work{}, c.blame(invalidValue, "is given an address that is no multiple of %d, or too many words", size)
	}
	pattern := binary.LittleEndian.AppendUint32(nil, uint32(a.Value))[:size]
	return filling(machine.Place{Address: a.To}, extent{a.Count * size, 1, 1}, pattern, async), nil
}

type memset2D struct {
	To            rows
	Value         byte
	Width, Height int64
}

func (a memset2D) work(_ *call, async bool) (work, error) { //nolint:unparam // It is a transfer.
	return filling(a.To.place(), extent{a.Width, a.Height, 1}, []byte{a.Value}, async), nil
}

type memset3D struct {
	To     rows
	Height int64
	Value  byte
	Extent extent
}

func (a memset3D) work(_ *call, async bool) (work, error) { //nolint:unparam // It is a transfer.
	return filling(side3D{Rows: a.To, Height: a.Height}.place(), a.Extent, []byte{a.Value}, async), nil
}

// memsetElements points to a cudaMemsetParams.
type memsetElements struct{ Parameters pointer }

func (a memsetElements) work(c *call, async bool) (work, error) {
	var p struct {
		To            rows
		Value, Size   uint32
		Width, Height int64
	}
	if err := c.load(a.Parameters, &p); err != nil || p.Size != 1 && p.Size != 2 && p.Size != 4 {
		return work{}, cmp.Or(err, error(invalidValue))
	}
	pattern := binary.LittleEndian.AppendUint32(nil, p.Value)[:p.Size]
	return filling(p.To.place(), extent{p.Width * int64(p.Size), p.Height, 1}, pattern, async), nil
}
