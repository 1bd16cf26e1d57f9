package kernels

import (
	"math/bits"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

// The launch rule of Fast. The headers in cuda/ explain packs, teams and loose elements.
// Sizes that do not follow from the kernels or the hardware were measured on an H100.
const (
	packBytes = 16
	// Past either of these in a row, shared memory keeps more rows in flight than registers do.
	mostRegisterPacks, mostRegisterValues = 256, 1792
	// A block that holds more values than this takes all the registers of its SM, and clusters then queue.
	mostSpreadValues = 16 << 10
	// A team takes its row's loose elements one each, and a row has up to 14.
	raggedTeam = 16
	// The shared-memory kernel aligns its packs further, which leaves up to 38 loose elements.
	leastSharedThreads = 64
	// Narrow rows share a block of this many threads. Half as many spread more evenly where an SM gets few.
	narrowBlockThreads, fewThreadsPerSM = 256, 1024
	// The largest block that is launched.
	mostThreads = 512
	// The largest cluster that every GPU with clusters can launch.
	mostClusterBlocks = 8
	// What the shared-memory kernel declares at most, beside the row.
	teamSharedBytes = 4096
)

func fastRule(p problem) launch {
	switch {
	case p.device.Arch < catalog.ArchAsyncCopy:
		return streamed(p)
	case p.packs() <= mostRegisterPacks && p.cols <= mostRegisterValues:
		return inRegisters(p)
	}
	if l := spread(p); l.cluster > 1 && l.grid <= p.sms() && p.cols <= l.cluster*mostSpreadValues {
		return l
	}
	if l := inShared(p); l.shared+teamSharedBytes <= p.device.SharedPerBlock {
		return l
	}
	return streamed(p)
}

// inRegisters gives a thread more packs as rows widen: small tensors wait on latency and want
// many short threads, larger ones want fewer reductions for each element.
func inRegisters(p problem) launch {
	each := 1
	switch packs := p.packs(); {
	case packs > 224 && p.itemSize == 4:
		each = 8
	case packs > 128:
		each = 4
	case packs > 16:
		each = 2
	}
	l := teams(p, gpu.CeilDiv(p.packs(), each))
	l.source, l.constants = "softmax_fast_registers", catalog.Constants{"PACKS": each, "CLUSTER": 1}
	return l
}

// spread holds a row in the registers of a cluster, which has the least latency when rows are few.
func spread(p problem) launch {
	const each = 8
	cluster := p.clusterSize()
	l := clusters(p, cluster, gpu.CeilDiv(p.packs(), cluster*each*warpSize)*warpSize)
	l.source, l.constants["PACKS"] = "softmax_fast_registers", each
	return l
}

func inShared(p problem) launch {
	cluster := p.clusterSize()
	part := gpu.CeilDiv(p.packs(), cluster)
	// A small tensor gives each thread fewer packs, so that the SMs still have threads to switch between.
	each := min(max(p.rows*p.packs()/(mostThreads*p.sms()), 2), 8)
	threads := min(max(ceilPowerOfTwo(gpu.CeilDiv(part, each)), leastSharedThreads), mostThreads)
	l := clusters(p, cluster, threads)
	l.source, l.shared = "softmax_fast_shared", gpu.CeilDiv(part, threads)*threads*packBytes
	return l
}

func streamed(p problem) launch {
	l := teams(p, min(gpu.CeilDiv(p.packs(), 4), mostThreads))
	l.constants = catalog.Constants{"CLUSTER": 1}
	if cluster := p.clusterSize(); cluster > 1 {
		l = clusters(p, cluster, mostThreads)
	}
	l.source = "softmax_fast_streamed"
	return l
}

// teams gives each row at least that many threads of one block.
func teams(p problem, threads int) launch {
	team := ceilPowerOfTwo(threads)
	if p.cols*p.itemSize%packBytes != 0 {
		team = max(team, raggedTeam)
	}
	block := narrowBlockThreads
	if p.rows*team <= fewThreadsPerSM*p.sms() {
		block /= 2
	}
	rows := max(block/team, 1)
	return launch{grid: gpu.CeilDiv(p.rows, rows), blockX: team, blockY: rows}
}

// clusters gives each row that many blocks.
func clusters(p problem, blocks, threads int) launch {
	l := launch{constants: catalog.Constants{"CLUSTER": 1}, grid: p.rows * blocks, blockX: threads, cluster: blocks}
	if blocks > 1 {
		l.constants["CLUSTER"] = catalog.ClusterOfLaunch
	}
	return l
}

// clusterSize splits a row so that several blocks fit on an SM, and further while SMs would stand idle.
func (p problem) clusterSize() int {
	if p.device.Arch < catalog.ArchClusters {
		return 1
	}
	blocks, bytes := 1, p.cols*p.itemSize
	if bytes > 64<<10 {
		blocks = min(ceilPowerOfTwo(gpu.CeilDiv(bytes, 32<<10)), mostClusterBlocks)
	}
	for blocks < mostClusterBlocks && blocks*p.rows <= 2*p.sms() && bytes/blocks > 8<<10 {
		blocks *= 2
	}
	return blocks
}

// packs is the most whole packs that a row can have, and at least 1.
func (p problem) packs() int { return max(p.cols*p.itemSize/packBytes, 1) }

func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }
