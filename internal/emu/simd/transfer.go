package simd

import (
	"encoding/binary"
	"unsafe"
)

func asBytes(lanes []uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(lanes))), 4*len(lanes))
}

// Unpack loads lanes with values of size bytes that lie stride apart.
func Unpack(lanes []uint32, data []byte, size, stride int) {
	switch {
	case size == 4 && stride == 4 && available:
		copy(asBytes(lanes), data[:4*len(lanes)])
	case size == 2 && stride == 2 && len(lanes) == Lanes && available:
		widen((*Vector)(lanes), (*[2 * Lanes]byte)(data))
	case size == 4:
		for i := range lanes {
			lanes[i] = binary.LittleEndian.Uint32(data[i*stride:])
		}
	case size == 2:
		for i := range lanes {
			lanes[i] = uint32(binary.LittleEndian.Uint16(data[i*stride:]))
		}
	default:
		for i := range lanes {
			lanes[i] = uint32(data[i*stride])
		}
	}
}

// Pack is the inverse of Unpack.
func Pack(data []byte, v *Vector, size, stride int) {
	switch {
	case size == 4 && stride == 4 && available:
		copy(data, asBytes(v[:]))
	case size == 2 && stride == 2 && available:
		narrow((*[2 * Lanes]byte)(data), v)
	case size == 4:
		for i, value := range v {
			binary.LittleEndian.PutUint32(data[i*stride:], value)
		}
	case size == 2:
		for i, value := range v {
			binary.LittleEndian.PutUint16(data[i*stride:], uint16(value))
		}
	default:
		for i, value := range v {
			data[i*stride] = byte(value)
		}
	}
}
