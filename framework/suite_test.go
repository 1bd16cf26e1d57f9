package framework_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/framework/result"
)

const verdictsFolder = "testdata/verdicts"

// suiteRun is what a suite left behind.
type suiteRun struct {
	result.Report
	output, folder string
	passed         bool
}

// run runs a command in the suite's folder, on the emulator and with no NVRTC unless env says otherwise.
func run(t *testing.T, env []string, command ...string) suiteRun {
	t.Helper()
	r := suiteRun{folder: t.TempDir()}
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = verdictsFolder
	cmd.Env = slices.Concat(cmd.Environ(),
		[]string{"KSPEC_OUT=" + r.folder, "KSPEC_DEVICE=emu", "KSPEC_SEED=", "KSPEC_SHARD=", "KSPEC_LANE=", "GITHUB_ACTIONS=", "KSPEC_CUDA=" + r.folder, "GINKGO_NO_COLOR=true"}, env)
	output, err := cmd.CombinedOutput()
	r.output, r.passed = string(output), err == nil
	if data, err := os.ReadFile(filepath.Join(r.folder, "results.json")); err == nil {
		if err := json.Unmarshal(data, &r.Report); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func (r suiteRun) expect(t *testing.T, passed bool, texts ...string) {
	t.Helper()
	missing := slices.DeleteFunc(texts, func(text string) bool { return strings.Contains(r.output, text) })
	if r.passed != passed || len(missing) > 0 {
		t.Errorf("passed is %v, and %q are missing from:\n%s", r.passed, missing, r.output)
	}
}

func (r suiteRun) find(t *testing.T, prefix string) result.Case {
	t.Helper()
	for _, c := range r.Cases {
		if strings.HasPrefix(c.Name, prefix) {
			return c
		}
	}
	t.Fatalf("no case starts with %q in:\n%s", prefix, r.output)
	return result.Case{}
}

func TestSuite(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "verdicts.test")
	run(t, nil, "go", "test", "-c", "-vet=off", "-o", binary).expect(t, true)
	whole := run(t, []string{"KSPEC_SEED= 5\r"}, binary)
	for name, test := range map[string]func(*testing.T, string, suiteRun){
		"statuses": testStatuses, "details": testDetails, "parallel": testParallel, "filter": testFilter,
		"replay": testReplay, "unfinished": testUnfinished, "devices": testDevices, "settings": testSettings,
		"shards": testShards,
	} {
		t.Run(name, func(t *testing.T) { test(t, binary, whole) })
	}
}

func testStatuses(t *testing.T, _ string, whole suiteRun) {
	whole.expect(t, false, "seed 5: 9 passed, 10 failed, 10 not judged, 1 skipped", "device emu: ", "bound used", ">: float32 tensor 32\n", "kspec setup",
		"[FAILED] out-of-bounds: reads")
	if strings.Contains(whole.output, "<*gpu.Fault") {
		t.Errorf("Gomega dumped a fault:\n%s", whole.output)
	}
	for _, c := range whole.Cases {
		if want, _, _ := strings.Cut(c.Name, " "); string(c.Status) != want {
			t.Errorf("%s: got %s (%s)", c.Name, c.Status, c.Reason)
		}
		if c.Status != result.Pass && c.Reason == "" && len(c.Findings) == 0 {
			t.Errorf("%s has no explanation", c.Name)
		}
	}
	if junit, _ := os.ReadFile(filepath.Join(whole.folder, "junit.xml")); !strings.Contains(string(junit), `tests="30" failures="10" errors="10" skipped="1"`) {
		t.Errorf("junit.xml is:\n%s", junit)
	}
}

func testDetails(t *testing.T, _ string, whole suiteRun) {
	c := whole.find(t, "pass doubles [shape=4x8 tile=4 dtype=float32 note=a/b]")
	if got := fmt.Sprintln(c.Device, c.Kernel, c.File, c.Axes, len(c.Accuracy)); got !=
		"emu scale framework/testdata/verdicts/verdicts_test.go map[dtype:float32 kernel:scale note:a_b shape:4x8 tile:4] 4\n" {
		t.Errorf("got %s", got)
	}
	for prefix, want := range map[string]string{
		"pass expects a fault": "", "pass has a weak": "weak-tolerance", "fail gives NaN": "mismatch",
		"fail drops": "out-of-bounds", "fail denies": "out-of-bounds", "fail expects another": "out-of-bounds",
	} {
		var kinds []string
		for _, f := range whole.find(t, prefix).Findings {
			kinds = append(kinds, string(f.Kind))
		}
		if got := strings.Join(slices.Compact(kinds), " "); got != want {
			t.Errorf("%s: got findings %q, want %q", prefix, got, want)
		}
	}
	if f := whole.find(t, "fail overruns").Findings[0]; f.File != "framework/testdata/verdicts/scale.ptx" || f.Source != "ld.global.f32 %value, [%x];" {
		t.Errorf("got %v", f)
	}
}

func testParallel(t *testing.T, _ string, whole suiteRun) {
	parallel := run(t, []string{"KSPEC_SEED=5"}, "go", "tool", "ginkgo", "-p", "--procs=2", "--label-filter=!(tile: containsAny 16)", ".")
	parallel.expect(t, false, "Running in parallel across 2 processes", "7 passed, 10 failed, 10 not judged, 0 skipped")
	for _, c := range parallel.Cases {
		want := whole.find(t, c.Name)
		c.Seconds, c.Reason = want.Seconds, want.Reason // Gomega prints addresses.
		if diff := cmp.Diff(want, c); diff != "" {
			t.Errorf("alone, then in parallel:\n%s", diff)
		}
	}
}

func testFilter(t *testing.T, binary string, _ suiteRun) {
	run(t, nil, binary, "-ginkgo.label-filter=shape:4x8 && tile:4").expect(t, true, "seed 1: 2 passed, 0 failed, 0 not judged, 0 skipped")
	run(t, nil, binary, "-ginkgo.label-filter=tile:5").expect(t, false, "0 passed")
	run(t, nil, binary, "-ginkgo.focus=skips after").expect(t, false, "skipped after a fault")
}

func testReplay(t *testing.T, _ string, whole suiteRun) {
	f := whole.find(t, "fail is 1% off [shape=32 dtype=float32 name=it's").Findings[0]
	whole.expect(t, false, "replay: "+f.Replay)
	again := run(t, nil, "sh", "-c", "cd ../../.. && "+f.Replay)
	again.expect(t, false, f.Message, f.Details[0], "seed 5: 0 passed, 1 failed, 0 not judged, 0 skipped")
	if len(again.Cases) > 0 {
		t.Error("the replay wrote reports")
	}
}

func testUnfinished(t *testing.T, binary string, _ suiteRun) {
	r := run(t, nil, binary, "-ginkgo.focus=1% off", "-ginkgo.fail-fast")
	r.expect(t, false, "0 passed, 1 failed, 1 not judged", "not finished")
}

func testDevices(t *testing.T, binary string, _ suiteRun) {
	r := run(t, []string{"KSPEC_DEVICE=emu,cuda:999"}, binary, "-ginkgo.focus=expects a fault|weak")
	r.expect(t, false, "2 x not judged: cannot open the device cuda:999", "Summarizing 1 Failure", "2 passed, 0 failed, 2 not judged")
	var got []string
	for _, c := range r.Cases {
		got = append(got, fmt.Sprintf("%s: %s: %s", c.Name, c.Device, c.Status))
	}
	const name = "pass expects a fault [shape=32 dtype=float32]"
	if want := []string{name + ": cuda:999: error", name + ": emu: pass"}; len(got) != 4 || !slices.Equal(got[:2], want) {
		t.Errorf("got %q", got)
	}
}

func testSettings(t *testing.T, binary string, whole suiteRun) {
	run(t, []string{"KSPEC_DEVICE=tpu"}, binary).expect(t, false, `KSPEC_DEVICE: "tpu" is not a device`)
	run(t, []string{"KSPEC_OUT=" + filepath.Join(binary, "out")}, binary, "-ginkgo.focus=doubles").expect(t, false, "cannot write the report")
	if r := run(t, []string{"GINKGO_NO_COLOR=", "NO_COLOR=1"}, binary, "-ginkgo.focus=doubles"); strings.Contains(r.output, "\x1b") {
		t.Errorf("NO_COLOR leaves colours in %q", r.output)
	}
	stale := t.TempDir()
	if err := os.CopyFS(stale, os.DirFS(whole.folder)); err != nil {
		t.Fatal(err)
	}
	run(t, []string{"KSPEC_SEED=-1", "KSPEC_OUT=" + stale}, binary).expect(t, false, `KSPEC_SEED is "-1"`)
	if left, _ := os.ReadDir(stale); len(left) > 0 {
		t.Errorf("an earlier run's reports outlived a run that died: %v", left)
	}
	notes := filepath.Join(stale, "benchmarks.txt")
	if err := os.WriteFile(notes, []byte("my notes"), 0o644); err != nil {
		t.Fatal(err)
	}
	run(t, []string{"KSPEC_OUT=" + stale}, binary, "-ginkgo.focus=doubles").expect(t, false, "would replace "+notes)
}

func TestWrongDeclarationsAreRefused(t *testing.T) {
	r := run(t, nil, "go", "test", "-vet=off", "../refused")
	r.expect(t, false, `the spec "twice [shape=2x3]" is also declared at`, "2by3", `the axis "tile" has no values`,
		`already has an axis "tile"`, "a String method", "no points left",
		"open missing.cu", `"TILE=4" is not a flag`, "unknown flag: --device")
	if strings.Contains(r.output, "a spec ran") {
		t.Error(r.output)
	}
}
