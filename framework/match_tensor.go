package framework

import (
	"fmt"

	"github.com/onsi/gomega/types"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/internal/judge"
)

// BeCloseTo succeeds if each element of a tensor is within the default bound of want, which is a
// *fixtures.Reference, or a *fixtures.Tensor, for which the default is torch's tolerance.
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

// BeWithinULP succeeds if each element of a tensor is at most that many units in the last place from want, a reference or a tensor.
func BeWithinULP(ulps float64, want any) types.GomegaMatcher {
	return &tensorMatcher{want: want, rule: judge.WithinULP(ulps)}
}

// BeBitIdenticalTo succeeds if a tensor has the very bits of want: another tensor in any layout, or a reference, correctly rounded.
func BeBitIdenticalTo(want any) types.GomegaMatcher {
	return &tensorMatcher{want: want, rule: judge.BitForBit()}
}

// tensorMatcher gives the case its statistics and findings, except for a mismatch that a negated assertion expects.
type tensorMatcher struct {
	want       any
	rule       judge.Rule
	misuse     error
	comparison *judge.Comparison
}

const outputName = "output"

func (m *tensorMatcher) Match(actual any) (bool, error) {
	var err error
	if m.comparison, err = m.compare(actual); err != nil {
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

func (m *tensorMatcher) compare(actual any) (*judge.Comparison, error) {
	if m.misuse != nil {
		return nil, m.misuse
	}
	got, ok := actual.(*fixtures.Tensor)
	if !ok {
		return nil, fmt.Errorf("cannot compare a %T; pass a *fixtures.Tensor to Expect", actual)
	}
	switch want := m.want.(type) {
	case *fixtures.Reference:
		return judge.Compare(got, want, m.rule)
	case *fixtures.Tensor:
		return judge.CompareTensors(got, want, m.rule)
	}
	return nil, fmt.Errorf("cannot compare with a %T; pass a reference such as fixtures.Softmax(x), or a tensor", m.want)
}

func (m *tensorMatcher) record(l *ledger) {
	findings := m.comparison.Findings(outputName)
	for i := range findings {
		findings[i].File = l.file
	}
	l.warn(findings)
	if !m.comparison.OK() {
		l.note(&gpu.Fault{Findings: findings})
	}
	// The distance between two outputs says nothing of their accuracy.
	if _, exact := m.want.(*fixtures.Reference); exact {
		l.entry.Accuracy = append(l.entry.Accuracy, m.comparison.Accuracy())
	}
}

func (m *tensorMatcher) FailureMessage(any) string {
	update(m.record)
	return m.comparison.Findings(outputName)[0].String()
}

func (m *tensorMatcher) NegatedFailureMessage(any) string {
	return fmt.Sprintf("expected a mismatch, but %v", m.comparison)
}
