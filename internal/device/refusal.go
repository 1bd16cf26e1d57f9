package device

import (
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	maxBlockThreads  = 1024
	maxStaticShared  = 48 << 10
	maxClusterBlocks = 16
	firstClusterArch = 90
	maxConstantBytes = 64 << 10
	maxArgumentBytes = 32764
)

var (
	maxGrid  = Dim3{1<<31 - 1, 65535, 65535}
	maxBlock = Dim3{1024, 1024, 64}
)

// sharedPerBlock is the most shared memory that a block can opt in to, in KiB, from each architecture on.
var sharedPerBlock = []struct{ arch, kib int }{
	{0, 48}, {70, 96}, {75, 64}, {80, 163}, {86, 99}, {87, 163}, {88, 99}, {90, 227}, {120, 99},
}

// Limited returns a device with the launch limits of an architecture, for Refusal. Zero leaves it as it is.
func Limited(info Info, arch int) Info {
	if arch == 0 {
		return info
	}
	info.Arch = arch
	for _, limit := range sharedPerBlock {
		if limit.arch <= arch {
			info.SharedPerBlock = limit.kib << 10
		}
	}
	return info
}

// Refusal returns the bad-launch finding of a launch that the hardware would not start, or nil.
// Both devices ask it first, so that they refuse in the same words.
func Refusal(info Info, l *Launch) *result.Finding {
	checks := []func(Info, *Launch) string{refuseExtents, refuseBlock, refuseShared, refuseConstants, refuseCluster}
	for _, check := range checks {
		if why := check(info, l); why != "" {
			file, line := l.Module.Origin(l.Entry)
			return &result.Finding{Kind: result.BadLaunch, File: file, Line: line, Message: why}
		}
	}
	return nil
}

// ClusterDim is the launch's cluster size, from the launch or else the kernel. It is 1x1x1 without clusters.
func (l *Launch) ClusterDim() Dim3 {
	switch {
	case l.Cluster != Dim3{}:
		return l.Cluster
	case l.Entry.RequiredCluster[0] != 0:
		return dim3(l.Entry.RequiredCluster)
	}
	return Dim3{1, 1, 1}
}

func (d Dim3) String() string { return fmt.Sprintf("(%d,%d,%d)", d[0], d[1], d[2]) }

// Extents leaves out the last axes while they are 1, as in "64" and "8x4".
func (d Dim3) Extents() string {
	return strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("%dx%dx%d", d[0], d[1], d[2]), "x1"), "x1")
}

func dim3(d [3]int) Dim3 { return Dim3{int64(d[0]), int64(d[1]), int64(d[2])} }

func refuseExtents(_ Info, l *Launch) string {
	for i, axis := range "xyz" {
		if l.Grid[i] < 1 || l.Grid[i] > maxGrid[i] {
			return fmt.Sprintf("grid.%c is %d; it must be from 1 to %d", axis, l.Grid[i], maxGrid[i])
		}
		if l.Block[i] < 1 || l.Block[i] > maxBlock[i] {
			return fmt.Sprintf("block.%c is %d; it must be from 1 to %d", axis, l.Block[i], maxBlock[i])
		}
	}
	return ""
}

func refuseBlock(_ Info, l *Launch) string {
	threads, required, bound := l.Block.Count(), dim3(l.Entry.RequiredBlock), dim3(l.Entry.MaxBlock).Count()
	switch {
	case threads > maxBlockThreads:
		return fmt.Sprintf("the block has %d threads; the most is %d", threads, maxBlockThreads)
	case required.Count() != 0 && required != l.Block:
		return fmt.Sprintf("the block is %v, but the kernel was compiled for %v", l.Block, required)
	case bound != 0 && threads > bound:
		return fmt.Sprintf("the block has %d threads, but the kernel's launch bounds allow %d", threads, bound)
	}
	return ""
}

// StaticShared is the bytes of the shared variables that the entry uses.
func (l *Launch) StaticShared() int64 { return bytesIn(ptx.Shared, l.Module.VariablesOf(l.Entry)) }

func bytesIn(space ptx.Space, variables []*ptx.Variable) int64 {
	var total int64
	for _, v := range variables {
		if v.Space == space {
			total += v.Size
		}
	}
	return total
}

func refuseShared(info Info, l *Launch) string {
	static := l.StaticShared()
	// Code for one architecture alone, such as sm_90a, may declare all that a block can have.
	specific := strings.HasSuffix(l.Module.Target, "a")
	switch {
	case static > maxStaticShared && !specific:
		return fmt.Sprintf("the kernel has %d bytes of static shared memory; the most is %d", static, maxStaticShared)
	case l.Shared < 0:
		return fmt.Sprintf("dynamic shared memory is %d bytes; it cannot be negative", l.Shared)
	case l.Shared > int64(info.SharedPerBlock)-static:
		return fmt.Sprintf("the block needs %d static and %d dynamic bytes of shared memory; sm_%d has %d",
			static, l.Shared, info.Arch, info.SharedPerBlock)
	}
	return ""
}

func refuseConstants(_ Info, l *Launch) string {
	constants, arguments := bytesIn(ptx.Const, l.Module.Variables), bytesIn(ptx.Param, l.Entry.Params)
	switch {
	case constants > maxConstantBytes:
		return fmt.Sprintf("the file has %d bytes of constant memory; the most is %d", constants, maxConstantBytes)
	case arguments > maxArgumentBytes:
		return fmt.Sprintf("the kernel has %d bytes of parameters; the most is %d", arguments, maxArgumentBytes)
	}
	return ""
}

func refuseCluster(info Info, l *Launch) string {
	cluster, required := l.ClusterDim(), dim3(l.Entry.RequiredCluster)
	bound := int64(l.Entry.MaxClusterBlocks)
	switch {
	case required.Count() != 0 && cluster != required:
		return fmt.Sprintf("the cluster is %v, but the kernel was compiled for %v", cluster, required)
	case l.Entry.ExplicitCluster && required.Count() == 0 && l.Cluster == Dim3{}:
		return "the kernel must be launched with a cluster size"
	case min(cluster[0], cluster[1], cluster[2]) < 1 || max(cluster[0], cluster[1], cluster[2], cluster.Count()) > maxClusterBlocks:
		return fmt.Sprintf("the cluster is %v; it must have from 1 to %d blocks", cluster, maxClusterBlocks)
	case bound != 0 && cluster.Count() > bound:
		return fmt.Sprintf("the cluster has %d blocks, but the kernel's launch bounds allow %d", cluster.Count(), bound)
	case cluster.Count() > 1 && info.Arch < firstClusterArch:
		return fmt.Sprintf("clusters need sm_%d; the device is sm_%d", firstClusterArch, info.Arch)
	case l.Grid[0]%cluster[0] != 0 || l.Grid[1]%cluster[1] != 0 || l.Grid[2]%cluster[2] != 0:
		return fmt.Sprintf("the grid %v is not a multiple of the cluster %v", l.Grid, cluster)
	}
	return ""
}
