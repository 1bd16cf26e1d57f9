package cli_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kspec-go/kspec/internal/cli"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/disk"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/reporters"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts and in the manual")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kspec": func() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }})
}

// needs skip a test, with a reason that CI accepts, where the machine lacks something.
var needs = map[string]func(testing.TB){
	"nvrtc": func(t testing.TB) { testenv.Compiler(t) },
	"nvcc":  func(t testing.TB) { testenv.Nvcc(t) },
	"gpu":   func(t testing.TB) { testenv.GPU(t) },
}

// TestScripts runs testdata/*.txtar on the emulator. Each starts with a copy of testdata/kernels.
// A script that starts with `[!nvrtc] skip`, `[!nvcc] skip` or `[!gpu] skip` is skipped with the reason where that is lacking.
func TestScripts(t *testing.T) {
	scripts, _ := filepath.Glob("testdata/*.txtar")
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(script)
			if err != nil {
				t.Fatal(err)
			}
			for name, need := range needs {
				if strings.Contains(string(text), "\n[!"+name+"] skip") {
					need(t)
				}
			}
			testscript.Run(t, testscript.Params{
				Files: []string{script}, Setup: setUp, Condition: condition, UpdateScripts: *update, RequireExplicitExec: true,
				Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "cases": listCases, "replay": replay},
			})
		})
	}
}

func condition(name string) (bool, error) {
	switch name {
	case "nvrtc":
		_, err := toolkit.Find()
		return err == nil, nil
	case "nvcc":
		kit, err := toolkit.Find()
		return err == nil && kit.CheckPrograms() == nil, nil
	case "gpu":
		_, err := cuda.Count()
		return err == nil, nil
	}
	return false, fmt.Errorf("unknown condition %q", name)
}

// environment gives kspec the machine's toolkit, worker and cache, and no other settings.
func environment() []string {
	folder, _ := disk.CachePath()
	variables := []string{"KSPEC_DEVICE=emu", "KSPEC_SEED=", "KSPEC_CACHE=" + folder, "KSPEC_WORKER=" + cuda.FindWorker(),
		"LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	if kit, err := toolkit.Find(); err == nil {
		variables = append(variables, "KSPEC_CUDA="+kit.Root)
	}
	return variables
}

func setUp(env *testscript.Env) error {
	env.Vars = append(env.Vars, environment()...)
	return os.CopyFS(env.WorkDir, os.DirFS("testdata/kernels"))
}

// exits is `exits CODE PROGRAM ARGS...`, which wants exactly that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// listCases is `cases FILE`, which prints a line for each case of a JSON report: status, device, name, kinds, reason.
func listCases(ts *testscript.TestScript, _ bool, args []string) {
	report, err := reporters.ReadFile(ts.MkAbs(args[0]))
	ts.Check(err)
	for _, c := range report.Cases {
		fmt.Fprint(ts.Stdout(), c.Status, " ", c.Device, " ", c.Name)
		for _, f := range c.Findings {
			fmt.Fprint(ts.Stdout(), " ", f.Kind)
		}
		fmt.Fprintln(ts.Stdout(), strings.TrimRight(" "+c.Reason, " "))
	}
}

var firstFinding = regexp.MustCompile(`(?m)^  \S.*\n(?:    .*\n)*?    replay: (.*)\n`)

// replay gives a shell the first replay command that was printed, and wants the same finding from it, word for word.
func replay(ts *testscript.TestScript, _ bool, _ []string) {
	first := firstFinding.FindStringSubmatch(ts.ReadFile("stdout"))
	if first == nil {
		ts.Fatalf("no replay command was printed")
	}
	exits(ts, false, []string{"1", "bash", "-c", first[1]})
	for line := range strings.Lines(first[0]) {
		if !strings.Contains(line, "found only in") && !strings.Contains(ts.ReadFile("stdout"), line) {
			ts.Fatalf("the replay lacks %q", line)
		}
	}
}
