package judge_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
)

func TestAFaultOutranksAnErrorAndAWarningDoesNot(t *testing.T) {
	fault, warning, cause := []result.Finding{{Warning: true}, {}}, []result.Finding{{Warning: true}}, errors.New("why")
	for _, test := range []struct {
		findings []result.Finding
		err      error
		want     result.Status
	}{
		{warning, nil, result.Pass},
		{warning, cause, result.Error},
		{nil, fmt.Errorf("wrapped: %w", judge.Skip(cause)), result.Skip},
		{fault, cause, result.Fail},
		{fault, judge.Skip(cause), result.Fail},
	} {
		c := result.Case{Findings: test.findings}
		if judge.Conclude(&c, test.err); c.Status != test.want || errors.Is(c.Cause, cause) != (test.err != nil) {
			t.Errorf("%v and %v give %+v", test.findings, test.err, c)
		}
	}
}
