// Package tensormap describes the tensors that Hopper's tensor memory accelerator (TMA) copies tiles of.
//
// A Map has the arguments of cuTensorMapEncodeTiled, and its enumerations have the values of cuda.h. On a GPU the driver
// encodes it. For the emulator, Encode does.
package tensormap

import (
	"errors"
	"fmt"
	"slices"
)

// Map is a tensor in global memory, and the box of it that one copy moves. Each list has the innermost dimension first.
type Map struct {
	Type    Type
	Address uint64
	// Extents are in elements. Their number is the rank.
	Extents []uint64
	// Strides are in bytes. The innermost dimension is dense, and has none.
	Strides []uint64
	// Box is in elements, of which a copy takes every one that ElementStrides says. Nil ElementStrides are all 1.
	Box, ElementStrides []uint32
	Interleave          Interleave
	Swizzle             Swizzle
	// L2Promotion changes only speed.
	L2Promotion uint32
	Fill        Fill
}

// Type is a CUtensorMapDataType.
type Type uint32

// The types. The packed ones that follow them in cuda.h are Blackwell's.
const (
	Uint8 Type = iota
	Uint16
	Uint32
	Int32
	Uint64
	Int64
	Float16
	Float32
	Float64
	BFloat16
	Float32FTZ
	TFloat32
	TFloat32FTZ
	types
)

// Bytes is the size of an element.
func (t Type) Bytes() int { return [types]int{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4}[t] }

// IsFloat reports whether it is a floating-point type.
func (t Type) IsFloat() bool { return t >= Float16 }

// Interleave is a CUtensorMapInterleave.
type Interleave uint32

// The layouts.
const (
	NoInterleave Interleave = iota
	Interleave16
	Interleave32
)

// Swizzle is a CUtensorMapSwizzle.
type Swizzle uint32

// The swizzles, by the bytes of a row. Those that follow them in cuda.h are Blackwell's.
const (
	NoSwizzle Swizzle = iota
	Swizzle32
	Swizzle64
	Swizzle128
)

// Bytes is the width within which it moves pieces of 16 bytes.
func (s Swizzle) Bytes() int { return 16 << s }

// Fill is a CUtensorMapFloatOOBfill: what the elements outside the tensor load as.
type Fill uint32

// The fills.
const (
	ZeroFill Fill = iota
	NaNFill
)

// MaxRank bounds the dimensions of a map.
const MaxRank = 5

const (
	maxExtent        = 1 << 32
	strideBound      = 1 << 40
	maxBox           = 256
	maxElementStride = 8
	maxL2Promotion   = 3
)

// Check returns why an H100's cuTensorMapEncodeTiled would refuse the map, or nil.
func (m *Map) Check() error {
	for _, check := range []func() error{m.checkEnumerations, m.checkRank, m.checkTensor, m.checkBox} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (m *Map) checkEnumerations() error {
	switch {
	case m.Type >= types:
		return fmt.Errorf("the data type is %d; an H100 has those from 0 to %d", m.Type, types-1)
	case m.Interleave > Interleave32:
		return fmt.Errorf("the interleave is %d; it must be from 0 to %d", m.Interleave, Interleave32)
	case m.Swizzle > Swizzle128:
		return fmt.Errorf("the swizzle is %d; an H100 has those from 0 to %d", m.Swizzle, Swizzle128)
	case m.L2Promotion > maxL2Promotion:
		return fmt.Errorf("the L2 promotion is %d; it must be from 0 to %d", m.L2Promotion, maxL2Promotion)
	case m.Fill > NaNFill:
		return fmt.Errorf("the fill is %d; it must be 0 or 1", m.Fill)
	case m.Fill == NaNFill && !m.Type.IsFloat():
		return errors.New("only a floating-point type can be filled with NaN")
	case m.Interleave == Interleave32 && m.Swizzle != Swizzle32:
		return errors.New("an interleave of 32 bytes needs the swizzle of 32 bytes")
	}
	return nil
}

const wrongRank = "the rank is %d; it must be from 1 to %d"

func (m *Map) checkRank() error {
	switch rank := len(m.Extents); {
	case rank < 1 || rank > MaxRank:
		return fmt.Errorf(wrongRank, rank, MaxRank)
	case m.Interleave != NoInterleave && rank < 3:
		return fmt.Errorf("the rank is %d; an interleaved tensor needs at least 3", rank)
	case len(m.Strides) != rank-1:
		return fmt.Errorf("the tensor has %d dimensions and %d strides; the innermost has none", rank, len(m.Strides))
	case len(m.Box) != rank:
		return fmt.Errorf("the tensor has %d dimensions, but the box has %d", rank, len(m.Box))
	case m.ElementStrides != nil && len(m.ElementStrides) != rank:
		return fmt.Errorf("the tensor has %d dimensions and %d element strides", rank, len(m.ElementStrides))
	}
	return nil
}

func (m *Map) checkTensor() error {
	alignment := uint64(16)
	if m.Interleave == Interleave32 {
		alignment = 32
	}
	if m.Address%alignment != 0 {
		return fmt.Errorf("the tensor's address must be a multiple of %d bytes", alignment)
	}
	if i := slices.IndexFunc(m.Extents, func(n uint64) bool { return n < 1 || n > maxExtent }); i >= 0 {
		return fmt.Errorf("dimension %d has %d elements; it must have from 1 to 2^32", i, m.Extents[i])
	}
	if i := slices.IndexFunc(m.Strides, func(n uint64) bool { return n%alignment != 0 || n >= strideBound }); i >= 0 {
		const uneven = "the stride of dimension %d is %d bytes; it must be a multiple of %d, and below 2^40"
		return fmt.Errorf(uneven, i+1, m.Strides[i], alignment)
	}
	return nil
}

func (m *Map) checkBox() error {
	if i := slices.IndexFunc(m.Box, func(n uint32) bool { return n < 1 || n > maxBox }); i >= 0 {
		return fmt.Errorf("dimension %d of the box has %d elements; it must have from 1 to %d", i, m.Box[i], maxBox)
	}
	if i := slices.IndexFunc(m.ElementStrides, func(n uint32) bool { return n < 1 || n > maxElementStride }); i >= 0 {
		return fmt.Errorf("element stride %d is %d; it must be from 1 to %d", i, m.ElementStrides[i], maxElementStride)
	}
	switch row := int(m.Box[0]) * m.Type.Bytes(); {
	case m.Interleave != NoInterleave:
	case row%16 != 0:
		return fmt.Errorf("a row of the box has %d bytes; it must have a multiple of 16", row)
	case m.Swizzle != NoSwizzle && row > m.Swizzle.Bytes():
		return fmt.Errorf("a row of the box has %d bytes, which is more than the swizzle's %d", row, m.Swizzle.Bytes())
	}
	return nil
}
