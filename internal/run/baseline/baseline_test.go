package baseline_test

import (
	"slices"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/run/baseline"
)

func failed() result.Case {
	return result.Case{Kernel: "k.cu add", File: "k.cu", Device: "emu", Status: result.Fail, Axes: map[string]string{"dtype": "float32"},
		Findings: []result.Finding{{Kind: result.Race, File: "k.cu", Line: 4, Source: "s[i] = 0;", Message: "races with line 6"}}}
}

func TestExcuse(t *testing.T) {
	onGPU := failed()
	onGPU.Device = "cuda:0"
	known := baseline.Of(&result.Report{Cases: []result.Case{failed(), onGPU}})
	for _, test := range []struct {
		reason string
		change func(*result.Case)
		want   result.Status
	}{
		{"the line moved", func(c *result.Case) { c.Findings[0].Line, c.Findings[0].Message = 9, "races with line 11" }, result.Pass},
		{"the line was formatted", func(c *result.Case) { c.Findings[0].Source = "\ts[i]=0; // later" }, result.Pass},
		{"the path is spelt otherwise", func(c *result.Case) { c.Kernel, c.File = "./k.cu add", "./k.cu" }, result.Pass},
		{"another device", func(c *result.Case) { c.Device = "cuda:1" }, result.Pass},
		{"another line", func(c *result.Case) { c.Findings[0].Source = "s[j] = 0;" }, result.Fail},
		{"another kind", func(c *result.Case) { c.Findings[0].Kind = result.OutOfBounds }, result.Fail},
		{"another dtype", func(c *result.Case) { c.Axes["dtype"] = "float16" }, result.Fail},
		{"another kernel of the file", func(c *result.Case) { c.Kernel = "k.cu sub" }, result.Fail},
		{"a copy of the line", func(c *result.Case) { c.Findings = slices.Repeat(c.Findings, 2) }, result.Fail},
		{"a failure with no finding", func(c *result.Case) { c.Findings = nil }, result.Fail},
		{"the search was cut short", func(c *result.Case) { c.Reason = "not finished" }, result.Error},
	} {
		c := failed()
		test.change(&c)
		known.Excuse(&c)
		if c.Status != test.want || c.Status == result.Pass && (!c.Findings[0].Known || !c.Findings[0].Warning) {
			t.Errorf("%s: got %+v, want %s", test.reason, c, test.want)
		}
	}
}
