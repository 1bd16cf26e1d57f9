package reporters_test

import (
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/reporters"
)

func checked(kernel, dtype, tile string, status result.Status, findings ...result.Finding) result.Case {
	return result.Case{Kernel: kernel, Device: "emu", Status: status, Axes: map[string]string{"dtype": dtype, "TILE": tile}, Findings: findings}
}

// checkSample has a kernel that fails, one that passes and one that was not judged.
func checkSample() (report *result.Report, kernels [][]result.Case) {
	race := result.Finding{Kind: result.Race, File: "a.cu", Line: 3, Message: "two warps write s[0], with no barrier between the one and the other",
		Source: "s[0] = x;", Details: []string{"threads 0 and 32"}, Replay: "kspec check a.cu --device emu --dtype float16 --shape 1x129 --input randn"}
	mismatch := result.Finding{Kind: result.Mismatch, File: "a.cu", Message: "rows sum to 0.28"}
	weak := result.Finding{Kind: result.WeakTolerance, Warning: true, Message: "zeros would pass"}
	failing := []result.Case{
		checked("a.cu", "float16", "4", result.Fail, weak, race), checked("a.cu", "float16", "16", result.Fail, weak, mismatch),
		checked("a.cu", "float32", "4", result.Fail, weak, race, mismatch), checked("a.cu", "float32", "16", result.Pass, weak),
	}
	failing[0].Printed = "\x1b[2J" + strings.Repeat("hello\r\n", 12)

	passing := []result.Case{checked("b.cu", "float16", "4", result.Pass), checked("b.cu", "float32", "4", result.Pass)}
	passing[0].Search = &result.Search{Trials: 2, Elements: 99, Tried: []string{"n to 100 (99 values)", "inputs: a, b, c, d, e, f, g"}, NotTried: []string{"strides"},
		Lines: []result.Line{{File: "b.cu", Line: 2, Hits: 2}, {File: "b.cu", Line: 10, Source: "half();"}, {File: "b.cu", Line: 11, Source: "dead();"}}}
	passing[1].Search = &result.Search{Trials: 3, Elements: 100, Tried: []string{"n to 100 (100 values)", "inputs: a, b, c, d, e, f, g"}, NotTried: []string{"strides", "2^31"},
		Lines: []result.Line{{File: "a.cuh", Line: 1, Hits: 1}, {File: "b.cu", Line: 2, Hits: 3}, {File: "b.cu", Line: 10, Hits: 1}}}

	unjudged := []result.Case{checked("c.cu", "float16", "4", result.Error), checked("c.cu", "float32", "4", result.Pass)}
	unjudged[0].Reason = "c.cu does not compile:\nc.cu(3): error"

	report = &result.Report{Seed: 1, Seconds: 1.25, Devices: sample().Devices}
	kernels = [][]result.Case{failing, passing, unjudged}
	for _, cases := range kernels {
		report.Cases = append(report.Cases, cases...)
	}
	return report, kernels
}

func showCheck(t *testing.T, view view.CheckConsole) string {
	report, kernels := checkSample()
	return written(t, func(w io.Writer, report *result.Report) error {
		err := view.Header(w, report)
		for _, cases := range kernels {
			err = errors.Join(err, view.Kernel(w, cases))
		}
		return errors.Join(err, view.Summary(w, report))
	}, report)
}

func TestCheckConsole(t *testing.T) {
	const golden = "testdata/check.txt"
	got := showCheck(t, view.CheckConsole{Width: 60})
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(golden); got != string(want) {
		t.Errorf("the output is not that of %s:\n%s", golden, got)
	}
	coloured := showCheck(t, view.CheckConsole{Width: 60, Colour: true})
	if coloured == got || regexp.MustCompile("\x1b\\[[\\d;]+m").ReplaceAllString(coloured, "") != got {
		t.Errorf("colour changed nothing, or more than the colour: %q", coloured)
	}
}

func TestLCOVAddsUpTheCases(t *testing.T) {
	report, _ := checkSample()
	const want = "TN:\nSF:a.cuh\nDA:1,1\nLF:1\nLH:1\nend_of_record\nTN:\nSF:b.cu\nDA:2,5\nDA:10,1\nDA:11,0\nLF:3\nLH:2\nend_of_record\n"
	if got := written(t, reporters.LCOV, report); got != want {
		t.Errorf("got:\n%s", got)
	}
}
