//go:build cuda

package worker

/*
#include <cuda.h>

static CUmemAllocationProp properties(int device) {
	return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
}

static CUresult granularity(int device, size_t *size) {
	CUmemAllocationProp p = properties(device);
	return cuMemGetAllocationGranularity(size, &p, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
}

// Puts memory behind reserved addresses. It is freed when they are unmapped.
static CUresult back(int device, CUdeviceptr start, size_t size) {
	CUmemAllocationProp p = properties(device);
	CUmemAccessDesc access = {p.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
	CUmemGenericAllocationHandle memory;
	CUresult result = cuMemCreate(&memory, size, &p, 0);
	if (result) return result;
	result = cuMemMap(start, size, 0, memory, 0);
	cuMemRelease(memory);
	if (!result && (result = cuMemSetAccess(start, size, &access, 1))) cuMemUnmap(start, size);
	return result;
}
*/
import "C"

import (
	"slices"

	"gorgonia.org/cu"
)

const (
	alignment = 256
	// moat is the unmapped addresses on each side of a region.
	moat = 1 << 30
	// maxIdleBytes bounds what the pool keeps between launches.
	maxIdleBytes = 256 << 20
	// poison is NaN in every floating-point type.
	poison = 0xff
)

// pool lends device memory, and keeps it for the next launch. Each buffer ends a region that lies between unmapped
// addresses, so that an overrun faults where after cuMemAlloc it would reach a neighbour.
type pool struct {
	device cu.Device
	// page is 0 where the driver cannot map memory by hand, as on some virtual GPUs.
	page       int64
	idle, lent []region
}

type region struct {
	start cu.DevicePtr
	size  int64
}

func newPool(device cu.Device) pool {
	var page C.size_t
	if can, err := device.Attribute(managesVirtualMemory); err != nil || can == 0 || check(C.granularity(C.int(device), &page)) != nil {
		page = 0
	}
	return pool{device: device, page: int64(page)}
}

func roundUp(size, unit int64) int64 { return (size + unit - 1) / unit * unit }

// take returns the address of a buffer, which is good until reclaim.
func (p *pool) take(size int64) (cu.DevicePtr, error) {
	size = roundUp(size, alignment)
	r, err := p.find(roundUp(max(size, 1), max(p.page, alignment)))
	if err != nil {
		return 0, err
	}
	p.lent = append(p.lent, r)
	// No launch may see what the last one left.
	return r.start + cu.DevicePtr(r.size-size), cu.MemsetD8(r.start, poison, r.size)
}

func (p *pool) find(size int64) (region, error) {
	if i := slices.IndexFunc(p.idle, func(r region) bool { return r.size == size }); i >= 0 {
		r := p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
		return r, nil
	}
	if p.page == 0 {
		start, err := cu.MemAlloc(size)
		return region{start, size}, err
	}
	var base C.CUdeviceptr
	if err := check(C.cuMemAddressReserve(&base, C.size_t(size+2*moat), 0, 0, 0)); err != nil {
		return region{}, err
	}
	if err := check(C.back(C.int(p.device), base+moat, C.size_t(size))); err != nil {
		C.cuMemAddressFree(base, C.size_t(size+2*moat))
		return region{}, err
	}
	return region{cu.DevicePtr(base + moat), size}, nil
}

// reclaim takes back all that was lent, and frees the regions that have been idle longest.
func (p *pool) reclaim() {
	p.idle, p.lent = append(p.idle, p.lent...), nil
	var total int64
	for _, r := range p.idle {
		total += r.size
	}
	for ; total > maxIdleBytes; p.idle = p.idle[1:] {
		total -= p.idle[0].size
		p.free(p.idle[0])
	}
}

// free fails only after a fault, which ends the process.
func (p *pool) free(r region) {
	if p.page == 0 {
		_ = cu.MemFree(r.start)
		return
	}
	C.cuMemUnmap(C.CUdeviceptr(r.start), C.size_t(r.size))
	C.cuMemAddressFree(C.CUdeviceptr(r.start-moat), C.size_t(r.size+2*moat))
}
