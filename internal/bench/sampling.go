package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kspec-go/kspec/internal/bench/stats"
	"github.com/kspec-go/kspec/internal/cuda"
)

// Policy says how to sample. A zero field has its value in DefaultPolicy.
type Policy struct {
	// Hot leaves in L2 what the kernel itself puts there.
	Hot bool
	// Noise is the target: how far a median may lie from the ends of its confidence interval, as a share of it.
	Noise float64
	// Samples is how many each provider gets at least, if Budget allows.
	Samples int
	// Budget ends the sampling of one case by the clock, once each provider has the fewest samples that mean anything.
	Budget time.Duration
	// Clock is the share of the GPU's rated clock under which a sample is dropped. A negative one drops none.
	Clock float64
}

// DefaultPolicy is what the zero Policy means.
func DefaultPolicy() Policy {
	return Policy{Noise: 0.0025, Samples: 100, Budget: 2 * time.Second, Clock: 0.75}
}

const (
	warmUpTurns   = 5
	fewestSamples = 10
	// mostTurns bounds the size of a result, unless more samples are asked for.
	mostTurns = 2000
	// tick is the step of CUDA's events, in nanoseconds. No interval is narrower, but by luck.
	tick = 32
	// A throttled GPU gets a pause to cool, which doubles while it stays throttled. After the longest, sampling gives up.
	firstPause, longestPause = 50 * time.Millisecond, 4 * time.Second
)

func (p Policy) withDefaults() Policy {
	d := DefaultPolicy()
	return Policy{p.Hot, cmp.Or(p.Noise, d.Noise), cmp.Or(p.Samples, d.Samples), cmp.Or(p.Budget, d.Budget), cmp.Or(p.Clock, d.Clock)}
}

// series is the samples of one subject, in nanoseconds.
type series struct {
	kept      []int64
	throttled int
}

func (p Policy) settled(s series) bool {
	summary := stats.Summarise(s.kept)
	return len(s.kept) >= fewestSamples && summary.Margin() <= max(p.Noise*summary.Median, tick)
}

// sample keeps all subjects in the turns until the last has settled, so that all see the same stretch of time.
func (p Policy) sample(ctx context.Context, timing cuda.Timing, subjects int) ([]series, error) {
	cache := cuda.Cold
	if p.Hot {
		cache = cuda.Hot
	}
	if _, err := timing.Sample(ctx, warmUpTurns, cache); err != nil {
		return nil, err
	}
	all, started, pause := make([]series, subjects), time.Now(), firstPause
	for turns := 0; ; {
		batch, err := timing.Sample(ctx, fewestSamples, cache)
		if err != nil {
			return nil, err
		}
		turns += fewestSamples
		starved := p.keep(all, batch)
		enough := !slices.ContainsFunc(all, func(s series) bool { return len(s.kept) < fewestSamples })
		done := !slices.ContainsFunc(all, func(s series) bool { return len(s.kept) < p.Samples || !p.settled(s) })
		switch {
		case done, enough && (time.Since(started) >= p.Budget || turns >= max(mostTurns, p.Samples)):
			return all, nil
		case !starved:
			pause = firstPause
		case pause > longestPause:
			return nil, fmt.Errorf("the GPU stays under %g%% of its rated clock; if it is meant to, lower --min-clock", 100*p.Clock)
		default:
			if err := sleep(ctx, pause); err != nil {
				return nil, err
			}
			pause *= 2
		}
	}
}

// keep adds the samples that were not throttled, and reports whether any subject lost most of its batch.
func (p Policy) keep(all []series, batch [][]cuda.Sample) (starved bool) {
	for i, samples := range batch {
		s, dropped := &all[i], 0
		for _, sample := range samples {
			if sample.Clock < p.Clock {
				dropped++
			} else {
				s.kept = append(s.kept, sample.Time.Nanoseconds())
			}
		}
		s.throttled += dropped
		starved = starved || 2*dropped > len(samples)
	}
	return starved
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}
