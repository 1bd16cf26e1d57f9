package search

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/trial"
)

// A batch of trials runs side by side. Its size does not depend on the machine, so neither does the verdict.
const batchTrials, batchCost = 64, 1 << 21

// roomBytes bounds the tensors of all the trials that run at once, in any search. A larger trial runs alone.
var (
	roomBytes = int64(min(runtime.NumCPU(), 16)) * 32 << 20
	room      = semaphore.NewWeighted(roomBytes)
)

// ballast is never touched. Trials leave much garbage and keep little, so without it the collector would hardly stop.
var ballast = sync.OnceValue(func() []byte {
	weight := make([]byte, min(24+6*runtime.NumCPU(), 128)<<20)
	preferHugePages()
	return weight
})

// nextBatch grants the first wishes, up to the one that may spend what is left, and returns the rest.
func (s *Search) nextBatch(wishes []wish, left int64) (batch []trial.Trial, rest []wish) {
	var cost int64
	for len(wishes) > 0 && len(batch) < batchTrials && cost < left && (cost < batchCost || len(batch) == 1) {
		if t, ok := s.admit(wishes[0]); ok {
			batch, cost = append(batch, t), cost+s.planner.costs.of(t)
		}
		wishes = wishes[1:]
	}
	return batch, wishes
}

// runBatch returns verdicts in order. It may stop short after one that is no pass.
func (s *Search) runBatch(ctx context.Context, batch []trial.Trial) []*trial.Verdict {
	verdicts := make([]*trial.Verdict, len(batch))
	// Each context ends with the one before it, so that a trial can call off all those after it.
	contexts, callOff := []context.Context{ctx}, make([]context.CancelFunc, len(batch))
	for i := range batch {
		later, cancel := context.WithCancel(contexts[i])
		contexts, callOff[i] = append(contexts, later), cancel
	}
	defer callOff[0]()
	var next atomic.Int64
	var stop atomic.Bool
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(batch)) {
		group.Go(func() {
			for !stop.Load() {
				i := int(next.Add(1)) - 1
				if i >= len(batch) {
					return
				}
				v := s.tryInRoom(contexts[i], batch[i])
				if contexts[i].Err() == nil || ctx.Err() != nil {
					verdicts[i] = v
				}
				if v.Fault() != nil || v.Err != nil {
					stop.Store(true)
				}
				if mayHaveBrokenOff(v) {
					callOff[i]()
				}
			}
		})
	}
	group.Wait()
	return verdicts[:slices.Index(append(verdicts, nil), nil)]
}

// mayHaveBrokenOff is false for a launch that ran to its end. Calling off a launch costs a GPU as much as a fault does.
func mayHaveBrokenOff(v *trial.Verdict) bool {
	return v.Err != nil || v.Fault() != nil && v.Fault().Kind != result.Mismatch && v.Fault().Kind != result.UnwrittenOutput
}

// tryInRoom waits until the trial's tensors fit, and lets go of them afterwards.
func (s *Search) tryInRoom(ctx context.Context, t trial.Trial) *trial.Verdict {
	var bytes int64
	if !s.runner.IsRefused(t) {
		bytes = int64(min(float64(s.runner.Space.Bytes(t.Sizes))*s.planner.costs.share(t), float64(roomBytes)))
	}
	if err := room.Acquire(ctx, bytes); err != nil {
		return &trial.Verdict{Trial: t, Err: err}
	}
	defer room.Release(bytes)
	v := s.runner.Try(ctx, t)
	v.Tensors, v.References = nil, nil
	return v
}
