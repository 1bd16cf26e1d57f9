package machine

import (
	"testing"

	"github.com/kspec-go/kspec/framework/result"
)

func TestAWarningThatRepeatsAFaultIsLeftOut(t *testing.T) {
	fault := result.Finding{Kind: result.UnwrittenOutput, File: "test.py", Line: 19, Details: []string{"100 elements"}}
	for details, want := range map[string]int{"100 elements": 1, "7 elements": 2} {
		warning := fault
		warning.Warning, warning.Details = true, []string{details}
		ledger, test := NewLedger(0, nil), caseID{name: "test"}
		ledger.add(test, warning)
		ledger.add(test, fault)
		if c := ledger.Report().Cases[0]; len(c.Findings) != want || c.Status != result.Fail {
			t.Errorf("with a warning of %s the case is %s, with %v", details, c.Status, c.Findings)
		}
	}
}
