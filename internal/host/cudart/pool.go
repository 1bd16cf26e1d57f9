package cudart

import (
	"cmp"

	"github.com/kspec-go/kspec/internal/host/machine"
)

// pool holds no memory, since the machine never uses an address twice.
type pool struct {
	// attributes are in the order of cudaMemPoolAttr, from 1. The first three are ints.
	attributes [4]uint64
}

func newPool() *pool { return &pool{[...]uint64{1, 1, 1, 0}} }

var poolFunctions = map[string]any{
	"cudaMallocAsync": mallocAsync,
	"cudaMallocFromPoolAsync": func(c *call, out pointer, size int64, _ *pool, s *stream) error {
		return mallocAsync(c, out, size, s)
	},
	"cudaFreeAsync":               freeAsync,
	"cudaDeviceGetDefaultMemPool": getDefaultPool,
	"cudaDeviceGetMemPool":        getDefaultPool,
	"cudaMemPoolCreate":           createPool,
	"cudaMemPoolDestroy":          destroy[pool],
	"cudaMemPoolSetAttribute": func(c *call, p *pool, attribute uint32, value pointer) error {
		slot, size, err := p.attribute(c, attribute)
		if err != nil {
			return err
		}
		var halves [2]uint32
		err = c.load(value, halves[:size/4])
		*slot = uint64(halves[0]) | uint64(halves[1])<<32
		return err
	},
	"cudaMemPoolGetAttribute": func(c *call, p *pool, attribute uint32, out pointer) error {
		slot, size, err := p.attribute(c, attribute)
		if err != nil {
			return err
		}
		return store(c, out, []uint32{uint32(*slot), uint32(*slot >> 32)}[:size/4])
	},
	"cudaDeviceGetGraphMemAttribute": getGraphMemory,
	"cudaMemPoolTrimTo":              ignore,
	"cudaDeviceGraphMemTrim":         ignore,
}

func (p *pool) attribute(c *call, attribute uint32) (slot *uint64, size int, err error) {
	const releaseThreshold = 4
	switch {
	case attribute == 0:
		return nil, 0, invalidValue
	case attribute < releaseThreshold:
		return &p.attributes[attribute-1], 4, nil
	case attribute == releaseThreshold:
		return &p.attributes[attribute-1], 8, nil
	}
	return nil, 0, c.unsupported(" for how much memory a pool holds")
}

func getDefaultPool(c *call, out pointer, _ ordinal) error {
	if c.defaultPool == 0 {
		c.defaultPool = c.newHandle(newPool())
	}
	return store(c, out, c.defaultPool)
}

func createPool(c *call, out, properties pointer) error {
	const pinned, onDevice = 1, 1
	var head struct{ Type, Handles, Location int32 }
	if err := c.load(properties, &head); err != nil {
		return err
	}
	if head.Type != pinned || head.Location != onDevice {
		return c.unsupported(" for other memory than the device's")
	}
	return store(c, out, c.newHandle(newPool()))
}

func mallocAsync(c *call, out pointer, size int64, s *stream) error {
	if size == 0 {
		return store(c, out, uint64(0))
	}
	if s.capture != nil {
		address, w, err := c.allocateInGraph(size)
		if err != nil {
			return err
		}
		return cmp.Or(store(c, out, address), c.enqueue(s, w))
	}
	a, err := c.machine.AllocAsync(s.queue, size)
	if err != nil {
		return cmp.Or(store(c, out, uint64(0)), err)
	}
	return store(c, out, a.Address)
}

func freeAsync(c *call, address uint64, s *stream) error {
	switch {
	case address == 0:
		return nil
	case s.capture != nil && c.graphMemory[address] == nil:
		return c.blame(invalidValue, "is captured, but no graph allocated the memory")
	}
	return c.enqueue(s, freeing(address))
}

func freeing(address uint64) work {
	return work{kind: freeNode, run: func(c *call, queue *machine.Stream) error {
		if owned := c.graphMemory[address]; owned != nil {
			return owned.free(c, queue)
		}
		return c.machine.FreeAsync(queue, address)
	}}
}

// graphAllocation has the same address in every launch of its graph, so the machine never frees it.
type graphAllocation struct {
	*machine.Allocation
	isLive bool
}

func (c *call) allocateInGraph(size int64) (uint64, work, error) {
	a, err := c.machine.Alloc(machine.Device, size)
	if err != nil {
		return 0, work{}, err
	}
	owned := &graphAllocation{Allocation: a}
	c.graphMemory[a.Address] = owned
	return a.Address, work{kind: allocationNode, allocation: owned, run: func(c *call, queue *machine.Stream) error {
		owned.isLive = true
		c.machine.Reissue(queue, a)
		return nil
	}}, nil
}

func (a *graphAllocation) free(c *call, queue *machine.Stream) error {
	if !a.isLive {
		return c.blame(invalidValue, "frees a graph's memory, which is not allocated")
	}
	a.isLive = false
	c.machine.Withdraw(queue, a.Allocation)
	return nil
}

// getGraphMemory counts only what is allocated now, since the machine holds nothing back for later launches.
func getGraphMemory(c *call, _ ordinal, attribute uint32, out pointer) error {
	const used, reserved = 0, 2
	if attribute != used && attribute != reserved {
		return c.unsupported(" for the most that graphs have held")
	}
	var size int64
	for _, a := range c.graphMemory {
		if a.isLive {
			size += a.Size
		}
	}
	return store(c, out, size)
}
