package cudart

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
)

// attribute is a cudaDeviceAttr, or the driver's CUdevice_attribute of the same value.
type attribute int32

const (
	maxBlockThreads    attribute = 1
	defaultShared      attribute = 8
	warpSize           attribute = 10
	multiprocessors    attribute = 16
	threadsPerSM       attribute = 39
	sharedPerSM        attribute = 81
	mostSharedPerBlock attribute = 97
	blocksPerSM        attribute = 106
	reservedShared     attribute = 111
)

// limit is an attribute that the emulator shares with the recorded GPU.
func (a attribute) limit() int64 { return recorded().attributes[a] }

// propertyAttributes has the fields of cudaDeviceProp that are not taken from the recording: that in which the
// emulator differs, and those that only CUDA 12 has.
var propertyAttributes = map[string]attribute{
	"multiProcessorCount": multiprocessors,
	"clockRate":           13, "deviceOverlap": 15, "kernelExecTimeoutEnabled": 17, "computeMode": 20, "memoryClockRate": 36,
	"maxTexture1DLinear": 69, "singleToDoublePrecisionPerfRatio": 87,
}

const deviceName = "kspec PTX emulator"

var deviceFunctions = map[string]any{
	"cudaGetDeviceCount":      getDeviceCount,
	"cudaGetDevice":           func(c *call, out pointer) error { return store(c, out, int32(0)) },
	"cudaSetDevice":           func(*call, ordinal) error { return nil },
	"cudaInitDevice":          func(*call, ordinal) error { return nil },
	"cudaChooseDevice":        func(c *call, out pointer) error { return store(c, out, int32(0)) },
	"cudaGetDeviceProperties": getProperties,
	"cudaDeviceGetAttribute":  getAttribute,
	"cudaDeviceReset":         resetDevice,
	"cudaDeviceCanAccessPeer": func(c *call, out pointer, _, _ ordinal) error { return store(c, out, int32(0)) },
	// The one device is not its own peer.
	"cudaDeviceEnablePeerAccess": func(*call, ordinal) error { return peerUnsupported },
}

func getDeviceCount(c *call, out pointer) error { return store(c, out, int32(1)) }

func getVersion(c *call, out pointer) error {
	layout, err := c.client.layout()
	if err != nil {
		return err
	}
	return store(c, out, int32(layout.Version))
}

func (p *process) attribute(a attribute) (value int64, isKnown bool) {
	if a == multiprocessors {
		return int64(p.machine.Info().SMs), true
	}
	value, isKnown = recorded().attributes[a]
	return value, isKnown
}

func getAttribute(c *call, out pointer, a attribute, _ ordinal) error {
	value, isKnown := c.attribute(a)
	if !isKnown {
		return invalidValue
	}
	return store(c, out, int32(value))
}

func getProperties(c *call, out pointer, _ ordinal) error {
	layout, err := c.client.layout()
	if err != nil {
		return err
	}
	data := make([]byte, layout.Properties.ByteSize)
	copy(data, deviceName)
	for _, field := range layout.Properties.Field {
		size := field.Type.Size()
		if array, isArray := field.Type.(*dwarf.ArrayType); isArray {
			size = array.Type.Size()
		}
		for i, value := range c.property(field.Name) {
			copy(data[field.ByteOffset+int64(i)*size:][:size], binary.LittleEndian.AppendUint64(nil, uint64(value)))
		}
	}
	return store(c, out, data)
}

func (p *process) property(name string) []int64 {
	if a, isAttribute := propertyAttributes[name]; isAttribute {
		value, _ := p.attribute(a)
		return []int64{value}
	}
	if _, total := p.machine.Memory(); name == "totalGlobalMem" {
		return []int64{total}
	}
	return recorded().properties[name]
}

func resetDevice(c *call) error {
	if c.fault != success {
		// Only a new process gets the device back.
		c.fault, c.faultIsKnown = deviceUnavailable, true
	}
	c.settings = newSettings()
	clear(c.graphMemory)
	for _, k := range c.registry.kernels {
		k.entry = nil
	}
	return c.machine.Reset()
}

// settings are kept only to be read back.
type settings struct {
	flags, cacheConfig uint32
	// limits are in the order of cudaLimit.
	limits [7]uint64
}

func newSettings() settings {
	const mapHost = 8
	return settings{flags: mapHost, limits: [...]uint64{1024, 8650752, 8 << 20, 2, 2048, 64, 0}}
}

const lowestPriority, highestPriority = 0, -5

var settingFunctions = map[string]any{
	"cudaSetDeviceFlags": func(c *call, flags uint32) error {
		if flags > 0xff {
			return invalidValue
		}
		c.settings.flags = newSettings().flags | flags
		return nil
	},
	"cudaGetDeviceFlags": func(c *call, out pointer) error { return store(c, out, c.settings.flags) },
	"cudaDeviceSetLimit": func(c *call, limit uint32, value uint64) error {
		if int(limit) >= len(c.settings.limits) {
			return invalidValue
		}
		c.settings.limits[limit] = value
		return nil
	},
	"cudaDeviceGetLimit": func(c *call, out pointer, limit uint32) error {
		if int(limit) >= len(c.settings.limits) {
			return invalidValue
		}
		return store(c, out, c.settings.limits[limit])
	},
	"cudaDeviceSetCacheConfig": func(c *call, config uint32) error {
		c.settings.cacheConfig = config
		return nil
	},
	"cudaDeviceGetCacheConfig": func(c *call, out pointer) error { return store(c, out, c.settings.cacheConfig) },
	"cudaDeviceGetStreamPriorityRange": func(c *call, least, greatest uint64) error {
		return cmp.Or(store(c, least, int32(lowestPriority)), store(c, greatest, int32(highestPriority)))
	},
	"cudaDeviceSetSharedMemConfig":  ignore,
	"cudaCtxResetPersistingL2Cache": ignore,
	"cudaProfilerStart":             ignore,
	"cudaProfilerStop":              ignore,
}
