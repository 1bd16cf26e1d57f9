package judge

import (
	"errors"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
)

// Skip marks an error that leaves a case out for a good reason, such as a shape that the kernel does not claim.
func Skip(err error) error { return skipped{err} }

type skipped struct{ error }

func (s skipped) Unwrap() error { return s.error }

// Status is the one rule for a verdict. A fault outranks an error, and an error leaves the case not judged.
func Status(findings []result.Finding, err error) result.Status {
	_, isSkip := errors.AsType[skipped](err)
	switch {
	case FirstFault(findings) != nil:
		return result.Fail
	case isSkip:
		return result.Skip
	case err != nil:
		return result.Error
	}
	return result.Pass
}

// Conclude gives a case its status, from its findings and the error that ended it, if one did.
func Conclude(c *result.Case, err error) {
	c.Status, c.Reason, c.Cause = Status(c.Findings, err), "", err
	if err != nil {
		c.Reason = err.Error()
	}
}

// FirstFault is the first finding that is more than a warning, or nil.
func FirstFault(findings []result.Finding) *result.Finding {
	if at := slices.IndexFunc(findings, func(f result.Finding) bool { return !f.Warning }); at >= 0 {
		return &findings[at]
	}
	return nil
}

// Severity is higher for the status that prevails over another. The empty status has the lowest.
func Severity(status result.Status) int {
	return slices.Index([]result.Status{result.Skip, result.Pass, result.Error, result.Fail}, status)
}
