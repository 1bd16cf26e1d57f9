package compare_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/compare"
)

// samples are in the steps of CUDA's events, with a few far outliers.
func samples(random *rand.Rand, n int, median, spread float64) []int64 {
	all := make([]int64, n)
	for i := range all {
		if all[i] = int64(median*(1+spread*random.NormFloat64())) / 32 * 32; random.IntN(50) == 0 {
			all[i] *= 3
		}
	}
	return all
}

func run(cache result.Cache, providers ...result.Measurement) *result.Report {
	report := &result.Report{Devices: []result.Device{{ID: "d", Model: "A"}}}
	for i, m := range providers {
		m.Provider = "k"
		report.Cases = append(report.Cases, result.Case{Name: fmt.Sprint(i), Device: "d",
			Benchmark: &result.Benchmark{Cache: cache, Copy: []int64{20000}, Providers: []result.Measurement{m}}})
	}
	return report
}

func timed(samples []int64) result.Measurement {
	return result.Measurement{Status: result.Pass, Samples: samples}
}

func compared(t *testing.T, before, after *result.Report, options compare.Options) *result.Report {
	t.Helper()
	report, err := compare.Reports(before, after, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTrendsOfTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	at := func(median, spread float64) *result.Report {
		return run(result.Cold, timed(samples(random, 100, median, spread)))
	}
	drifted, hot, none := at(27500, 0.01), at(25000, 0.01), run(result.Cold, timed([]int64{0, -1}))
	drifted.Cases[0].Benchmark.Copy, hot.Cases[0].Benchmark.Cache = []int64{22000}, result.Hot
	for _, test := range []struct {
		reason        string
		before, after *result.Report
		trend         result.Trend
		status        result.Status
	}{
		{"3% slower", at(25000, 0.01), at(25750, 0.01), result.Slower, result.Fail},
		{"3% faster", at(25000, 0.01), at(24250, 0.01), result.Faster, result.Pass},
		{"sure, but under the least effect", at(1e6, 0.001), at(1.01e6, 0.001), result.Same, result.Pass},
		{"5%, but under the floor", at(4000, 0.01), at(4200, 0.01), result.Same, result.Pass},
		{"wide samples", at(25000, 0.25), at(25750, 0.25), result.TooNoisy, result.Skip},
		{"one sample", run(result.Cold, timed([]int64{100})), run(result.Cold, timed([]int64{100})), result.TooNoisy, result.Skip},
		{"the copy slowed as much", at(25000, 0.01), drifted, result.TooNoisy, result.Skip},
		{"another cache", at(25000, 0.01), hot, result.Broken, result.Error},
		{"impossible samples", at(25000, 0.01), none, result.Broken, result.Error},
		{"now wrong", at(25000, 0.01), run(result.Cold, result.Measurement{Status: result.Fail}), result.Broken, result.Fail},
		{"now unclaimed", at(25000, 0.01), run(result.Cold, result.Measurement{Status: result.Skip}), result.Missing, result.Error},
		{"never claimed", run(result.Cold, result.Measurement{Status: result.Skip}), run(result.Cold, result.Measurement{Status: result.Skip}), result.Missing, result.Skip},
		{"mended", run(result.Cold, result.Measurement{Status: result.Fail}), at(25000, 0.01), result.Added, result.Skip},
	} {
		if c := compared(t, test.before, test.after, compare.Defaults()).Cases[0]; c.Comparison.Trend != test.trend || c.Status != test.status {
			t.Errorf("%s: got %s, %+v, %s", test.reason, c.Status, c.Comparison, c.Reason)
		}
	}
}

// With no least effect only the test protects, and uncorrected it would fail two in three such runs.
func TestManyCasesRaiseNoMoreFalseAlarmsThanOne(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	many := func() *result.Report {
		providers := make([]result.Measurement, 200)
		for i := range providers {
			providers[i] = timed(samples(random, 20, 25000, 0.05))
		}
		return run(result.Cold, providers...)
	}
	alarms := 0
	for range 20 {
		alarms += compared(t, many(), many(), compare.Options{Alpha: 0.01}).Count(result.Fail)
	}
	if alarms > 1 {
		t.Errorf("got %d false alarms", alarms)
	}
}

func TestCounts(t *testing.T) {
	counted := func(c result.Counts) *result.Report {
		return run("", result.Measurement{Status: result.Pass, Lines: []result.LineCounts{{Counts: c}, {Counts: result.Counts{Instructions: 1}}}})
	}
	before := counted(result.Counts{Instructions: 1000, Sectors: 100, SharedRequests: 10})
	for want, after := range map[string]result.Counts{
		"same bytes moved":            {Instructions: 1010, Sectors: 100, SharedRequests: 10},
		"slower instructions":         {Instructions: 1020, Sectors: 50, SharedRequests: 10},
		"slower bytes moved":          {Instructions: 500, Sectors: 200, SharedRequests: 10},
		"slower shared-memory passes": {Instructions: 1000, Sectors: 100, SharedRequests: 10, BankConflicts: 1},
		"faster instructions":         {Instructions: 900, Sectors: 100, SharedRequests: 10},
	} {
		c := compared(t, before, counted(after), compare.Defaults()).Cases[0].Comparison
		if got := string(c.Trend) + " " + c.Metric; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestACaseThatHasGoneIsNoPass(t *testing.T) {
	one := timed(slices.Repeat([]int64{1000}, 10))
	report := compared(t, run(result.Cold, one, one), run(result.Cold, one), compare.Defaults())
	if last := report.Cases[1]; last.Name != "1 k" || last.Comparison.Trend != result.Missing || report.Verdict() != result.Error {
		t.Errorf("got %s and %+v", report.Verdict(), last)
	}
	partial := run(result.Cold, one)
	partial.Cases = append(partial.Cases, result.Case{Name: "results of 2.json", Status: result.Error})
	if verdict := compared(t, run(result.Cold, one), partial, compare.Defaults()).Verdict(); verdict != result.Error {
		t.Errorf("results with a gap give %s", verdict)
	}
}

func TestRefusals(t *testing.T) {
	one := timed(slices.Repeat([]int64{1000}, 10))
	other := run(result.Cold, one)
	other.Devices[0].Model = "B"
	if _, err := compare.Reports(run(result.Cold, one), other, compare.Defaults()); !errors.Is(err, compare.ErrDevices) {
		t.Errorf("another device gives %v", err)
	}
	compared(t, run(result.Cold, one), other, compare.Options{AnyDevice: true})
	for want, after := range map[string]*result.Report{"no benchmark": {Cases: []result.Case{{}}}, "the emulator's counts": run("", one)} {
		if _, err := compare.Reports(run(result.Cold, one), after, compare.Defaults()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
