package framework

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega/types"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/compare"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/reporters"
)

// BeNoSlowerThan succeeds if no provider of a benchmark has become slower, by the test of `kspec compare`. The baseline is
// a file of results from a run of specs or of `kspec bench`, with a benchmark of the same operation, dtype and shape.
// A percentage, if one is given, is the least change that counts, in place of 1.5.
//
// The case is not judged if the baseline lacks the benchmark or is from another device, if a provider that this
// spec had there has gone, or if no provider can be compared.
func BeNoSlowerThan(baseline string, percentage ...float64) types.GomegaMatcher {
	return &speedMatcher{baseline: baseline, percentage: percentage}
}

type speedMatcher struct {
	baseline   string
	percentage []float64
	compared   *result.Report
}

func (m *speedMatcher) Match(actual any) (bool, error) {
	var err error
	if m.compared, err = m.compare(actual); err != nil {
		return false, unjudged(err)
	}
	if m.compared.Verdict() == result.Error {
		return false, unjudged(fmt.Errorf("cannot compare with %s: %s", m.baseline, m.table()))
	}
	return m.compared.Verdict() == result.Pass, nil
}

func (m *speedMatcher) compare(actual any) (*result.Report, error) {
	options := compare.Defaults()
	for i, percentage := range m.percentage {
		if options.Effect = percentage / 100; i > 0 || !(percentage >= 0) {
			return nil, errors.New("BeNoSlowerThan takes at most one percentage, from 0 up")
		}
	}
	b, ok := actual.(*result.Benchmark)
	var now *result.Report
	update(func(l *ledger) {
		if ok && b != nil {
			own := result.Case{Device: l.devices[0].ID, Benchmark: b, Compiler: l.entry.Compiler}
			now = &result.Report{Devices: l.devices, Cases: []result.Case{own}}
		}
	})
	if now == nil {
		return nil, fmt.Errorf("BeNoSlowerThan takes what Case.Benchmark returns, within that case, not a %T", actual)
	}
	before, err := reporters.ReadFile(m.baseline)
	if err != nil {
		return nil, err
	}
	name, _ := suite.identify(ginkgo.CurrentSpecReport())
	if err := keepAlike(before, b, name); err != nil {
		return nil, fmt.Errorf("%s %w", m.baseline, err)
	}
	now.Cases[0].Name = before.Cases[0].Name
	return compare.Reports(before, now, options)
}

// keepAlike leaves the baseline the one case that stands for a benchmark. Among several, that is the one of the spec's name.
func keepAlike(baseline *result.Report, b *result.Benchmark, name string) error {
	alike := slices.DeleteFunc(baseline.Cases, func(c result.Case) bool {
		old := c.Benchmark
		return old == nil || old.Op != b.Op || old.DType != b.DType || old.Shape != b.Shape || old.Cache != b.Cache
	})
	at := slices.IndexFunc(alike, func(c result.Case) bool { return c.Name == name })
	switch {
	case at >= 0:
		baseline.Cases = alike[at : at+1]
	case len(alike) == 1:
		// Another spec, or `kspec bench`, may have measured more providers than this spec ever had.
		old := alike[0].Benchmark
		old.Providers = slices.DeleteFunc(old.Providers, func(m result.Measurement) bool {
			return !slices.ContainsFunc(b.Providers, func(own result.Measurement) bool { return own.Provider == m.Provider })
		})
		baseline.Cases = alike
	default:
		kind := map[result.Cache]string{"": "counts", result.Cold: "cold times", result.Hot: "hot times"}[b.Cache]
		return fmt.Errorf("has %d benchmarks with %s of %s at %s %s, and none of this spec's name", len(alike), kind, b.Op, b.DType, b.Shape)
	}
	return nil
}

func (m *speedMatcher) table() string {
	return strings.TrimSpace(view.TablesText(view.ComparisonTables(m.compared)))
}

func (m *speedMatcher) FailureMessage(any) string {
	return fmt.Sprintf("slower than %s: %s", m.baseline, m.table())
}

func (m *speedMatcher) NegatedFailureMessage(any) string {
	return fmt.Sprintf("expected a provider to be slower than in %s, but got %s", m.baseline, m.table())
}
