package emu

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
)

const (
	mostBlocks = 1 << 24

	blocksPerSM     = 32
	threadsPerSM    = 2048
	sharedPerSM     = 228 << 10
	reservedShared  = 1 << 10
	mostInOneDeal   = 16
	dealsPerMachine = 16
)

// launch is what the machines of one run share.
type launch struct {
	*device.Launch
	ctx     context.Context
	config  Config
	program *program.Program
	stamps  stampLayout
	// checked is false if races and undefined values are not looked for.
	checked      bool
	unsetOrigins []origin

	threads, clusterSize int
	clusterDim           device.Dim3
	// clusters counts those that run. They are all of the grid's, unless sample lists them.
	clusters int64
	sample   []int64
	// resident is how many clusters the device holds at once.
	resident int

	// users is known for the sites that have been surveyed, and surveyed is the one that is being so, or noSite.
	users    map[int]*users
	surveyed int

	writesInputs bool

	*attempt
}

// attempt is the state of one try at a launch.
type attempt struct {
	// together is set once the blocks are known to affect each other, and one machine runs them all.
	together  bool
	globals   []*region
	arguments [][]byte
	// dealt counts the clusters that machines have taken, and none from limit on needs to run.
	dealt, limit atomic.Int64
	work         atomic.Int64
	machines     []*machine
	helpers      sync.WaitGroup
}

func newLaunch(ctx context.Context, config Config, request *device.Launch, decoded *program.Program) (*launch, error) {
	l := &launch{
		Launch: request, ctx: ctx, config: config, program: decoded, checked: !request.Emulation.Unchecked,
		threads: int(request.Block.Count()), clusterDim: request.ClusterDim(), unsetOrigins: unsetOrigins(decoded),
		users: map[int]*users{}, surveyed: noSite,
	}
	l.clusterSize = int(l.clusterDim.Count())
	l.clusters = l.Grid.Count() / int64(l.clusterSize)
	if blocks := request.Emulation.Blocks; blocks != nil {
		if err := l.takeSample(blocks); err != nil {
			return nil, err
		}
	}
	blocks := l.clusters * int64(l.clusterSize)
	if blocks > mostBlocks {
		return nil, fmt.Errorf("%w: the emulator runs at most %d blocks, and the grid has %d", device.ErrTooLarge, mostBlocks, blocks)
	}
	l.stamps = newStampLayout(blocks)
	perSM := min(blocksPerSM, threadsPerSM/(warpsOf(l.threads)*lanesPerWarp), int(sharedPerSM/(l.StaticShared()+l.Shared+reservedShared)))
	l.resident = max(1, config.SMs*perSM/l.clusterSize)
	return l, nil
}

func warpsOf(threads int) int { return (threads + lanesPerWarp - 1) / lanesPerWarp }

func coordinates(index int64, extents device.Dim3) device.Dim3 {
	return device.Dim3{index % extents[0], index / extents[0] % extents[1], index / extents[0] / extents[1]}
}

func quotient(a, b device.Dim3) device.Dim3 {
	return device.Dim3{a[0] / b[0], a[1] / b[1], a[2] / b[2]}
}

func (l *launch) takeSample(blocks []int64) error {
	extents := quotient(l.Grid, l.clusterDim)
	l.sample = make([]int64, len(blocks))
	for i, index := range blocks {
		if index < 0 || index >= l.Grid.Count() {
			return fmt.Errorf("the grid %v has no block %d", l.Grid, index)
		}
		at := quotient(coordinates(index, l.Grid), l.clusterDim)
		l.sample[i] = at[0] + extents[0]*(at[1]+extents[1]*at[2])
	}
	slices.Sort(l.sample)
	l.sample = slices.Compact(l.sample)
	if all := l.clusters; int64(len(l.sample)) == all {
		l.sample = nil
	} else {
		l.clusters = int64(len(l.sample))
	}
	return nil
}

// blockIndex gives the coordinates of a block from its ordinal, which counts the blocks that run from 1.
func (l *launch) blockIndex(ordinal int64) device.Dim3 {
	cluster, rank := (ordinal-1)/int64(l.clusterSize), (ordinal-1)%int64(l.clusterSize)
	if l.sample != nil {
		cluster = l.sample[cluster]
	}
	index, within := coordinates(cluster, quotient(l.Grid, l.clusterDim)), coordinates(rank, l.clusterDim)
	for axis := range index {
		index[axis] = index[axis]*l.clusterDim[axis] + within[axis]
	}
	return index
}

// errTogether ends an attempt whose result could depend on the order of its blocks.
var errTogether = errors.New("the blocks must run together")

var errWritesInput = errors.New("the kernel needs copies of its inputs")

func (l *launch) run() (*device.Outcome, error) {
	if blocks, most := l.Grid.Count(), int64(l.resident*l.clusterSize); l.Cooperative && blocks > most {
		file, line := l.Module.Origin(l.Entry)
		message := fmt.Sprintf("the cooperative launch has %d blocks, but the device holds only %d at once", blocks, most)
		return l.EndedBy(result.Finding{Kind: result.BadLaunch, File: file, Line: line, Message: message}), nil
	}
	for together := false; ; {
		outcome, err := l.try(together)
		if needed, ok := errors.AsType[surveyNeeded](err); ok {
			if err := l.survey(needed.site); err != nil {
				return nil, err
			}
		} else if errors.Is(err, errTogether) {
			together = true
		} else if errors.Is(err, errWritesInput) {
			l.writesInputs = true
		} else {
			return outcome, err
		}
	}
}

func (l *launch) try(together bool) (*device.Outcome, error) {
	l.attempt = &attempt{together: together}
	defer l.releaseMemory()
	if err := l.runMachines(); err != nil {
		return nil, err
	}
	if l.limit.Load() == math.MaxInt64 {
		l.machines[0].reportUndefinedResults()
	}
	l.storeResults()
	return l.outcome(), nil
}

func (l *launch) runMachines() error {
	l.limit.Store(math.MaxInt64)
	if err := l.mapMemory(); err != nil {
		return err
	}
	if first := l.newMachine(); l.together {
		first.guard(first.runTogether)
	} else {
		first.guard(first.runApart)
	}
	l.helpers.Wait()
	return l.firstError()
}

// hireHelpers starts the other machines. The first calls it once the launch has proved worth their cost.
func (l *launch) hireHelpers() {
	for range min(int64(l.config.Workers-1), l.clusters-l.dealt.Load()) {
		helper := l.newMachine()
		l.helpers.Go(func() { helper.guard(helper.runApart) })
	}
}

// deal hands out the next few clusters. Neighbours go together, since they tend to touch the same pages.
func (l *launch) deal() (first, end int64) {
	count := min(max(l.clusters/int64(l.config.Workers*dealsPerMachine), 1), mostInOneDeal)
	end = l.dealt.Add(count)
	return end - count, min(end, l.clusters)
}

// stopAt says that no cluster from the given one on matters any more.
func (l *launch) stopAt(cluster int64) {
	for limit := l.limit.Load(); cluster < limit && !l.limit.CompareAndSwap(limit, cluster); {
		limit = l.limit.Load()
	}
}

// firstError returns the error that running the clusters in order would have met, if any.
func (l *launch) firstError() error {
	var first error
	for _, m := range l.machines {
		if _, survey := errors.AsType[surveyNeeded](m.err); survey || errors.Is(m.err, errTogether) || errors.Is(m.err, errWritesInput) {
			return m.err
		}
		if first == nil && m.err != nil && (m.current < l.limit.Load() || l.limit.Load() == 0) {
			first = m.err
		}
	}
	return first
}
