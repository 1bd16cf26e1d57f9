package emu

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

const (
	maxBlocks = 1 << 24

	blocksPerSM    = 32
	threadsPerSM   = 2048
	sharedPerSM    = 228 << 10
	reservedShared = 1 << 10
)

// grid is the blocks of a launch that run. Their ordinals count them from 1, cluster by cluster.
type grid struct {
	blockDim, clusterDim device.Dim3
	// inClusters is the grid's extents, counted in clusters.
	inClusters           device.Dim3
	threads, clusterSize int
	// clusters counts those that run. They are all of the launch's, unless sample lists them.
	clusters int64
	sample   []int64
	// resident is how many clusters the device holds at once.
	resident int
}

func newGrid(request *device.Launch, sms int) (*grid, error) {
	g := &grid{blockDim: request.Block, clusterDim: request.ClusterDim(), threads: int(request.Block.Count())}
	g.clusterSize = int(g.clusterDim.Count())
	g.inClusters = quotient(request.Grid, g.clusterDim)
	g.clusters = g.inClusters.Count()
	if blocks := request.Emulation.Blocks; blocks != nil {
		if err := g.takeSample(request.Grid, blocks); err != nil {
			return nil, err
		}
	}
	if g.blocks() > maxBlocks {
		return nil, fmt.Errorf("%w: the emulator runs at most %d blocks, and the grid has %d",
			device.ErrTooLarge, maxBlocks, g.blocks())
	}
	shared := request.StaticShared() + request.Shared + reservedShared
	perSM := min(blocksPerSM, threadsPerSM/(g.warps()*simd.Lanes), int(sharedPerSM/shared))
	g.resident = max(1, sms*perSM/g.clusterSize)
	return g, nil
}

func (g *grid) blocks() int64 { return g.clusters * int64(g.clusterSize) }

// warps counts those of one block.
func (g *grid) warps() int { return (g.threads + simd.Lanes - 1) / simd.Lanes }

func coordinates(index int64, extents device.Dim3) device.Dim3 {
	return device.Dim3{index % extents[0], index / extents[0] % extents[1], index / extents[0] / extents[1]}
}

func quotient(a, b device.Dim3) device.Dim3 {
	return device.Dim3{a[0] / b[0], a[1] / b[1], a[2] / b[2]}
}

func (g *grid) takeSample(extents device.Dim3, blocks []int64) error {
	sample := make([]int64, len(blocks))
	for i, index := range blocks {
		if index < 0 || index >= extents.Count() {
			return fmt.Errorf("the grid %v has no block %d", extents, index)
		}
		at := quotient(coordinates(index, extents), g.clusterDim)
		sample[i] = at[0] + g.inClusters[0]*(at[1]+g.inClusters[1]*at[2])
	}
	slices.Sort(sample)
	sample = slices.Compact(sample)
	if int64(len(sample)) < g.clusters {
		g.sample, g.clusters = sample, int64(len(sample))
	}
	return nil
}

func (g *grid) blockIndex(ordinal int64) device.Dim3 {
	cluster, rank := (ordinal-1)/int64(g.clusterSize), (ordinal-1)%int64(g.clusterSize)
	if g.sample != nil {
		cluster = g.sample[cluster]
	}
	index, within := coordinates(cluster, g.inClusters), coordinates(rank, g.clusterDim)
	for axis := range index {
		index[axis] = index[axis]*g.clusterDim[axis] + within[axis]
	}
	return index
}

func (g *grid) threadIndex(thread int) device.Dim3 { return coordinates(int64(thread), g.blockDim) }

func (g *grid) describeThread(ordinal int64, thread int) string {
	return fmt.Sprintf("thread %v of block %v", g.threadIndex(thread), g.blockIndex(ordinal))
}
