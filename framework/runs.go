package framework

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view"
)

// ItRuns declares a spec that runs a whole program on the emulator. Its arguments are those of `kspec run`, as in
//
//	ItRuns("-DN=256", "gemm.cu")
//	ItRuns("--", "make", "test")
func ItRuns(args ...string) {
	body := func(c *Case) {
		if err := c.Run(args...); err != nil {
			fail(err.Error())
		}
	}
	Matrix().It("runs: "+plain.Command(args...), body, types.NewCodeLocation(1))
}

// Run is `kspec run`, with TILE and the other constants of the case as macros. It skips the case on a GPU.
// The error is a fault as that of Launch is, or says why the program was not judged. If the program fails its own
// test, so does the case.
func (c *Case) Run(args ...string) error {
	if !c.Emulated() {
		ginkgo.Skip("a whole program runs only on the emulator", 1)
	}
	report, err := c.runProgram(args)
	if err != nil {
		return unjudged(err)
	}
	_ = view.CheckConsole{}.Program(ginkgo.GinkgoWriter, report) // Ginkgo's writer cannot fail.
	var findings []result.Finding
	var failure, refusal error
	search := &result.Search{Lines: view.MergeLines(report.Cases), NotTried: report.LeftOut}
	for _, one := range report.Cases {
		findings = append(findings, one.Findings...)
		refusal = cmp.Or(refusal, one.Cause)
		if one.Status == result.Fail && judge.FirstFault(one.Findings) == nil {
			failure = cmp.Or(failure, fmt.Errorf("%s: %s", one.Name, one.Reason))
		}
		if one.Search != nil {
			search.Trials += one.Search.Trials
		}
	}
	switch {
	case judge.FirstFault(findings) != nil:
		err = &gpu.Fault{Findings: findings}
	case failure == nil:
		err = refusal
	}
	update(func(l *ledger) {
		l.ran, l.entry.Search = true, search
		l.warn(findings)
		l.note(err)
	})
	if err == nil && failure != nil {
		fail(failure.Error(), 1)
	}
	return err
}

func (c *Case) runProgram(args []string) (*result.Report, error) {
	set := pflag.NewFlagSet("Run", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	program := front.NewProgram(set)
	if err := cmp.Or(front.Prepare(set, args), set.Parse(args)); err != nil {
		return nil, err
	}
	if set.NArg() == 0 {
		return nil, errors.New("a .cu file or a command is needed")
	}
	constants := c.constants()
	for _, name := range slices.Sorted(maps.Keys(constants)) {
		program.Options.Defines = append(program.Options.Defines, fmt.Sprintf("%s=%d", name, constants[name]))
	}
	return program.Run(c.ctx, set.Args(), front.Console{Stdout: ginkgo.GinkgoWriter, Stderr: ginkgo.GinkgoWriter})
}
