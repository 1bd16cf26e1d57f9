package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/front/flags"
	"github.com/kspec-go/kspec/internal/front/publish"
	"github.com/kspec-go/kspec/internal/view/render"
	"github.com/kspec-go/kspec/reporters"
)

const checkHelp = `Check searches for an input that breaks a kernel, shrinks it and explains it.
A PATH is a .cu or .ptx file, or a folder to search for them.

One comment line in the file says what the kernel computes and how to launch it:

  // kspec: op=softmax args=x,y,rows,cols grid=rows block=BLOCK BLOCK=32,256

It exits 0 if every case passed, 1 if a kernel is at fault, and 2 if kspec
could not judge.`

const checkExamples = `  kspec check softmax.cu
  kspec check kernels/ --junit out/junit.xml
  kspec check softmax.cu --dtype float16 --shape 1x129 --input large
  kspec check add.cu --dtype float32 --set op=add --set args=a,b,y,n \
      --set 'grid=cdiv(n,256)' --set block=256
  kspec check new.cu --against old.cu
  kspec check kernels/ --baseline known.json`

type checkFlags struct {
	run      flags.Run
	split    flags.Split
	options  check.Options
	reports  flags.Reports
	baseline flags.Baseline
}

func checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:     "check PATH...",
		Short:   "Search for an input that breaks a kernel",
		Long:    checkHelp,
		Example: checkExamples,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(cmd, errors.New("check needs a .cu file, a .ptx file or a folder"))
			}
			return nil
		},
		ValidArgsFunction: completeFiles(kernelExtensions...),
		RunE:              f.execute,
	}
	set := cmd.Flags()
	set.SortFlags = false
	f.run.Add(set)
	f.split.Add(set)
	flags.Kernel(set, &f.options)
	flags.Search(set, &f.options)
	f.baseline.Add(set)
	f.reports.Add(set)
	f.reports.AddFormat(set, "coverage", "write the lines that ran to this `file` as lcov", reporters.LCOV)
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("include"), cmd.MarkFlagDirname("save"),
		cmd.MarkFlagFilename("against", kernelExtensions...), cmd.MarkFlagFilename("baseline", "json")))
	return cmd
}

func (f *checkFlags) execute(cmd *cobra.Command, args []string) error {
	started := time.Now()
	deviceList, deviceErr := f.run.Device()
	seed, seedErr := f.run.Seed()
	known, baselineErr := f.baseline.Read()
	split, splitErr := f.split.New()
	if err := errors.Join(deviceErr, seedErr, splitErr, baselineErr); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	run := &checkRun{
		report: &result.Report{Name: "kspec check", Seed: seed},
		known:  known,
		out:    out,
		view:   render.CheckConsole{Colour: wantsColour(out), Width: terminalWidth(out)},
		bar:    progressBar{out: cmd.ErrOrStderr()},
	}
	f.options.Seed, f.options.Progress = seed, run.progress
	var err error
	if kernels := keepShard(listKernels(args, f.options), split); len(kernels) == 0 && !split.Idle() {
		err = f.noCase(args)
	} else {
		err = run.all(cmd.Context(), kernels, deviceList)
		run.report.Seconds = result.Number(time.Since(started).Seconds())
		err = errors.Join(err, run.view.Summary(out, run.report))
	}
	split.Record(run.report, run.deviceIDs)
	publish.AttachSources(run.report, ".")
	return errors.Join(verdict(run.report), err, f.reports.Write(run.report), publish.GitHub(out, run.report, "."))
}

func (f *checkFlags) noCase(args []string) error {
	if len(f.options.DTypes) > 0 {
		return fmt.Errorf("no case ran: no `// kspec:` directive in %s has a dtype of --dtype", strings.Join(args, ", "))
	}
	return fmt.Errorf("no case ran: no .cu or .ptx file in %s has a `// kspec:` directive", strings.Join(args, ", "))
}

// interruption is why a run ended early, or nil.
func interruption(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return fmt.Errorf("not finished: %w", context.Cause(ctx))
}
