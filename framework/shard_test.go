package framework_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/run/shard"
	"github.com/kspec-go/kspec/reporters"
)

func verdicts(report *result.Report) (lines []string) {
	for _, c := range report.Cases {
		lines = append(lines, fmt.Sprint(c.Name, " on ", c.Device, ": ", c.Status))
	}
	return lines
}

func testShards(t *testing.T, binary string, whole suiteRun) {
	var parts []shard.Part
	for i := 1; i <= 3; i++ {
		r := run(t, []string{"KSPEC_SEED=5", fmt.Sprintf("KSPEC_SHARD=%d/3", i)}, binary)
		if len(r.Cases) == 0 || !strings.Contains(r.output, fmt.Sprintf("Will run %d of", len(r.Cases)-pending(r.Cases))) {
			t.Errorf("shard %d has %d cases:\n%s", i, len(r.Cases), r.output)
		}
		for _, file := range []string{"verdicts/scale.ptx", "verdicts/verdicts_test.go", "../../examples/softmax.cu"} {
			if file = path.Join("framework/testdata", file); r.Digests[file] == "" {
				t.Errorf("shard %d could not tell that %s has changed", i, file)
			}
		}
		parts = append(parts, shard.Part{Path: r.Shard, Report: &r.Report})
	}
	merged, err := shard.Merge(parts, nil)
	if got, want := verdicts(merged), verdicts(&whole.Report); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and\n%q\nwant\n%q", err, got, want)
	}

	// One spec leaves one of two shards with nothing to do, which is no failure. No spec at all is one.
	for _, part := range []string{"KSPEC_SHARD=1/2", "KSPEC_SHARD=2/2"} {
		run(t, []string{part}, binary, "-ginkgo.focus=expects a fault").expect(t, true)
		run(t, []string{part}, binary, "-ginkgo.focus=no such spec").expect(t, false)
	}
	run(t, []string{"KSPEC_SHARD=0/2"}, binary).expect(t, false, `KSPEC_SHARD is "0/2"; shards count from 1`)
}

func pending(cases []result.Case) int {
	return len(slices.DeleteFunc(slices.Clone(cases), func(c result.Case) bool { return c.Reason != "pending" }))
}

func TestScheduling(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "scheduled.test")
	run(t, nil, "go", "test", "-c", "-vet=off", "-o", binary, "../scheduled").expect(t, true)

	t.Run("capabilities", func(t *testing.T) {
		run(t, nil, binary, "-ginkgo.focus=needs").expect(t, true, "2 passed, 0 failed, 0 not judged, 2 skipped",
			"skipped: needs a GPU with sm_100 or later: emu is sm_90", "skipped: needs a GPU with 16GiB of memory: this is the emulator")
	})
	t.Run("ordered specs share a shard", func(t *testing.T) {
		for _, part := range []string{"KSPEC_SHARD=1/2", "KSPEC_SHARD=2/2"} {
			r := run(t, []string{part}, binary, "-ginkgo.focus=steps")
			if r.expect(t, true); len(r.Cases) != 0 && len(r.Cases) != 8 {
				t.Errorf("%s has %d of the 8 steps", part, len(r.Cases))
			}
		}
	})
	t.Run("a pool with no GPU", func(t *testing.T) {
		r := run(t, []string{"KSPEC_DEVICE=cuda:all", "CUDA_VISIBLE_DEVICES="}, binary, "-ginkgo.focus=needs")
		r.expect(t, false, "4 x not judged: cannot open the device cuda:all: no CUDA GPU")
	})
	t.Run("nodes outside containers survive the plan", func(t *testing.T) {
		run(t, nil, binary, "-ginkgo.focus=at the top").expect(t, true, "1 passed", "reported passed", "scheduled_test.go\n")
	})
	t.Run("SIGTERM", func(t *testing.T) { testTerminated(t, binary) })
}

func testTerminated(t *testing.T, binary string) {
	folder := t.TempDir()
	cmd := exec.CommandContext(t.Context(), binary, "-ginkgo.focus=long run")
	cmd.Env = append(os.Environ(), "KSPEC_OUT="+folder, "KSPEC_DEVICE=emu", "KSPEC_SHARD=", "GITHUB_ACTIONS=")
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start the suite", err)
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.HasSuffix(lines.Text(), "waiting") {
			_ = cmd.Process.Signal(syscall.SIGTERM)
		}
	}
	if cmd.Wait() == nil {
		t.Error("the run passed")
	}
	report, err := reporters.ReadFile(filepath.Join(folder, "results.json"))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"long run [step=1] on emu: pass", "long run [step=2] on emu: error", "long run [step=3] on emu: error"}
	if !slices.Equal(verdicts(report), want) || !strings.HasPrefix(report.Cases[1].Reason, "not finished") || !strings.HasPrefix(report.Cases[2].Reason, "not finished") {
		t.Errorf("got %+v", report.Cases)
	}
}
