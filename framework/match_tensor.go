package framework

import (
	"fmt"

	"github.com/onsi/gomega/types"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch"
)

// BeCloseTo succeeds if each element of a tensor is within the default bound of want, which is a *fixtures.Reference.
// It may also be a *fixtures.Tensor of the same dtype or of float64, a slice of numbers, or one number for all
// elements. The default is then torch's tolerance.
//
// One fixtures.Tolerance or fixtures.Tolerances may replace the default. If it would also pass an
// output of zeros, or one 10% too large, the case gets a weak-tolerance warning.
func BeCloseTo(want any, tolerance ...any) types.GomegaMatcher {
	if len(tolerance) == 0 {
		return &tensorMatcher{want: want}
	}
	if one, ok := tolerance[0].(fixtures.Tolerance); ok && len(tolerance) == 1 {
		return &tensorMatcher{want: want, rule: judge.Within(one)}
	}
	if table, ok := tolerance[0].(fixtures.Tolerances); ok && len(tolerance) == 1 {
		return &tensorMatcher{want: want, rule: judge.ByTable(table)}
	}
	return &tensorMatcher{misuse: fmt.Errorf("BeCloseTo takes one fixtures.Tolerance{Abs: a, Rel: r} or one table of them, not %v", tolerance)}
}

// BeWithinULP succeeds if each element of a tensor is at most that many units in the last place from want, which is as for BeCloseTo.
func BeWithinULP(ulps float64, want any) types.GomegaMatcher {
	return &tensorMatcher{want: want, rule: judge.WithinULP(ulps)}
}

// BeBitIdenticalTo succeeds if a tensor has the very bits of want: another tensor in any layout, or what else BeCloseTo takes,
// correctly rounded.
func BeBitIdenticalTo(want any) types.GomegaMatcher {
	return &tensorMatcher{want: want, rule: judge.BitForBit()}
}

// tensorMatcher gives the case its statistics and findings, except for a mismatch that a negated assertion expects.
type tensorMatcher struct {
	want       any
	rule       judge.Rule
	misuse     error
	comparison *judge.Comparison
	origin     origin
}

func (m *tensorMatcher) Match(actual any) (bool, error) {
	got, ok := actual.(*fixtures.Tensor)
	if !ok {
		return false, unjudged(fmt.Errorf("cannot compare a %T; pass a *fixtures.Tensor to Expect", actual))
	}
	if m.misuse != nil {
		return false, unjudged(m.misuse)
	}
	m.origin = unnamed
	update(func(l *ledger) { m.origin = l.originOf(got) })
	if f := launch.Unwritten(got, m.origin.name); f != nil {
		// Garbage neither matches nor differs, so this is a fault under NotTo as well.
		f.File = m.origin.file
		fault := &gpu.Fault{Findings: []result.Finding{*f}}
		update(func(l *ledger) { l.note(fault) })
		return false, fault
	}
	var err error
	if m.comparison, err = judge.CompareWith(got, m.want, m.rule); err != nil {
		return false, unjudged(err)
	}
	if m.comparison.Compared == 0 && m.comparison.Skipped > 0 {
		return false, unjudged(fmt.Errorf("no element could be compared: %v", m.comparison))
	}
	if m.comparison.OK() {
		update(m.record)
	}
	return m.comparison.OK(), nil
}

func (m *tensorMatcher) record(l *ledger) {
	findings := m.comparison.Findings(m.origin.name)
	for i := range findings {
		findings[i].File = m.origin.file
	}
	l.warn(findings)
	if !m.comparison.OK() {
		l.note(&gpu.Fault{Findings: findings})
	}
	l.entry.Accuracy = append(l.entry.Accuracy, m.comparison.Accuracy())
}

func (m *tensorMatcher) FailureMessage(any) string {
	update(m.record)
	return m.comparison.Findings(m.origin.name)[0].String()
}

func (m *tensorMatcher) NegatedFailureMessage(any) string {
	return fmt.Sprintf("expected a mismatch, but %v", m.comparison)
}
