package launch

import (
	"math/bits"
	"sync"
)

// spare holds the memory of finished launches by the bit length of its capacity, up to 4 MiB.
var spare [23]sync.Pool

// dirtyBytes returns memory that may hold anything.
func dirtyBytes(size int64) []byte {
	class := bits.Len64(uint64(size - 1))
	if class >= len(spare) {
		return make([]byte, size)
	}
	if old, ok := spare[class].Get().(*[]byte); ok {
		return (*old)[:size]
	}
	return make([]byte, size, 1<<class)
}

// Recycle gives the buffers of a plan that has run to later ones. Its Launch must not be used again.
func (p *Plan) Recycle() {
	for _, b := range p.Launch.Buffers[:len(p.allocations)] {
		recycle(b.Data)
		b.Data = nil
	}
}

func recycle(data []byte) {
	if class := bits.Len(uint(cap(data) - 1)); class < len(spare) {
		spare[class].Put(&data)
	}
}
