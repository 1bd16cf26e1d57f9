package tensormap

import (
	"encoding/binary"
	"fmt"
	"slices"
)

const (
	// Size is that of a CUtensorMap.
	Size = 128
	// Alignment is what its address must be a multiple of.
	Alignment = 64
	// AddressAt is the byte at which an encoded map has the 8 bytes of its Address.
	AddressAt = 0
)

// Field is a place in an encoded map: Count little-endian values of Size bytes, from byte At on.
type Field struct{ At, Size, Count int }

// Each field holds what tensormap.replace is given for it, since Triton builds maps that way from zeros.
// Byte 10 is unused: CUTLASS and Triton clear a bit of it.
var (
	addressField        = Field{AddressAt, 8, 1}
	promotionField      = Field{8, 1, 1}
	rankField           = Field{12, 4, 1}
	extentsField        = Field{16, 4, MaxRank}
	boxField            = Field{36, 4, MaxRank}
	stridesField        = Field{56, 8, MaxRank - 1}
	typeField           = Field{88, 4, 1}
	interleaveField     = Field{92, 4, 1}
	elementStridesField = Field{96, 4, MaxRank}
	swizzleField        = Field{116, 4, 1}
	fillField           = Field{120, 4, 1}
)

// Fields are those that tensormap.replace can set, by their names in PTX.
var Fields = map[string]Field{
	"global_address": addressField, "rank": rankField, "elemtype": typeField, "interleave_layout": interleaveField,
	"swizzle_mode": swizzleField, "fill_mode": fillField, "global_dim": extentsField, "box_dim": boxField,
	"global_stride": stridesField, "element_stride": elementStridesField,
}

// typesInPTX are in the order in which tensormap.replace numbers them.
var typesInPTX = []Type{
	Uint8, Uint16, Uint32, Int32, Uint64, Int64, Float16, Float32, Float32FTZ, Float64, BFloat16, TFloat32, TFloat32FTZ,
}

func (f Field) put(encoded *[Size]byte, index int, value uint64) {
	copy(encoded[f.At+index*f.Size:][:f.Size], binary.LittleEndian.AppendUint64(nil, value))
}

func (f Field) get(encoded *[Size]byte, index int) uint64 {
	var value [8]byte
	copy(value[:f.Size], encoded[f.At+index*f.Size:])
	return binary.LittleEndian.Uint64(value[:])
}

// Encode returns the map as the emulator reads it, or the error of Check. A GPU cannot read these bytes.
func (m *Map) Encode() ([Size]byte, error) {
	var encoded [Size]byte
	if err := m.Check(); err != nil {
		return encoded, err
	}
	addressField.put(&encoded, 0, m.Address)
	rankField.put(&encoded, 0, uint64(len(m.Extents)-1))
	typeField.put(&encoded, 0, uint64(slices.Index(typesInPTX, m.Type)))
	interleaveField.put(&encoded, 0, uint64(m.Interleave))
	swizzleField.put(&encoded, 0, uint64(m.Swizzle))
	fillField.put(&encoded, 0, uint64(m.Fill))
	promotionField.put(&encoded, 0, uint64(m.L2Promotion))
	for i, extent := range m.Extents {
		extentsField.put(&encoded, i, extent)
		boxField.put(&encoded, i, uint64(m.Box[i]))
		elementStridesField.put(&encoded, i, 1)
	}
	for i, stride := range m.Strides {
		stridesField.put(&encoded, i, stride)
	}
	for i, stride := range m.ElementStrides {
		elementStridesField.put(&encoded, i, uint64(stride))
	}
	return encoded, nil
}

// Decode is the inverse of Encode. Its error is that of Check, for bytes that are no map.
func Decode(encoded *[Size]byte) (*Map, error) {
	m := &Map{
		Type:        Type(typeField.get(encoded, 0)),
		Address:     addressField.get(encoded, 0),
		Interleave:  Interleave(interleaveField.get(encoded, 0)),
		Swizzle:     Swizzle(swizzleField.get(encoded, 0)),
		L2Promotion: uint32(promotionField.get(encoded, 0)),
		Fill:        Fill(fillField.get(encoded, 0)),
	}
	if m.Type < types {
		m.Type = typesInPTX[m.Type]
	}
	rank := rankField.get(encoded, 0) + 1
	if rank > MaxRank {
		return nil, fmt.Errorf(wrongRank, rank, MaxRank)
	}
	m.Extents = make([]uint64, rank)
	for i := range m.Extents {
		// As in hardware, an extent of 0 stands for 2^32.
		m.Extents[i] = uint64(uint32(extentsField.get(encoded, i))-1) + 1
		m.Box = append(m.Box, uint32(boxField.get(encoded, i)))
		m.ElementStrides = append(m.ElementStrides, uint32(elementStridesField.get(encoded, i)))
		if i > 0 {
			m.Strides = append(m.Strides, stridesField.get(encoded, i-1))
		}
	}
	return m, m.Check()
}
