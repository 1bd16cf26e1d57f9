package baseline_test

import (
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/run/baseline"
)

var race = result.Finding{Kind: result.Race, File: "k.cu", Line: 4, Source: "s[i] = 0;", Message: "races with line 6"}

func mismatch(shape, input string) result.Finding {
	return result.Finding{Kind: result.Mismatch, File: "k.cu", Trigger: &result.Trigger{Shape: shape, Input: input, Layout: "contiguous"}}
}

func newCase(code string, findings ...result.Finding) *result.Case {
	return &result.Case{
		Kernel: "k.cu add", File: "k.cu", Device: "emu", Axes: map[string]string{"dtype": "float32"},
		Search: &result.Search{Code: code}, Findings: findings,
	}
}

func TestAFaultWithALineIsKnownByItsCode(t *testing.T) {
	onGPU := newCase("old", race)
	onGPU.Device = "cuda:0"
	known := baseline.Of(&result.Report{Cases: []result.Case{*newCase("old", race), *onGPU}})
	for _, test := range []struct {
		reason string
		change func(*result.Case, *result.Finding)
		want   bool
	}{
		{"the line moved", func(_ *result.Case, f *result.Finding) { f.Line, f.Message = 9, "races with line 11" }, true},
		{"the line was formatted", func(_ *result.Case, f *result.Finding) { f.Source = "\ts[i]=0; // later" }, true},
		{"the path is spelt otherwise", func(c *result.Case, _ *result.Finding) { c.Kernel, c.File = "./k.cu add", "./k.cu" }, true},
		{"another device", func(c *result.Case, _ *result.Finding) { c.Device = "cuda:1" }, true},
		{"another line", func(_ *result.Case, f *result.Finding) { f.Source = "s[j] = 0;" }, false},
		{"another kind", func(_ *result.Case, f *result.Finding) { f.Kind = result.OutOfBounds }, false},
		{"another dtype", func(c *result.Case, _ *result.Finding) { c.Axes["dtype"] = "float16" }, false},
		{"another kernel of the file", func(c *result.Case, _ *result.Finding) { c.Kernel = "k.cu sub" }, false},
		{"a copy of the line", func(c *result.Case, f *result.Finding) { c.Findings, f.Line = []result.Finding{race}, 8 }, false},
	} {
		c, f := newCase("edited"), race
		test.change(c, &f)
		if got := known.Knows(c, f); got != test.want {
			t.Errorf("%s: known is %v", test.reason, got)
		}
	}
}

func TestWhatElseIsKnown(t *testing.T) {
	for _, test := range []struct {
		reason   string
		was, now *result.Case
		finding  result.Finding
		want     bool
	}{
		{"a fault that the first one hid", newCase("a", race), newCase("a"), mismatch("9", "randn"), true},
		{"but not after an edit", newCase("a", race), newCase("b", race), mismatch("9", "randn"), false},
		{"nor where the kernel had passed", newCase("a", result.Finding{Kind: result.WeakTolerance, Warning: true}), newCase("a"), race, false},
		{"with no digest, what may follow from a known fault", newCase("", race), newCase("b", race), mismatch("9", "randn"), true},
		{"but not in a launch without it", newCase("", race), newCase("b"), mismatch("9", "randn"), false},
		{"a mismatch at a larger size", newCase("a", mismatch("2x900", "sparse")), newCase("b"), mismatch("3x2000", "randn"), true},
		{"one at a far smaller size is new", newCase("a", mismatch("2x900", "randn")), newCase("b"), mismatch("1x3", "randn"), false},
		{"and one on ordinary values", newCase("a", mismatch("1x1", "large")), newCase("b"), mismatch("3x33", "randn"), false},
	} {
		if got := baseline.Of(&result.Report{Cases: []result.Case{*test.was}}).Knows(test.now, test.finding); got != test.want {
			t.Errorf("%s: known is %v", test.reason, got)
		}
	}
}
