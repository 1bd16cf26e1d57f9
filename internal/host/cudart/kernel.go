package cudart

import (
	"cmp"
	"fmt"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
)

// kernel has the attributes that a program can set. All but the symbol is filled in at its first use.
type kernel struct {
	symbol
	entry                       *ptx.Function
	staticShared, dynamicShared int64
	carveout                    int32
	cluster                     dim3
	allowsLargeClusters         bool
}

func (c *call) findKernel(address uint64) (*kernel, error) {
	k := c.registry.kernels[address]
	switch {
	case address == 0:
		return nil, c.blame(invalidDeviceFunction, "is given a null pointer for a kernel")
	case k == nil:
		return nil, c.blame(invalidHandle, "is given %#x, which is no kernel", address)
	case k.entry != nil:
		return k, nil
	}
	name, err := k.resolve(c)
	if err != nil {
		return nil, err
	}
	entry := k.module.source.Function(name)
	if entry == nil || !entry.Defined {
		return nil, fmt.Errorf("the program's PTX for %s lacks the kernel %s", k.module.source.Target, name)
	}
	*k = kernel{symbol: k.symbol, entry: entry, carveout: -1}
	k.staticShared = (&device.Launch{Module: k.module.source, Entry: entry}).StaticShared()
	k.dynamicShared = max(0, defaultShared.limit()-k.staticShared)
	for axis, blocks := range entry.RequiredCluster {
		k.cluster[axis] = uint32(blocks)
	}
	return k, nil
}

var kernelFunctions = map[string]any{
	"cudaFuncGetAttributes":      getKernelAttributes,
	"cudaFuncSetAttribute":       setKernelAttribute,
	"cudaFuncSetCacheConfig":     ignore,
	"cudaFuncSetSharedMemConfig": ignore,
	"cudaFuncGetName":            func(c *call, out pointer, k *kernel) error { return store(c, out, k.name) },
	"cudaGetKernel":              func(c *call, out pointer, k *kernel) error { return store(c, out, k.address) },

	"cudaOccupancyMaxActiveBlocksPerMultiprocessor":          getOccupancy,
	"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags": getOccupancy,
	"cudaOccupancyAvailableDynamicSMemPerBlock":              getAvailableShared,
	"cudaOccupancyMaxActiveClusters":                         getActiveClusters,
	"cudaOccupancyMaxPotentialClusterSize": func(c *call, out pointer, k *kernel) error {
		return store(c, out, int32(k.mostClusterBlocks()))
	},
}

func (k *kernel) mostThreads() int64 {
	count := func(extents [3]int) int64 { return int64(extents[0] * extents[1] * extents[2]) }
	return cmp.Or(count(k.entry.RequiredBlock), count(k.entry.MaxBlock), maxBlockThreads.limit())
}

func (k *kernel) mostClusterBlocks() int64 {
	const portable, large = 8, 16
	if k.allowsLargeClusters {
		return large
	}
	return portable
}

func getKernelAttributes(c *call, out pointer, k *kernel) error {
	// PTX does not say how many registers a kernel needs. So many never limit its occupancy, as on the emulator.
	const registers = 32
	var a struct {
		Shared, Constant, Local                   int64
		Threads, Registers, PTX, Binary, CachesL1 int32
		DynamicShared, Carveout                   int32
		NeedsCluster                              bool
		_                                         [3]byte
		Cluster                                   dim3
		ClusterPolicy                             int32
		AllowsLargeClusters                       bool
		_                                         [3]byte
	}
	a.Shared, a.DynamicShared, a.Carveout = k.staticShared, int32(k.dynamicShared), k.carveout
	a.Threads, a.Registers, a.Binary = int32(k.mostThreads()), registers, int32(c.machine.Info().Arch)
	a.NeedsCluster, a.Cluster, a.AllowsLargeClusters = k.entry.ExplicitCluster, k.cluster, k.allowsLargeClusters
	for _, v := range k.module.source.Variables {
		if v.Space == ptx.Const {
			a.Constant += v.Size
		}
	}
	// CUB chooses its tuning by this, and fails unless it is the module's own.
	if _, err := fmt.Sscanf(k.module.source.Target, "sm_%d", &a.PTX); err != nil {
		return fmt.Errorf("the PTX is for %q: %w", k.module.source.Target, err)
	}
	return store(c, out, a)
}

func setKernelAttribute(_ *call, k *kernel, attribute, value int32) error {
	const dynamicShared, carveout, clusterWidth, clusterDepth, largeClusters, clusterPolicy = 8, 9, 11, 13, 14, 15
	switch {
	case attribute == dynamicShared && value >= 0 && k.staticShared+int64(value) <= mostSharedPerBlock.limit():
		k.dynamicShared = int64(value)
	case attribute == carveout && value >= -1 && value <= 100:
		k.carveout = value
	case attribute >= clusterWidth && attribute <= clusterDepth && value >= 0:
		k.cluster[attribute-clusterWidth] = uint32(value)
	case attribute == largeClusters:
		k.allowsLargeClusters = value != 0
	case attribute != clusterPolicy:
		return invalidValue
	}
	return nil
}

// sharedGranule is the unit in which a multiprocessor hands out shared memory.
const sharedGranule = 128

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// residentBlocks is how many blocks one multiprocessor holds. The emulator holds at least as many.
func (k *kernel) residentBlocks(threads, shared int64) int64 {
	if threads > maxBlockThreads.limit() || shared < 0 || shared > k.dynamicShared {
		return 0
	}
	byThreads := threadsPerSM.limit() / roundUp(threads, warpSize.limit())
	byShared := sharedPerSM.limit() / roundUp(k.staticShared+shared+reservedShared.limit(), sharedGranule)
	return min(blocksPerSM.limit(), byThreads, byShared)
}

func getOccupancy(c *call, out pointer, k *kernel, threads int32, shared int64) error {
	if threads < 1 {
		return invalidValue
	}
	return store(c, out, int32(k.residentBlocks(int64(threads), shared)))
}

func getAvailableShared(c *call, out pointer, k *kernel, blocks, threads int32) error {
	if threads < 1 || blocks < 1 || int64(blocks) > k.residentBlocks(int64(threads), 0) {
		return invalidValue
	}
	share := sharedPerSM.limit() / int64(blocks) / sharedGranule * sharedGranule
	return store(c, out, min(k.dynamicShared, share-k.staticShared))
}

func getActiveClusters(c *call, out pointer, k *kernel, configuration pointer) error {
	l, _, err := loadConfiguration(c, configuration, k)
	switch {
	case err != nil:
		return err
	case l.Block.Count() < 1:
		return invalidValue
	}
	blocks := int64(c.machine.Info().SMs) * k.residentBlocks(l.Block.Count(), l.Shared)
	return store(c, out, int32(blocks/max(1, l.Cluster.Count())))
}
