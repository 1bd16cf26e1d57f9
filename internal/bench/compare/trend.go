package compare

import (
	"fmt"
	"math"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/stats"
)

// fewestSamples is the least number from which a median has a confidence interval.
const fewestSamples = 6

func (p *pair) compareTimes(corrected float64, options Options) {
	before, after := stats.Summarise(p.before.Samples), stats.Summarise(p.after.Samples)
	change, margin := after.Median-before.Median, math.Hypot(before.Margin(), after.Margin())
	least := max(options.Effect*before.Median, float64(options.Floor))
	p.Comparison = result.Comparison{
		Trend: result.TooNoisy, Metric: result.Nanoseconds, Old: result.Number(before.Median), New: result.Number(after.Median),
		Margin: result.Number(margin), P: result.Number(corrected),
	}
	share := fmt.Sprintf("%+.1f%% ± %.1f%%", 100*change/before.Median, 100*margin/before.Median)
	drift := p.drift() * before.Median
	switch {
	case min(len(p.before.Samples), len(p.after.Samples)) < fewestSamples:
		p.reason = "it has too few samples"
	case math.Abs(change) <= least && margin <= least:
		p.Trend = result.Same
	case math.Abs(change) <= least || corrected >= options.Alpha:
		p.reason = share + " cannot be told from noise; take more samples, or find a quieter GPU"
	case math.Abs(drift) > least && math.Abs(change-drift) <= least:
		p.reason = fmt.Sprintf("%s, but a plain copy changed by %+.1f%% too, so the GPU's state differs", share, 100*p.drift())
	case change < 0:
		p.Trend = result.Faster
	default:
		p.Trend = result.Slower
		p.reason = fmt.Sprintf("slower: from %.2f µs to %.2f µs (%s)", before.Median/1e3, after.Median/1e3, share)
	}
}

// drift is the share by which the copy changed, which no kernel has a part in.
func (p *pair) drift() float64 {
	a, b := p.before.of.Benchmark, p.after.of.Benchmark
	before, after := stats.Summarise(a.Copy).Median, stats.Summarise(b.Copy).Median
	if before <= 0 || after <= 0 || a.Bytes != b.Bytes {
		return 0
	}
	return after/before - 1
}

var metrics = []struct {
	name string
	of   func(result.Counts) int64
}{
	{"bytes moved", func(c result.Counts) int64 { return c.Sectors * result.SectorBytes }},
	{"shared-memory passes", func(c result.Counts) int64 { return c.SharedRequests + c.BankConflicts }},
	{"instructions", func(c result.Counts) int64 { return c.Instructions }},
}

// compareCounts says slower if any count rose, since counts cannot tell which of them decides the time.
func (p *pair) compareCounts(options Options) {
	var changes []string
	for _, metric := range metrics {
		before, after := float64(metric.of(p.before.Total())), float64(metric.of(p.after.Total()))
		trend := result.Same
		if math.Abs(after-before) > options.Effect*before {
			trend = result.Faster
			if after > before {
				trend = result.Slower
			}
			changes = append(changes, fmt.Sprintf("%s from %.0f to %.0f", metric.name, before, after))
		}
		if p.Trend == "" || p.Trend != result.Slower && trend != result.Same && trend != p.Trend {
			p.Comparison = result.Comparison{Trend: trend, Metric: metric.name, Old: result.Number(before), New: result.Number(after)}
		}
	}
	if len(changes) > 0 {
		p.reason = fmt.Sprintf("%s: %s", p.Trend, strings.Join(changes, ", "))
		if a, b := p.before.of.Compiler, p.after.of.Compiler; a != nil && b != nil && a.Version != b.Version {
			p.reason += fmt.Sprintf("; the compiler changed too, from %s to %s", a.Version, b.Version)
		}
	}
}
