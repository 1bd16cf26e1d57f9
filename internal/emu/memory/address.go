package memory

import (
	"math/bits"
	"sort"
)

// The upper halves of generic addresses that are not global. The lower half is the address in that space.
const (
	SharedWindow   = 0x10
	LocalWindow    = 0x20
	functionWindow = 0x30

	firstGlobal = 1 << 40
)

// IsGlobal reports whether a generic address is one of global memory.
func IsGlobal(address uint64) bool { return address >= firstGlobal }

// FunctionAddress is the value of a pointer to the index-th function of a module.
func FunctionAddress(index int) uint64 { return functionWindow<<32 + uint64(index)*16 }

// Each local variable lies in a wide window of its own, so an overrun never lands in a neighbour.
const (
	localShift = 20
	localBias  = 1 << (localShift - 2)
	// MaxLocals bounds the local variables of a kernel.
	MaxLocals = 1<<(32-localShift) - 1
)

// LocalAddress is the address of the index-th local variable.
func LocalAddress(index int) uint64 { return uint64(index+1)<<localShift + localBias }

// SplitLocal is the inverse of LocalAddress. The index may be out of range.
func SplitLocal(address uint32) (index int, offset int64) {
	return int(address>>localShift) - 1, int64(address&(1<<localShift-1)) - localBias
}

const (
	// SharedBytes bounds the addresses of a block's own shared memory. A wgmma descriptor has room for no more.
	SharedBytes = 1 << 18
	// MaxSharedPerBlock is the most shared memory that a block can ask for.
	MaxSharedPerBlock = 227 << 10

	// Above rankShift, an address in another block of the cluster has that block's rank plus one.
	rankShift = 24
	rankField = 1<<32 - 1<<rankShift

	// A variable's Address is aligned for any access, and for swizzles too where there is room.
	leastSharedAlignment = 16
	bestSharedAlignment  = 1024
)

// SplitShared takes a shared address apart. The rank is -1 for the running block.
func SplitShared(address uint32) (rank int, within uint32) {
	return int(address>>rankShift) - 1, address &^ rankField
}

// MapShared moves a shared or generic address to the block of a rank, as the block of rank own names it.
func MapShared(address, rank, own uint64) uint64 {
	address &^= rankField
	if rank == own {
		return address
	}
	return address | min((rank+1)<<rankShift, rankField)
}

// SharedVariable is a variable of which each block has its own.
type SharedVariable struct {
	Name        string
	Size, Align int64
	// It starts Skew bytes after Address, and so is no better aligned than on a GPU.
	Address uint32
	Skew    int64
}

// SharedLayout is the shared variables of a kernel, in order of address.
type SharedLayout []SharedVariable

// Place gives the variables addresses as far apart as SharedBytes allows, and reports whether they fit.
func (l SharedLayout) Place() bool {
	spare := int64(SharedBytes)
	for _, v := range l {
		spare -= v.Skew + v.Size + v.Align
	}
	gap := spare / int64(len(l)+1)
	if gap < 2*leastSharedAlignment {
		return false
	}
	alignment := min(bestSharedAlignment, int64(1)<<(bits.Len64(uint64(gap))-2))
	var end int64
	for i := range l {
		v := &l[i]
		start := (end + gap + v.Align) &^ (max(alignment, v.Align) - 1)
		v.Address, end = uint32(start), start+v.Skew+v.Size
	}
	return true
}

// Nearest returns the index of the variable that an address lies in, or misses by least.
func (l SharedLayout) Nearest(address uint32) int {
	return sort.Search(len(l)-1, func(i int) bool {
		return int64(address) < (int64(l[i].Address)+l[i].Size+int64(l[i+1].Address))/2
	})
}
