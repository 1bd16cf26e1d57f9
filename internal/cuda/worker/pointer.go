//go:build cuda

package worker

/*
#include <string.h>
#include <cuda.h>

typedef struct {
	cuuint32_t dtype, rank, interleave, swizzle, promotion, fill;
	cuuint64_t extents[5], strides[5];
	cuuint32_t box[5], steps[5];
} tiling;

// The driver wants the map aligned, which Go's bytes need not be.
static CUresult encode(void *to, CUdeviceptr address, tiling t) {
	CUtensorMap map;
	CUresult result = cuTensorMapEncodeTiled(&map, t.dtype, t.rank, (void *)address, t.extents, t.strides, t.box, t.steps,
		t.interleave, t.swizzle, t.promotion, t.fill);
	memcpy(to, &map, sizeof map);
	return result;
}
*/
import "C"

import (
	"encoding/binary"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/kspec-go/kspec/internal/cuda/wire"
)

// link writes addresses and tensor maps over data.
func link(data []byte, pointers []wire.Pointer, buffers []cu.DevicePtr) error {
	for _, p := range pointers {
		address := uint64(buffers[p.Buffer]) + uint64(p.Offset)
		if p.Map == nil {
			binary.LittleEndian.PutUint64(data[p.At:], address)
		} else if err := check(C.encode(unsafe.Pointer(&data[p.At]), C.CUdeviceptr(address), tilingOf(p.Map))); err != nil {
			return at(wire.Mapping, err)
		}
	}
	return nil
}

func tilingOf(m *wire.TensorMap) C.tiling {
	t := C.tiling{
		dtype: C.cuuint32_t(m.Type), rank: C.cuuint32_t(m.Rank), interleave: C.cuuint32_t(m.Interleave),
		swizzle: C.cuuint32_t(m.Swizzle), promotion: C.cuuint32_t(m.L2Promotion), fill: C.cuuint32_t(m.Fill),
	}
	for i := range m.Extents {
		t.extents[i], t.strides[i] = C.cuuint64_t(m.Extents[i]), C.cuuint64_t(m.Strides[i])
		t.box[i], t.steps[i] = C.cuuint32_t(m.Box[i]), C.cuuint32_t(m.ElementStrides[i])
	}
	return t
}
