package reporters_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/reporters"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func sample() *result.Report {
	weak := result.Finding{Kind: result.WeakTolerance, Warning: true, Message: "zeros would pass"}
	return &result.Report{
		Name: "suite", Seed: 7,
		Devices: []result.Device{{ID: "emu", Model: "emulator", Arch: 90, SMs: 40}},
		Cases: []result.Case{
			{
				Name: "small", Device: "emu", Status: result.Pass, Kernel: "softmax.cu", File: "a_test.go", Line: 10, Seconds: 8.2826e-05,
				Axes: map[string]string{"shape": "1x100", "dtype": "float16"}, Findings: []result.Finding{weak}, Printed: "hello\n",
				Accuracy: []result.Accuracy{{DType: "float16", Elements: 100, MaxULP: 2, MeanULP: 1, P99ULP: 1.5, BoundUsed: 0.25}},
			},
			{
				Name: "large", Device: "emu", Status: result.Pass, Kernel: "softmax.cu", Seconds: 1.5, Findings: []result.Finding{weak},
				Accuracy: []result.Accuracy{{DType: "float16", Elements: 300, MaxULP: 1234.5, MeanULP: 0.2, P99ULP: 0.5, BoundUsed: 0.125}},
			},
			{
				Name: "racy", Device: "emu", Status: result.Fail, Kernel: "sum", File: "a_test.go", Line: 20, Replay: "go test",
				Findings: []result.Finding{{
					Kind: result.Race, File: "sum.cu", Line: 3, Message: "two threads write s[0]", Source: "s[0] += x[i] < 1;",
					Details: []string{"threads 0 and 1"}, Replay: "go test",
				}},
				Accuracy: []result.Accuracy{{DType: "float32", Elements: 1, MaxULP: result.Number(math.Inf(1)), MeanULP: result.Number(math.NaN())}},
			},
			{Name: "slow", Device: "emu", Status: result.Error, Reason: "out of time\nafter 1m", Replay: "go test"},
			{Name: "slow", Device: "cuda:0", Status: result.Skip, Reason: "needs NVRTC: run make toolkit"},
		},
	}
}

func written(t *testing.T, format reporters.Format, report *result.Report) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// Each format is made from the saved JSON, which shows that it holds all that they need.
func TestFormats(t *testing.T) {
	var saved result.Report
	if err := json.Unmarshal([]byte(written(t, reporters.JSON, sample())), &saved); err != nil {
		t.Fatal(err)
	}
	for name, format := range map[string]reporters.Format{
		"results.json": reporters.JSON, "junit.xml": reporters.JUnit, "console.txt": view.Console,
		"junit-strict.xml": reporters.StrictJUnit, "summary.md": reporters.Markdown, "annotations.txt": annotations,
	} {
		got, path := written(t, format, &saved), filepath.Join("testdata", name)
		if *update {
			if err := reporters.WriteFile(path, format, sample()); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); got:\n%s", path, err, got)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile, want = "<a href=\"x\">&]]>\x00\x1b[31mred\x1b[0m\x1b[2J\xff", `<a href="x">&]]>\x00red\x1b[2J` + "\\xff"
	report := &result.Report{Cases: []result.Case{
		{Name: hostile, Device: "emu", Kernel: hostile, Status: result.Error, Reason: hostile, Printed: hostile + strings.Repeat("é", 1<<20)},
	}}
	var parsed struct {
		Case struct {
			Name  string `xml:"name,attr"`
			Error string `xml:"error"`
			Out   string `xml:"system-out"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(written(t, reporters.JUnit, report)), &parsed); err != nil {
		t.Fatal(err)
	}
	if c := parsed.Case; c.Name != want+" on emu" || c.Error != want || len(c.Out) > 100_000 || !strings.HasSuffix(c.Out, "in the JSON report]") {
		t.Errorf("got name %q, error %q and %d bytes of output", c.Name, c.Error, len(c.Out))
	}
	if console := written(t, view.Console, report); !strings.Contains(console, want) {
		t.Errorf("the console got %q", console)
	}
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "results.json")
	if err := reporters.WriteFile(path, reporters.JSON, sample()); err != nil {
		t.Fatal(err)
	}
	full := errors.New("the disk is full")
	err := reporters.WriteFile(path, func(w io.Writer, _ *result.Report) error {
		_, err := w.Write(make([]byte, 1<<16))
		return errors.Join(err, full)
	}, sample())
	kept, _ := os.ReadFile(path)
	files, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, full) || string(kept) != written(t, reporters.JSON, sample()) || len(files) != 1 {
		t.Errorf("got %v, %d bytes and the files %v", err, len(kept), files)
	}
	for _, bad := range []string{filepath.Join(path, "under a file"), filepath.Dir(path)} {
		if err := reporters.WriteFile(bad, reporters.JSON, sample()); err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("writing %s gave %v", bad, err)
		}
	}
}

func TestALinkIsWrittenThrough(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.Symlink(target, link), reporters.WriteFile(link, view.Console, sample())); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(target); string(got) != written(t, view.Console, sample()) {
		t.Errorf("the target has %q, %v", got, err)
	}
}
