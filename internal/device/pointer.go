package device

import (
	"encoding/binary"
	"fmt"

	"github.com/kspec-go/kspec/internal/device/tensormap"
)

// Pointer places the address of byte Offset of a launch's Buffers[Buffer] at byte At of an argument or of a buffer.
type Pointer struct {
	At, Buffer int
	Offset     int64
	// Map, if set, is placed there instead, in the device's own encoding and with that address for its own.
	Map *tensormap.Map
}

// Size is the number of bytes that the pointer takes.
func (p Pointer) Size() int {
	if p.Map != nil {
		return tensormap.Size
	}
	return 8
}

// Link writes pointers over data as the emulator reads them, given the address of each buffer.
func Link(data []byte, pointers []Pointer, addresses []uint64) error {
	for _, p := range pointers {
		address := addresses[p.Buffer] + uint64(p.Offset)
		if p.Map == nil {
			binary.LittleEndian.PutUint64(data[p.At:], address)
			continue
		}
		placed := *p.Map
		placed.Address = address
		encoded, err := placed.Encode()
		if err != nil {
			return fmt.Errorf("encoding a tensor map: %w", err)
		}
		copy(data[p.At:], encoded[:])
	}
	return nil
}
