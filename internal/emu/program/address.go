package program

// Every variable and buffer has a wide window of addresses to itself, and lies in the middle of it.
// An overrun therefore never lands in a neighbour, and can be told by name.
const (
	globalShift = 40
	// The bias is a multiple of 256 but not of 512, the least that a kernel may assume.
	globalBias = 1<<(globalShift-1) + 256

	sharedShift = 19
	sharedBias  = 1 << (sharedShift - 2)
	rankShift   = 27
	localShift  = 20
	localBias   = 1 << (localShift - 2)

	maxShared = 1<<(rankShift-sharedShift) - 1
	maxLocals = 1<<(32-localShift) - 1
)

// The upper halves of generic addresses that are not global.
const (
	SharedWindow   = 0x10
	LocalWindow    = 0x20
	functionWindow = 0x30
)

// The first shared variables of every program, and its first global one.
const (
	DynamicShared = iota
	ReservedShared
	GridWorkspace = 0
)

// GlobalAddress is the address of the index-th global variable or, after those, buffer.
func GlobalAddress(index int) uint64 { return uint64(index+1)<<globalShift + globalBias }

// SplitGlobal is the inverse of GlobalAddress. The index may be out of range.
func SplitGlobal(address uint64) (index int, offset int64) {
	return int(address>>globalShift) - 1, int64(address&(1<<globalShift-1)) - globalBias
}

// SharedAddress is the address of the running block's index-th shared variable.
func SharedAddress(index int) uint64 { return uint64(index+1)<<sharedShift + sharedBias }

// SplitShared takes a shared address apart. The rank is -1 for the running block.
func SplitShared(address uint32) (rank, index int, offset int64) {
	return int(address>>rankShift) - 1, int(address>>sharedShift&maxShared) - 1, int64(address&(1<<sharedShift-1)) - sharedBias
}

func localAddress(index int) uint64 { return uint64(index+1)<<localShift + localBias }

// SplitLocal takes a local address apart.
func SplitLocal(address uint32) (index int, offset int64) {
	return int(address>>localShift) - 1, int64(address&(1<<localShift-1)) - localBias
}

// FunctionAddress is the value of a pointer to the index-th of Program.Functions.
func FunctionAddress(index int) uint64 { return functionWindow<<32 + uint64(index)*16 }
