// Package gospec builds a Ginkgo spec from the text of a cell, and runs it.
//
// That takes the real Go toolchain and a child process: Ginkgo runs once in a process, and may exit it.
package gospec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/reporters"
)

const module = "github.com/kspec-go/kspec"

// Spec is Go code, and the kernels that it may launch.
type Spec struct {
	// Name stands for a file's name in messages.
	Name, Code string
	Kernels    map[string]Kernel
	// Env is added to the suite's environment, and Args are its flags.
	Env, Args []string
	// Stage is told what is being done.
	Stage func(done float64, stage string)
}

// Kernel is CUDA source. Named is true if it has other kernels too.
type Kernel struct {
	File, Text string
	Named      bool
}

// Run builds the spec in a folder that later runs should use again, and runs it in the working directory.
// It returns the suite's report, and what it printed.
func (s *Spec) Run(ctx context.Context, folder string) (*result.Report, string, error) {
	program, reportFile := filepath.Join(folder, "spec.exe"), filepath.Join(folder, "results.json")
	s.Stage(0.1, "building the spec")
	if err := s.build(ctx, folder, program); err != nil {
		return nil, "", err
	}
	if err := os.RemoveAll(reportFile); err != nil {
		return nil, "", err
	}
	s.Stage(0.6, "running the spec")
	suite := exec.CommandContext(ctx, program, append([]string{"-ginkgo.no-color"}, s.Args...)...)
	suite.Env = append(append(suite.Environ(), "KSPEC_OUT="+folder, "KSPEC_SHARD="), s.Env...)
	// On an interrupt Ginkgo still reports the specs that have run.
	suite.Cancel, suite.WaitDelay = func() error { return suite.Process.Signal(os.Interrupt) }, 5*time.Second
	printed, runErr := output(suite, folder)
	report, err := reporters.ReadFile(reportFile)
	if err != nil || len(report.Cases) == 0 || runErr != nil && report.Verdict() == result.Pass {
		return nil, "", fmt.Errorf("the spec gave no verdict (%w):\n%s", cmp.Or(runErr, err, errors.New("it has no case")), printed)
	}
	for i := range report.Cases {
		c := &report.Cases[i]
		// The commands that replay a spec would work only in the temporary folder.
		c.File, c.Reason, c.Replay = s.Name, tidy(c.Reason, folder), ""
		for k := range c.Findings {
			c.Findings[k].Replay = ""
		}
	}
	return report, printed, nil
}

func (s *Spec) build(ctx context.Context, folder, program string) error {
	if _, err := exec.LookPath("go"); err != nil {
		return fmt.Errorf("%%%%spec needs Go: %w", err)
	}
	if err := s.checkBrackets(); err != nil {
		return fmt.Errorf("the spec does not compile:\n%w", err)
	}
	err := errors.Join(writeModule(folder),
		os.WriteFile(filepath.Join(folder, "suite_test.go"), []byte(s.suiteFile()), 0o666),
		os.WriteFile(filepath.Join(folder, "spec_test.go"), []byte(s.specFile()), 0o666))
	if err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "test", "-c", "-mod=mod", "-vet=off", "-ldflags=-w", "-o", program)
	build.Dir = folder
	build.Env = append(build.Environ(), "GOWORK=off", "CGO_ENABLED=0")
	// After an interrupt, the compilers may hold the output open.
	build.WaitDelay = 200 * time.Millisecond
	if log, err := output(build, folder); err != nil {
		return fmt.Errorf("the spec does not compile (%w):\n%s", err, strings.TrimPrefix(log, "# notebook [notebook.test]\n"))
	}
	return nil
}

func output(command *exec.Cmd, folder string) (string, error) {
	text, err := command.CombinedOutput()
	return tidy(string(text), folder), err
}

var replayLine = regexp.MustCompile(`\n *replay: .*`)

// tidy drops the temporary folder, and the commands that would work only there.
func tidy(text, folder string) string {
	return strings.TrimSpace(strings.ReplaceAll(replayLine.ReplaceAllString(text, ""), folder+string(filepath.Separator), ""))
}

// writeModule requires the very kspec that is running: its source, where that is still in place, or else its version.
func writeModule(folder string) error {
	path := filepath.Join(folder, "go.mod")
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	_, file, _, _ := runtime.Caller(0)
	root := filepath.Join(file, "..", "..", "..", "..")
	if sums, err := os.ReadFile(filepath.Join(root, "go.sum")); err == nil && filepath.IsAbs(root) {
		text := fmt.Appendf(nil, "module notebook\ngo 1.26\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root)
		return errors.Join(os.WriteFile(filepath.Join(folder, "go.sum"), sums, 0o666), os.WriteFile(path, text, 0o666))
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || !strings.HasPrefix(info.Main.Version, "v") || strings.HasSuffix(info.Main.Version, "+dirty") {
		return errors.New("%%spec needs kspec's source, but this kspec is of no released version, and the checkout that built it is not here")
	}
	return os.WriteFile(path, fmt.Appendf(nil, "module notebook\ngo 1.26\nrequire %s %s\n", module, info.Main.Version), 0o666)
}
