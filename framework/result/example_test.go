package result_test

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
)

// A run in which nothing passed is no pass.
func ExampleReport_Verdict() {
	var report result.Report
	for _, status := range []result.Status{result.Skip, result.Pass, result.Fail} {
		report.Cases = append(report.Cases, result.Case{Status: status})
		fmt.Printf("after a %s: %s\n", status, report.Verdict())
	}
	// Output:
	// after a skip: error
	// after a pass: pass
	// after a fail: fail
}

func ExampleFinding() {
	fmt.Println(result.Finding{
		Kind: result.Race, Message: "two threads write s[0]",
		File: "sum.cu", Line: 12, Source: "s[0] += x[i];",
		Details: []string{"threads 0 and 32"},
	})
	// Output:
	// race: two threads write s[0]
	//   sum.cu:12: s[0] += x[i];
	//   threads 0 and 32
}
