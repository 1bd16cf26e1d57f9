package cuda

import (
	"slices"

	"github.com/kspec-go/kspec/internal/cuda/wire"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/tensormap"
)

// fit reports whether pointers lie within data, and point to buffers of the launch.
func fit(pointers []device.Pointer, data []byte, l *device.Launch) bool {
	return !slices.ContainsFunc(pointers, func(p device.Pointer) bool {
		return p.At < 0 || p.At > len(data)-p.Size() || p.Buffer < 0 || p.Buffer >= len(l.Buffers)
	})
}

// encodePointers takes the number in the batch of each of the launch's buffers.
func encodePointers(pointers []device.Pointer, places []int) (encoded []wire.Pointer) {
	for _, p := range pointers {
		encoded = append(encoded, wire.Pointer{At: p.At, Buffer: places[p.Buffer], Offset: p.Offset, Map: encodeMap(p.Map)})
	}
	return encoded
}

func encodeMap(m *tensormap.Map) *wire.TensorMap {
	if m == nil {
		return nil
	}
	encoded := &wire.TensorMap{
		Type: uint32(m.Type), Interleave: uint32(m.Interleave), Swizzle: uint32(m.Swizzle), L2Promotion: m.L2Promotion,
		Fill: uint32(m.Fill), Rank: uint32(len(m.Extents)), ElementStrides: [...]uint32{1, 1, 1, 1, 1},
	}
	copy(encoded.Extents[:], m.Extents)
	copy(encoded.Strides[:], m.Strides)
	copy(encoded.Box[:], m.Box)
	copy(encoded.ElementStrides[:], m.ElementStrides)
	return encoded
}
