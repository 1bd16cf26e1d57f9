package kernels

import (
	"math/bits"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

// The launch rule of Fast. The headers in cuda/ explain packs, teams and loose elements.
// Sizes that do not follow from the kernels or the hardware were measured on Hopper GPUs.
const (
	packBytes = 16
	// Narrow rows share a block of narrowThreads, and no block has more than mostThreads at work on its rows.
	narrowThreads, mostThreads = 128, 512
	// A team takes its row's loose elements one each, and a row has up to 14.
	raggedTeam = 16
	// The shared-memory kernel aligns its packs further, which leaves up to 38 loose elements.
	leastSharedThreads = 64
	// The largest cluster that every GPU with clusters can launch.
	mostClusterBlocks = 8
	// What a block needs of shared memory beside its row, the driver's part included.
	teamSharedBytes = 2048
	// Up to these packs for each SM, a tensor's time is all latency, or still much of it.
	tinyPacks, smallPacks = 2 << 10, 8 << 10
)

func fastRule(p problem) launch {
	hasClusters := p.device.Arch >= catalog.ArchClusters
	switch {
	case p.device.Arch < catalog.ArchAsyncCopy:
		return streamed(p)
	case p.cols <= warpSize && p.rows*ceilPowerOfTwo(p.cols) <= 1536*p.sms():
		return single(p)
	case p.cols <= 4 && p.cols != 3:
		return packed(p)
	case p.suitsFlat():
		return flat(p)
	case p.packs() <= 192 || p.packs() <= 1024 && p.hasAtMost(smallPacks):
		return inRegisters(p)
	case p.rowBytes() > 288<<10:
		return overGrid(p)
	}
	if l := spread(p); hasClusters && l.cluster > 1 && l.blockX <= mostThreads && p.hasAtMost(smallPacks) {
		return l
	}
	if l := inShared(p, hasClusters); l.shared+teamSharedBytes <= p.device.SharedPerBlock {
		return l
	}
	return overGrid(p)
}

func single(p problem) launch {
	lanes := ceilPowerOfTwo(p.cols)
	rows := 2 * narrowThreads / lanes
	return launch{source: "softmax_fast_single", grid: gpu.CeilDiv(p.rows, rows), blockX: lanes, blockY: rows}
}

func packed(p problem) launch {
	const threads = 2 * narrowThreads
	return launch{source: "softmax_fast_packed", grid: 1 + gpu.CeilDiv(p.rows*p.rowBytes(), threads*packBytes), blockX: threads}
}

// inRegisters gives a thread more packs as rows widen: tiny tensors want many short threads, and larger
// ones want fewer reductions for each element.
func inRegisters(p problem) launch {
	each, tiny := 4, p.hasAtMost(tinyPacks)
	switch {
	case p.packs() <= 4 || p.packs() <= raggedTeam && (tiny || p.isRagged()):
		each = 1
	case p.cols <= 256 || tiny || p.itemSize == 4 && p.packs() > 128:
		each = 2
	case p.itemSize == 2 && 5*p.team(gpu.CeilDiv(p.packs(), 5)) < 4*p.team(gpu.CeilDiv(p.packs(), 4)):
		// With 16 bits the instructions run out before the memory does, so idle threads cost time.
		each = 5
	}
	constants := catalog.Constants{"PACKS": each, "CLUSTER": 1}
	return teams(p, "softmax_fast_registers", constants, gpu.CeilDiv(p.packs(), each))
}

// spread holds a row in the registers of a cluster, which has the least latency when rows are few.
func spread(p problem) launch {
	each, cluster := 4, 1
	if p.itemSize == 4 && p.packs() > 2048 {
		each = 8
	}
	for cluster < mostClusterBlocks && cluster*p.rows <= 4*p.sms() && p.packs()/cluster > 256 {
		cluster *= 2
	}
	l := clusters(p, cluster, gpu.CeilDiv(p.packs(), cluster*each*warpSize)*warpSize)
	l.source, l.constants["PACKS"] = "softmax_fast_registers", each
	return l
}

// inShared splits a row so that several blocks fit on an SM, and further while SMs would stand idle.
func inShared(p problem, hasClusters bool) launch {
	cluster := 1
	for hasClusters && cluster < mostClusterBlocks && (p.rowBytes() > cluster*112<<10 || cluster*p.rows <= 2*p.sms()) {
		cluster *= 2
	}
	part := gpu.CeilDiv(p.packs(), cluster)
	threads := min(max(ceilPowerOfTwo(gpu.CeilDiv(part, 8)), leastSharedThreads), mostThreads)
	l := clusters(p, cluster, threads)
	l.source, l.shared = "softmax_fast_shared", gpu.CeilDiv(part, threads)*threads*packBytes
	return l
}

// overGrid has a block on each SM, and as many teams as leave each ring room to load ahead and to wait for the messengers.
func overGrid(p problem) launch {
	// These follow from cuda/ring.cuh and cuda/messenger.cuh.
	const stepBytes, stepsAhead, leastParts, mostParts, boxWords = 2 * mostThreads * packBytes, 3, 3, 160, 32
	ring := (p.device.SharedPerBlock - teamSharedBytes) / stepBytes
	if ring <= stepsAhead || p.sms() < leastParts {
		return streamed(p)
	}
	steps := gpu.CeilDiv(p.rowBytes(), stepBytes)
	// An exchange takes about as long as a load. A part of one step could hide none of it.
	const stepsOfExchange, leastSteps = stepsAhead, 2
	needed := max(gpu.CeilDiv(steps, max(ring-stepsAhead-stepsOfExchange, leastSteps)), leastParts)
	teams := fewestFor(p.rows, max(p.sms()/needed, 1))
	parts := max(fewestFor(steps, min(p.sms()/teams, mostParts)), leastParts)
	if teams == p.rows {
		ring = min(ring, gpu.CeilDiv(steps, parts)+stepsAhead)
	}
	return launch{
		source: "softmax_fast_grid", grid: teams * parts, blockX: mostThreads + warpSize, shared: ring * stepBytes,
		cooperative: true, settings: []int{parts}, scratch: []int{boxWords * p.rows * parts},
	}
}

// fewestFor is the fewest takers that finish the tasks in as few rounds as that many do.
func fewestFor(tasks, takers int) int { return gpu.CeilDiv(tasks, gpu.CeilDiv(tasks, takers)) }

func streamed(p problem) launch {
	return teams(p, "softmax_fast_streamed", nil, min(gpu.CeilDiv(p.packs(), 4), mostThreads))
}

// teams gives each row at least that many threads of one block.
func teams(p problem, source string, constants catalog.Constants, threads int) launch {
	team := p.team(threads)
	rows := max(narrowThreads/team, 1)
	return launch{source: source, constants: constants, grid: gpu.CeilDiv(p.rows, rows), blockX: team, blockY: rows}
}

// clusters gives each row that many blocks.
func clusters(p problem, blocks, threads int) launch {
	l := launch{constants: catalog.Constants{"CLUSTER": 1}, grid: p.rows * blocks, blockX: threads, cluster: blocks}
	if blocks > 1 {
		l.constants["CLUSTER"] = catalog.ClusterOfLaunch
	}
	return l
}

// team rounds threads up to a power of two within a warp, or to whole warps.
func (p problem) team(threads int) int {
	if p.isRagged() {
		threads = max(threads, raggedTeam)
	}
	return min(ceilPowerOfTwo(threads), gpu.CeilDiv(threads, warpSize)*warpSize)
}

func (p problem) rowBytes() int { return p.cols * p.itemSize }

// isRagged reports whether rows end within a pack.
func (p problem) isRagged() bool { return p.rowBytes()%packBytes != 0 }

// packs is the most whole packs that a row can have, and at least 1.
func (p problem) packs() int { return max(p.rowBytes()/packBytes, 1) }

func (p problem) hasAtMost(packsPerSM int) bool { return p.rows*p.packs() <= packsPerSM*p.sms() }

func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }
