package bench_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/bench/stats"
	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/kernels"
)

func small() *fixtures.Reference {
	return fixtures.Softmax(fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{4, 64}))
}

// function is a provider made for one test.
type function struct {
	name    string
	forward func(context.Context, *gpu.Device, ...*fixtures.Tensor) (*fixtures.Tensor, error)
}

func (f function) String() string { return f.name }

func (f function) Forward(ctx context.Context, dev *gpu.Device, x ...*fixtures.Tensor) (*fixtures.Tensor, error) {
	return f.forward(ctx, dev, x...)
}

func passed(tb testing.TB, c result.Case) result.Case {
	tb.Helper()
	if c.Status != result.Pass {
		tb.Fatal(c.Status, c.Reason, c.Findings)
	}
	return c
}

func measure(t *testing.T, dev device.Device, want *fixtures.Reference, policy bench.Policy, functions ...framework.Provider) result.Case {
	t.Helper()
	return passed(t, caseOf(want, functions...).Time(t.Context(), dev, policy))
}

func statuses(c result.Case) (all []result.Status) {
	for _, m := range c.Benchmark.Providers {
		all = append(all, m.Status)
		if m.Status != result.Pass && len(m.Samples)+len(m.Lines) > 0 {
			all = append(all, "measured all the same")
		}
	}
	return all
}

func wantStatuses(t *testing.T, c result.Case, whole result.Status, each ...result.Status) {
	t.Helper()
	if c.Status != whole || !slices.Equal(statuses(c), each) {
		t.Fatalf("got %s %v, want %s %v: %s %v", c.Status, statuses(c), whole, each, c.Reason, c.Findings)
	}
}

func TestProvidersShareMemoryAndACopyOfTheSameBytes(t *testing.T) {
	dev := newFakeGPU(steady)
	b := measure(t, dev, small(), bench.Policy{Hot: true}, kernels.Warp(), kernels.Fast()).Benchmark
	if b.Bytes != 2*4*64*4 || dev.subjects[2].CopyBytes != b.Bytes/2 || b.Cache != result.Hot || dev.cache != cuda.Hot || b.Bandwidth != 1e12 {
		t.Errorf("got %d bytes, a copy of %d and the cache %s", b.Bytes, dev.subjects[2].CopyBytes, b.Cache)
	}
	if !slices.Equal(dev.subjects[0].Launches[0].Buffers, dev.subjects[1].Launches[0].Buffers) {
		t.Error("the providers have buffers of their own")
	}
	for i, samples := range [][]int64{b.Providers[0].Samples, b.Providers[1].Samples, b.Copy} {
		if !slices.Equal(samples, slices.Repeat([]int64{int64(i+1) * 10000}, 100)) {
			t.Errorf("subject %d has the samples %v", i, samples)
		}
	}
	if hash := b.Providers[0].SourceHash; len(hash) != 16 || hash == b.Providers[1].SourceHash || dev.reserved || dev.open {
		t.Errorf("got the hash %q, reserved %v, open %v", hash, dev.reserved, dev.open)
	}
}

func TestOnlyWhatIsRightIsTimed(t *testing.T) {
	twice := function{"twice", func(ctx context.Context, dev *gpu.Device, x ...*fixtures.Tensor) (*fixtures.Tensor, error) {
		_, _ = kernels.Warp().Forward(ctx, dev, x...)
		return kernels.Warp().Forward(ctx, dev, x...)
	}}
	host := function{"host", func(context.Context, *gpu.Device, ...*fixtures.Tensor) (*fixtures.Tensor, error) {
		return small().Tensor(), nil
	}}
	dev := newFakeGPU(steady)
	c := caseOf(small(), kernels.Tanh(256), twice, host, kernels.Fast()).Time(t.Context(), dev, bench.Policy{})
	wantStatuses(t, c, result.Fail, result.Fail, result.Error, result.Error, result.Pass)
	if len(dev.subjects) != 2 || c.Findings[0].Kind != result.Mismatch || !strings.HasPrefix(c.Findings[0].Message, "tanh-256: ") {
		t.Errorf("got %d subjects and %v", len(dev.subjects), c.Findings)
	}
}

func TestAKernelThatGoesWrongWhileItIsTimedLosesItsTimes(t *testing.T) {
	for _, kind := range []result.Kind{result.Mismatch, result.OutOfBounds} {
		dev := newFakeGPU(steady)
		dev.spoil = func(l *device.Launch) error {
			if l.Entry.Name != "softmax_warp" {
				return nil
			}
			if y := l.Buffers[1]; kind == result.Mismatch {
				clear(y.Data[y.View.Start:][:256])
				return nil
			}
			return &cuda.FaultError{Finding: result.Finding{Kind: kind}}
		}
		c := caseOf(small(), kernels.Online(), kernels.Warp(), kernels.Fast()).Time(t.Context(), dev, bench.Policy{})
		wantStatuses(t, c, result.Fail, result.Pass, result.Fail, result.Pass)
		if len(c.Findings) != 1 || c.Findings[0].Kind != kind || !strings.Contains(c.Findings[0].String(), "its first launch was right") {
			t.Errorf("got %v, want one %s", c.Findings, kind)
		}
	}
}

func TestWhatCannotBeTimedIsNotJudged(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, c := range map[string]result.Case{
		"needs a GPU":   caseOf(small(), kernels.Fast()).Time(t.Context(), emulator(), bench.Policy{}),
		"not finished":  caseOf(small(), kernels.Fast()).Time(cancelled, newFakeGPU(steady), bench.Policy{}),
		"two providers": caseOf(small(), kernels.Fast(), kernels.Fast()).Time(t.Context(), newFakeGPU(steady), bench.Policy{}),
		"no provider":   caseOf(small()).Time(t.Context(), newFakeGPU(steady), bench.Policy{}),
	} {
		if c.Status != result.Error || !strings.Contains(c.Reason, want) || slices.Contains(statuses(c), result.Pass) {
			t.Errorf("got %s %v %q, want an error with %q", c.Status, statuses(c), c.Reason, want)
		}
	}
}

func noisy(spread float64) func(int, int) cuda.Sample {
	random := rand.New(rand.NewPCG(1, 2))
	return func(int, int) cuda.Sample {
		return cuda.Sample{Time: time.Duration(1e5 * (1 + spread*random.NormFloat64())), Clock: 1}
	}
}

func TestSampling(t *testing.T) {
	throttledUntil := func(end int) func(int, int) cuda.Sample {
		return func(_, turn int) cuda.Sample {
			if turn < end {
				return cuda.Sample{Time: time.Second, Clock: 0.5}
			}
			return steady(0, turn)
		}
	}
	slowStart := func(_, turn int) cuda.Sample {
		return cuda.Sample{Time: time.Duration(max(10000, 50000-10000*turn)), Clock: 1}
	}
	for _, test := range []struct {
		reason         string
		script         func(int, int) cuda.Sample
		turnTakes      time.Duration
		policy         bench.Policy
		least, most    int
		throttled      int
		unsettled      bool
		longestAllowed int64
	}{
		{reason: "the warm-up is dropped", script: slowStart, least: 100, most: 100, longestAllowed: 10000},
		{reason: "noise takes more samples", script: noisy(0.02), least: 200, most: 900},
		{reason: "a looser target takes fewer", script: noisy(0.02), policy: bench.Policy{Noise: 0.02}, least: 100, most: 100},
		{reason: "hopeless noise ends at the cap", script: noisy(0.2), least: 2000, most: 2000, unsettled: true},
		{reason: "the budget ends it", script: noisy(0.2), turnTakes: 50 * time.Millisecond, least: 40, most: 40, unsettled: true},
		{reason: "a slow kernel still gets ten", script: steady, turnTakes: time.Minute, least: 10, most: 10},
		{reason: "throttled samples are dropped", script: throttledUntil(35), least: 100, most: 100, throttled: 30, longestAllowed: 10000},
		{reason: "unless they are wanted", script: throttledUntil(1e6), policy: bench.Policy{Clock: -1}, least: 100, most: 100},
	} {
		synctest.Test(t, func(t *testing.T) {
			dev := newFakeGPU(test.script)
			dev.turnTakes = test.turnTakes
			m := measure(t, dev, small(), test.policy, kernels.Fast()).Benchmark.Providers[0]
			if n := len(m.Samples); n < test.least || n > test.most || m.Throttled != test.throttled || m.Unsettled != test.unsettled ||
				test.longestAllowed > 0 && slices.Max(m.Samples) > test.longestAllowed {
				t.Errorf("%s: got %d samples, %d throttled, unsettled %v, %+v", test.reason, n, m.Throttled, m.Unsettled, stats.Summarise(m.Samples))
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		c := caseOf(small(), kernels.Fast()).Time(t.Context(), newFakeGPU(throttledUntil(1e6)), bench.Policy{})
		if wantStatuses(t, c, result.Error, result.Error); !strings.Contains(c.Reason, "under 75% of its rated clock") {
			t.Errorf("a GPU that stays throttled gives %q", c.Reason)
		}
	})
}

func TestCountsTellTheLadderApart(t *testing.T) {
	want := fixtures.Softmax(fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{32, 256}))
	c := caseOf(want, kernels.Naive(), kernels.Warp(), kernels.Fast()).Count(t.Context(), emulator())
	wantStatuses(t, c, result.Pass, result.Pass, result.Pass, result.Pass)
	// Three reads and a write, each of a whole sector for one float; the same, coalesced; one read and a write.
	for i, times := range []int64{16, 2, 1} {
		m := c.Benchmark.Providers[i]
		if moved := m.Total().Sectors * result.SectorBytes; moved != times*c.Benchmark.Bytes || m.Samples != nil {
			t.Errorf("%s moves %d bytes, want %d times %d", m.Provider, moved, times, c.Benchmark.Bytes)
		}
		if !slices.ContainsFunc(m.Lines, func(l result.LineCounts) bool { return l.Sectors > 0 && l.Source != "" }) {
			t.Errorf("%s has no quoted line with traffic: %v", m.Provider, m.Lines)
		}
	}
}
