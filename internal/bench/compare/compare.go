// Package compare is the engine of `kspec compare`: it tells which benchmarks became faster or slower between two runs.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/stats"
)

// Options shape a comparison. Start from Defaults.
type Options struct {
	// Effect is the least change that counts, as a share of the old figure. For times, Floor is the least in any case.
	// Runs differ by more than the samples within one do, and these two allow for that.
	Effect float64
	Floor  time.Duration
	// Alpha is the chance, over all cases together, that noise within the runs passes for a change.
	Alpha float64
	// AnyDevice compares results from different devices.
	AnyDevice bool
	// Strict leaves a case that is too noisy not judged, where it would be skipped.
	Strict bool
}

// Defaults are the options of a plain `kspec compare`.
func Defaults() Options { return Options{Effect: 0.015, Floor: 300 * time.Nanosecond, Alpha: 0.01} }

// ErrDevices is wrapped by the error for results from different devices.
var ErrDevices = errors.New("the results come from different devices")

// Reports compares each provider of each benchmark, and gives a case for each. One that is slower or has
// become wrong fails, and one that has gone is not judged.
func Reports(before, after *result.Report, options Options) (*result.Report, error) {
	pairs, err := pairUp(before, after)
	if err != nil {
		return nil, err
	}
	var timed []*pair
	var p []float64
	for _, pair := range pairs {
		if err := pair.sameDevice(); err != nil && !options.AnyDevice {
			return nil, err
		}
		if pair.classify(options) {
			timed, p = append(timed, pair), append(p, stats.MannWhitney(pair.before.Samples, pair.after.Samples))
		}
	}
	for i, corrected := range stats.Holm(p) {
		timed[i].compareTimes(corrected, options)
	}
	report := &result.Report{Name: "kspec compare", Seed: after.Seed, Devices: after.Devices}
	for _, pair := range pairs {
		report.Cases = append(report.Cases, pair.result(options))
	}
	// Such a case is a gap of a merge, or one that ended before it could measure anything.
	for _, c := range after.Cases {
		if c.Benchmark == nil && c.Status == result.Error {
			c.Name, c.Comparison = c.Name+" (not measured)", &result.Comparison{Trend: result.Broken}
			report.Cases = append(report.Cases, c)
		}
	}
	return report, nil
}

func (p *pair) sameDevice() error {
	if p.before == nil || p.after == nil {
		return nil
	}
	describe := func(d result.Device) string { return fmt.Sprintf("%s (sm_%d, %d SMs)", d.Model, d.Arch, d.SMs) }
	if before, after := describe(p.before.device), describe(p.after.device); before != after {
		return fmt.Errorf("%w: %s, then %s", ErrDevices, before, after)
	}
	return nil
}

// classify settles every pair but those with times, for which it returns true.
func (p *pair) classify(options Options) (timed bool) {
	switch {
	case p.after == nil:
		p.Trend, p.reason = result.Missing, "only the old results have it"
	case p.after.Status == result.Skip:
		p.Trend, p.reason = result.Missing, "it is now skipped: "+p.after.Reason
	case !p.after.measured():
		p.Trend, p.reason = result.Broken, cmp.Or(p.after.Reason, "it has no valid samples or counts")
	case p.before == nil || !p.before.measured():
		p.Trend, p.reason = result.Added, "the old results did not measure it"
	case p.before.of.Benchmark.Cache != p.after.of.Benchmark.Cache:
		p.Trend, p.reason = result.Broken, fmt.Sprintf("the cache was %s, and is now %s", p.before.of.Benchmark.Cache, p.after.of.Benchmark.Cache)
	case p.after.counted():
		p.compareCounts(options)
	default:
		return true
	}
	return false
}

// isGone reports whether the new run lacks what the old one set out to measure.
func (p *pair) isGone() bool {
	return p.Trend == result.Missing && p.before != nil && p.before.Status != result.Skip
}

func (p *pair) result(options Options) result.Case {
	e := cmp.Or(p.after, p.before)
	c := result.Case{
		Name: e.name(), Device: e.of.Device, Kernel: cmp.Or(e.Provider, e.of.Kernel), File: e.of.File, Line: e.of.Line, Axes: e.of.Axes,
		Status: result.Pass, Reason: p.reason, Comparison: &p.Comparison,
	}
	switch {
	case p.Trend == result.Slower, p.Trend == result.Broken && e.Status == result.Fail:
		c.Status = result.Fail
	case p.Trend == result.Broken, p.isGone(), options.Strict && p.Trend == result.TooNoisy:
		c.Status = result.Error
	case p.Trend != result.Same && p.Trend != result.Faster:
		c.Status = result.Skip
	}
	return c
}
