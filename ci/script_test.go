//go:build ci

package ci_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
	"github.com/kspec-go/kspec/reporters"
)

// programs is the folder that `kspec-ci build` filled.
var programs string

func TestMain(m *testing.M) {
	playWorker()
	programs = must(os.MkdirTemp("", "kspec-ci"))
	defer os.RemoveAll(programs)
	build := exec.Command("ci/kspec-ci", "build", "--no-gpu")
	build.Dir, build.Env = "..", append(os.Environ(), "KSPEC_CI_BIN="+programs)
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// pipeline is the settings and the output folder of some calls of the script.
type pipeline struct {
	*testing.T
	folder string
	env    []string
}

// newPipeline has a few cases of each step. The overrides are lines of its settings.
func newPipeline(t *testing.T, overrides string) *pipeline {
	p := &pipeline{T: t, folder: t.TempDir()}
	write(t, p.path("settings.sh"), `source ci/settings.sh
SPEC_FLAGS=('-ginkgo.label-filter=kernel: containsAny {add, tanh, fma, fmin} && !search && !recovery')
CHECK=(kernels/cuda/add.cu --shape=1000 --input=randn)
COUNT=(kernels/cuda/add.cu --set=BLOCK=256 --shape=1000,4096)
BENCH=()
BASELINE=$KSPEC_CI_OUT/baseline
`+overrides)
	p.env = []string{"KSPEC_CI_BIN=" + programs, "KSPEC_CI_OUT=" + p.folder, "KSPEC_CI_SETTINGS=" + p.path("settings.sh"),
		"KSPEC_CUDA=" + must(toolkit.Find()).Root, "GITHUB_ACTIONS=", "KSPEC_SEED="}
	return p
}

func (p *pipeline) path(name string) string { return filepath.Join(p.folder, name) }

func (p *pipeline) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...) // The test's context would end before its clean-ups.
	cmd.Dir, cmd.Env = "..", append(os.Environ(), p.env...)
	return cmd
}

// expect runs a command, and wants its exit code and some texts in its output.
func (p *pipeline) expect(code int, command string, texts ...string) string {
	p.Helper()
	cmd := p.command(strings.Fields(command)...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		p.Fatalf("%s: %v, but want the exit code %d:\n%s", command, err, code, output)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			p.Errorf("%s: %q is not in:\n%s", command, text, output)
		}
	}
	return string(output)
}

// results is the merged report, without its times.
func (p *pipeline) results() *result.Report {
	report := must(reporters.ReadFile(p.path("results.json")))
	report.Seconds = 0
	for i := range report.Cases {
		report.Cases[i].Seconds = 0
	}
	report.Merged = 0
	return report
}

func (p *pipeline) expectResults(want *result.Report) {
	p.Helper()
	if diff := cmp.Diff(want, p.results()); diff != "" {
		p.Errorf("the merged results are not those of one run:\n%s", diff)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func exists(path string) func() bool {
	return func() bool {
		_, err := os.Stat(path)
		return err == nil
	}
}

func TestAGPULaneWithNoGPUIsRed(t *testing.T) {
	p := newPipeline(t, "export CUDA_VISIBLE_DEVICES=")
	p.expect(2, "ci/kspec-ci run sm90-cuda13.0 1/1", "no CUDA GPU")
	p.expect(2, "ci/kspec-ci merge 1 sm90-cuda13.0", "no CUDA GPU", "0 passed")
	p.expect(2, "ci/kspec-ci merge 1 sm80-cuda13.0", "sm80-cuda13.0/1-of-1/specs/results.json is missing")
	p.expect(2, "ci/kspec-ci run h100 1/1", "not a lane")
	p.expect(2, "ci/kspec-ci run emu 0/4", "usage")
}

func TestAFaultOutranksAMissingShard(t *testing.T) {
	p := newPipeline(t, "SPECS= COUNT=() CHECK=(kernels/faulty/cuda/write_past_end.cu)")
	p.expect(1, "ci/kspec-ci run emu 1/1")
	p.env = append(p.env, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+p.path("step.md"))
	p.expect(1, "ci/kspec-ci merge 1 emu sm90-cuda13.0", "is missing", "\n::error file=kernels/faulty/cuda/write_past_end.cu,line=")
}

func TestTheBenchmarkGate(t *testing.T) {
	p := newPipeline(t, "SPECS= CHECK=()")
	p.expect(0, "ci/kspec-ci run emu 1/1")
	p.expect(0, "ci/kspec-ci merge 1 emu", "not gated")
	baseline := must(reporters.ReadFile(p.path("bench/emu.json")))
	for code, text := range []string{"same", "slower"} {
		if err := reporters.WriteFile(p.path("baseline/emu.json"), reporters.JSON, baseline); err != nil {
			t.Fatal(err)
		}
		p.expect(code, "ci/kspec-ci merge 1 emu", text)
		if failed := p.results().Count(result.Fail); failed != code {
			t.Errorf("%s: the report has %d failures", text, failed)
		}
		for i := range baseline.Cases[0].Benchmark.Providers[0].Lines {
			baseline.Cases[0].Benchmark.Providers[0].Lines[i].Instructions /= 2
		}
	}
	baseline = must(reporters.ReadFile(p.path("bench/emu.json")))
	gone := baseline.Cases[0]
	gone.Name = "a case that has gone"
	baseline.Cases = append(baseline.Cases, gone)
	p.save("baseline/emu.json", reporters.JSON, baseline)
	p.expect(2, "ci/kspec-ci merge 1 emu", "only the old results have it")
}

func TestTheGateMissesWhatHasGone(t *testing.T) {
	const both = "SPECS= CHECK=(internal/cli/testdata/kernels/right.ptx) COUNT=(internal/cli/testdata/kernels/right.ptx --shape=8,16)"
	whole := newPipeline(t, both)
	whole.expect(0, "ci/kspec-ci run emu 1/1")
	whole.expect(0, "ci/kspec-ci merge 1 emu")
	baseline := must(reporters.ReadFile(whole.path("bench/emu.json")))
	for _, change := range []string{"COUNT[1]=--shape=8", "COUNT[1]=--shape=999", "COUNT=()"} {
		p := newPipeline(t, both+"; "+change)
		p.save("baseline/emu.json", reporters.JSON, baseline)
		_ = p.command("ci/kspec-ci", "run", "emu", "1/1").Run() // Only the merge's verdict counts.
		if p.expect(2, "ci/kspec-ci merge 1 emu"); p.results().Verdict() != result.Error {
			t.Errorf("after %s the report says %s", change, p.results().Verdict())
		}
	}
}

func TestAStoppedTaskReportsWhatItHas(t *testing.T) {
	p := newPipeline(t, "SPECS= CHECK=(kernels/cuda --thorough)")
	cmd := p.command("ci/kspec-ci", "run", "emu", "1/1")
	cmd.Stdout = must(os.Create(p.path("log")))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the check to start", func() bool { return strings.Contains(string(must(os.ReadFile(p.path("log")))), "device emu") })
	if _ = cmd.Process.Signal(syscall.SIGTERM); cmd.Wait() == nil {
		t.Error("the task passed")
	}
	p.expect(2, "ci/kspec-ci merge 1 emu", "not judged: not finished", "bench/results.json is missing")
}
