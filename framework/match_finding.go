package framework

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/gomega/types"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// HaveFinding succeeds if the error of a launch has a finding of one of the kinds, or of any kind if none is given.
// That fault is then expected, and does not fail the case. Given the *Case, it looks among the case's warnings so far.
func HaveFinding(kinds ...result.Kind) types.GomegaMatcher { return &findingMatcher{kinds: kinds} }

type findingMatcher struct {
	kinds    []result.Kind
	findings []result.Finding
	fault    *gpu.Fault
}

func (m *findingMatcher) Match(actual any) (bool, error) {
	m.findings, m.fault = nil, nil
	switch actual := actual.(type) {
	case nil:
	case *Case:
		update(func(l *ledger) { m.findings = slices.Clone(l.entry.Findings) })
	case error:
		if !errors.As(actual, &m.fault) {
			return false, unjudged(actual)
		}
		m.findings = m.fault.Findings
	default:
		return false, unjudged(fmt.Errorf("HaveFinding takes the error of a launch, or the *Case for its warnings, not a %T", actual))
	}
	found := slices.ContainsFunc(m.findings, m.wanted)
	// A warning beside a fault does not excuse the fault.
	if m.fault != nil && slices.ContainsFunc(m.findings, func(f result.Finding) bool { return m.wanted(f) && !f.Warning }) {
		update(func(l *ledger) { l.settle(m.fault) })
	}
	return found, nil
}

func (m *findingMatcher) wanted(f result.Finding) bool {
	return len(m.kinds) == 0 || slices.Contains(m.kinds, f.Kind)
}

func (m *findingMatcher) FailureMessage(any) string {
	if len(m.findings) == 0 {
		return fmt.Sprintf("expected a finding of %s, but there is none", m.description())
	}
	return fmt.Sprintf("expected a finding of %s, but got:\n%v", m.description(), &gpu.Fault{Findings: m.findings})
}

func (m *findingMatcher) NegatedFailureMessage(any) string {
	if m.fault != nil {
		update(func(l *ledger) { l.note(m.fault) })
	}
	return fmt.Sprintf("expected no finding of %s, but got:\n%v", m.description(), &gpu.Fault{Findings: m.findings})
}

func (m *findingMatcher) description() string {
	if len(m.kinds) == 0 {
		return "any kind"
	}
	return fmt.Sprint("kind ", m.kinds)
}

// TimeOut succeeds if the error of a launch says that it ran out of time. That is then expected, and the case goes on to a verdict.
func TimeOut() types.GomegaMatcher { return timeOutMatcher{} }

type timeOutMatcher struct{}

func (timeOutMatcher) Match(actual any) (bool, error) {
	err, isError := actual.(error)
	if !isError && actual != nil {
		return false, unjudged(fmt.Errorf("TimeOut takes the error of a launch, not a %T", actual))
	}
	timedOut := errors.Is(err, device.ErrTimeout)
	if timedOut {
		update(func(l *ledger) { l.settle(err) })
	}
	return timedOut, nil
}

func (timeOutMatcher) FailureMessage(actual any) string {
	if actual == nil {
		return "expected the launch to time out, but it finished"
	}
	return fmt.Sprintf("expected the launch to time out, but got: %v", actual)
}

func (timeOutMatcher) NegatedFailureMessage(actual any) string {
	return unjudged(actual.(error)).Error()
}
