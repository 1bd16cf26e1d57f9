package kernels

import (
	"slices"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

// suitsFlat reports whether rows are narrow and many, and would leave lanes of the registers kernel idle.
// With 16 bits they must be eight times as many, since the flat kernel spends its instructions by the element.
func (p problem) suitsFlat() bool {
	leastRows := p.cols * p.sms() / 4
	if p.itemSize == 2 {
		leastRows *= 8
	}
	leavesLanesIdle := p.isRagged() || p.packs() != ceilPowerOfTwo(p.packs()) && !p.hasAtMost(tinyPacks)
	return p.cols <= warpSize*slices.Max(catalog.FlatValues()) && p.rows >= leastRows && leavesLanesIdle
}

// flat makes its tiles just large enough for all blocks to run at once, within limits.
func flat(p problem) launch {
	const blocksPerSM, leastTileBytes, mostTileElements = 16, 2 << 10, 4 << 10
	fitting := slices.DeleteFunc(catalog.FlatValues(), func(values int) bool {
		return values < min(p.cols, 5) || p.flatLanes(values) > warpSize
	})
	values := slices.MinFunc(fitting, func(a, b int) int { return p.flatCost(a) - p.flatCost(b) })
	rows := narrowThreads / p.flatLanes(values)
	step := max(rows, packBytes/p.itemSize)
	steps := max(gpu.CeilDiv(p.rows, blocksPerSM*p.sms()*step), leastTileBytes/(step*p.rowBytes()))
	tile := max(min(steps, mostTileElements/(step*p.cols)), 1) * step
	return launch{
		source: "softmax_fast_flat", constants: catalog.Constants{"VALUES": values}, settings: []int{tile},
		grid: gpu.CeilDiv(p.rows, tile), blockX: p.flatLanes(values), blockY: rows, shared: tile * p.rowBytes(),
	}
}

func (p problem) flatLanes(values int) int { return ceilPowerOfTwo(gpu.CeilDiv(p.cols, values)) }

// flatCost is that of a row, in quarters of a value. A lane's shuffles cost as much as three values,
// and each further way of a bank conflict adds a quarter to every value.
func (p problem) flatCost(values int) int {
	const banks, bankBytes = 32, 4
	lanes, lastWord := p.flatLanes(values), -1
	var ways [banks]int
	for thread := range warpSize {
		column := thread % lanes * values
		if word := (thread/lanes*p.cols + column) * p.itemSize / bankBytes; column < p.cols && word != lastWord {
			ways[word%banks]++
			lastWord = word
		}
	}
	return lanes * (values*(4+slices.Max(ways[:])-1) + 4*3)
}
