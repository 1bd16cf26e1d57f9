package search

import (
	"math"
	"math/bits"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
)

// effort bounds a search by work, never by the clock. Its costs are in the units of package trial.
type effort struct {
	// budget is what the stages have shares of, and maxWork the most that one launch may take.
	budget, maxWork int64
	// whole is the greatest cost of a usual trial that runs every block.
	whole int64
	// compiles caps the variants of a kernel with computed constants.
	compiles int
	// scale multiplies the number of trials that are planned.
	scale int
}

var (
	defaultEffort  = effort{budget: 48e6, maxWork: 24e6, whole: 6e6, compiles: 10, scale: 1}
	thoroughEffort = effort{budget: 1200e6, maxWork: 400e6, whole: 80e6, compiles: 32, scale: 8}
)

const (
	// A sample has up to sampleBlocks blocks, and fewer where they cost more than sampleCost between them.
	sampleBlocks = 8
	sampleCost   = 300e3
	// mostPerBlock is the most that one block of a sample may cost.
	mostPerBlock = 8e6
	// mostWhole is the greatest cost of a trial that runs whole because it has few tiles, or the user asked for it.
	mostWhole = 400e6
)

func newEffort(options Options, rank int) effort {
	e := defaultEffort
	if options.Thorough {
		e = thoroughEffort
	}
	// A kernel with many cases gets less for each, since they share most of their code.
	const usualSiblings = 3
	e.budget = e.budget * usualSiblings / int64(min(max(options.Siblings, 2), 18))
	if rank == 1 {
		e.budget /= 2
	}
	return e
}

// costModel predicts what a trial will cost from what earlier ones did.
type costModel struct {
	space    *trial.Space
	emulated bool
	// measured has, for each order of magnitude of the sizes, the launch that took the least work for its volume.
	measured map[magnitude]measurement
	// overrun is the factor by which the last sample cost more than its share, as when it uses little of each page.
	overrun float64
}

// magnitude packs the bit length of each size.
type magnitude uint64

type measurement struct {
	sizes fixtures.Shape
	work  float64
}

func (m *costModel) observe(v *trial.Verdict) {
	if v.Sample > 0 {
		m.overrun = float64(v.Cost) / (trial.LaunchCost + float64(m.whole(v.Trial))*m.share(v.Trial))
	}
	if v.Sample > 0 || v.Work == 0 {
		return
	}
	var key magnitude
	for _, size := range v.Sizes {
		key = key*37 + magnitude(bits.Len(uint(size-1)))
	}
	rate := func(m measurement) float64 { return m.work / float64(trial.Volume(m.sizes)) }
	now := measurement{v.Sizes, float64(v.Work)}
	if before, seen := m.measured[key]; !seen || rate(now) < rate(before) {
		m.measured[key] = now
	}
}

// work predicts the warp instructions of a whole launch. It takes them to grow no faster than each size does, so every
// launch so far gives an upper bound.
func (m *costModel) work(t trial.Trial) float64 {
	if !m.emulated {
		return 0
	}
	if len(m.measured) == 0 {
		const perWarp, perTerm, warpSize = 32, 1.0 / 16, 32
		config, _ := m.space.Config(t)
		warps := float64(m.blocks(t)) * math.Ceil(float64(config.Block.Count())/warpSize)
		return perWarp*warps + perTerm*float64(trial.Volume(t.Sizes))
	}
	least := math.Inf(1)
	for _, known := range m.measured {
		bound := known.work
		for axis, size := range t.Sizes {
			bound *= max(1, float64(size)/float64(known.sizes[axis]))
		}
		least = min(least, bound)
	}
	return least
}

func (m *costModel) blocks(t trial.Trial) int64 {
	config, _ := m.space.Config(t) // Running the trial reports it.
	return max(config.Grid.Count(), 1)
}

// whole predicts the cost of running every block.
func (m *costModel) whole(t trial.Trial) int64 {
	const beyondAnyBudget = 1 << 60
	return trial.LaunchCost + m.space.HostCost(t.Sizes) + int64(min(m.work(t), beyondAnyBudget))
}

func (m *costModel) perBlock(t trial.Trial) int64 { return m.whole(t)/m.blocks(t) + 1 }

// share is the part of its grid that a trial runs.
func (m *costModel) share(t trial.Trial) float64 {
	if t.Sample == 0 {
		return 1
	}
	return min(1, float64(t.Sample)/float64(m.blocks(t)))
}

// of predicts the cost of a trial as it is planned.
func (m *costModel) of(t trial.Trial) int64 {
	share := m.share(t)
	if t.Sample > 0 {
		share *= max(m.overrun, 1)
	}
	return trial.LaunchCost + int64(float64(m.whole(t))*share)
}
