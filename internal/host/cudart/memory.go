package cudart

import (
	"cmp"
	"errors"
	"math"

	"github.com/kspec-go/kspec/internal/host/machine"
)

var memoryFunctions = map[string]any{
	"cudaMalloc":     func(c *call, out pointer, size int64) error { return c.allocate(out, machine.Device, size, 0) },
	"cudaMallocHost": func(c *call, out pointer, size int64) error { return hostAlloc(c, out, size, 0) },
	"cudaHostAlloc":  hostAlloc,
	"cudaMallocManaged": func(c *call, out pointer, size int64, flags uint32) error {
		const attachGlobal, attachHost = 1, 2
		if flags != attachGlobal && flags != attachHost {
			return invalidValue
		}
		return c.allocate(out, machine.Managed, size, 0)
	},
	"cudaMallocPitch": func(c *call, out, pitch pointer, width, height int64) error {
		return cmp.Or(c.allocate(out, machine.Device, product(pitchOf(width), height), 0), store(c, pitch, pitchOf(width)))
	},
	"cudaMalloc3D": func(c *call, out pointer, e extent) error {
		rest := [...]int64{pitchOf(e.Width), e.Width, e.Height}
		return cmp.Or(c.allocate(out, machine.Device, product(rest[0], e.Height, e.Depth), 0), store(c, out+8, rest))
	},
	"cudaFree":     func(c *call, address uint64) error { return c.free(address, machine.Device, machine.Managed) },
	"cudaFreeHost": func(c *call, address uint64) error { return c.free(address, machine.Pinned) },
	"cudaHostRegister": func(c *call, address uint64, size int64, flags uint32) error {
		c.hostFlags[address] = flags | mapped
		return c.machine.Register(address, size)
	},
	"cudaHostUnregister": func(c *call, address uint64) error {
		err := c.machine.Unregister(address)
		if errors.Is(err, machine.ErrInvalid) {
			return notRegistered
		}
		return c.waited(err)
	},
	"cudaHostGetDevicePointer": func(c *call, out pointer, address uint64) error {
		if a := c.machine.Find(address); a == nil || memoryTypes[a.Kind] == deviceMemory {
			return invalidValue
		}
		return store(c, out, address)
	},
	"cudaHostGetFlags": func(c *call, out pointer, address uint64) error {
		a := c.machine.Find(address)
		if a == nil || memoryTypes[a.Kind] != hostMemory {
			return invalidValue
		}
		return store(c, out, c.hostFlags[a.Address])
	},
	"cudaPointerGetAttributes": getPointerAttributes,
	"cudaMemGetInfo": func(c *call, freeOut, totalOut uint64) error {
		free, total := c.machine.Memory()
		return cmp.Or(store(c, freeOut, free), store(c, totalOut, total))
	},
	"cudaMemPrefetchAsync":     hint,
	"cudaMemAdvise":            hint,
	"cudaStreamAttachMemAsync": func(c *call, _ *stream, address uint64) error { return hint(c, address) },
}

// extent is a cudaExtent.
type extent struct{ Width, Height, Depth int64 }

// mapped is the flag that all pinned memory has.
const mapped = 2

func pitchOf(width int64) int64 {
	const alignment = 512
	return (width + alignment - 1) / alignment * alignment
}

// product saturates.
func product(factors ...int64) int64 {
	total := 1.0
	for _, factor := range factors {
		total *= float64(uint64(factor))
	}
	return int64(min(total, math.MaxInt64/2))
}

func (c *call) allocate(out pointer, kind machine.Kind, size int64, flags uint32) error {
	if err := c.refuseWhileCapturing(); err != nil || size == 0 {
		return cmp.Or(err, store(c, out, uint64(0)))
	}
	a, err := c.machine.Alloc(kind, size)
	if err != nil {
		return cmp.Or(store(c, out, uint64(0)), err)
	}
	if kind == machine.Pinned {
		c.hostFlags[a.Address] = flags | mapped
	}
	return store(c, out, a.Address)
}

func hostAlloc(c *call, out pointer, size int64, flags uint32) error {
	if flags > 7 {
		return invalidValue
	}
	return c.allocate(out, machine.Pinned, size, flags)
}

func (c *call) free(address uint64, kinds ...machine.Kind) error {
	if address == 0 {
		return nil
	}
	if err := cmp.Or(c.refuseWhileCapturing(), c.waited(nil)); err != nil {
		return err
	}
	if owned := c.graphMemory[address]; owned != nil {
		return cmp.Or(c.machine.SyncDevice(), owned.free(c, c.legacy.queue))
	}
	return c.machine.Free(address, kinds...)
}

// hint is the handler of advice on managed memory.
func hint(c *call, address uint64) error {
	if a := c.machine.Find(address); a == nil || a.Kind != machine.Managed {
		return invalidValue
	}
	return nil
}

// The values of cudaMemoryType.
const hostMemory, deviceMemory, managedMemory = 1, 2, 3

var memoryTypes = map[machine.Kind]int32{
	machine.Pinned: hostMemory, machine.Registered: hostMemory,
	machine.Device: deviceMemory, machine.Variable: deviceMemory,
	machine.Managed: managedMemory,
}

func getPointerAttributes(c *call, out pointer, address uint64) error {
	const noDeviceID = -2
	attributes := struct {
		Type, Device     int32
		OnDevice, OnHost uint64
	}{Device: noDeviceID, OnHost: address}
	if a := c.machine.Find(address); a != nil {
		attributes.Type, attributes.Device, attributes.OnDevice = memoryTypes[a.Kind], 0, address
	}
	if attributes.Type == deviceMemory {
		attributes.OnHost = 0
	}
	return store(c, out, attributes)
}
