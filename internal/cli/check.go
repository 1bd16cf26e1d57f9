package cli

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/run"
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

// kernelExtensions are those that the shell completes.
var kernelExtensions = []string{"cu", "ptx"}

type checkFlags struct {
	*front.Check
	overrides front.Overrides
}

func checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:               "check PATH...",
		Short:             "Search for an input that breaks a kernel",
		Long:              checkHelp,
		Example:           checkExamples,
		Args:              needs(cobra.MinimumNArgs(1), "a .cu file, a .ptx file or a folder"),
		ValidArgsFunction: completeFiles(kernelExtensions...),
		RunE:              f.execute,
	}
	set := cmd.Flags()
	set.SortFlags = false
	f.overrides = front.NewOverrides(set)
	f.overrides.AddSplit(set)
	f.Check = front.NewCheck(set)
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("include"), cmd.MarkFlagDirname("save"),
		cmd.MarkFlagFilename("against", kernelExtensions...), cmd.MarkFlagFilename("baseline", "json")))
	return cmd
}

func (f *checkFlags) execute(cmd *cobra.Command, paths []string) error {
	started, out := time.Now(), cmd.OutOrStdout()
	settings, err := f.overrides.Settings(os.Getenv)
	if err := errors.Join(err, f.ReadBaseline()); err != nil {
		return err
	}
	f.Options.Seed = settings.Seed
	listing := run.List(paths, f.Options)
	report := &result.Report{
		Name: cmd.CommandPath(), Seed: settings.Seed,
		LeftOut: listing.LeftOut, Digests: front.Digests(append(listing.Files, f.Baseline)),
	}
	if err := listing.Verify(paths); err != nil {
		return errors.Join(err, f.Reports.Write(report))
	}
	listing.Keep(settings.Split.Take)
	settings.Split.Flags = front.Args(f.Options)
	if f.Baseline != "" {
		settings.Split.Flags = append(settings.Split.Flags, "--baseline", f.Baseline)
	}

	console, bar := consoleOf(out), progressBar{out: cmd.ErrOrStderr()}
	bar.show(0, "opening devices")
	devices := run.OpenDevices(cmd.Context(), settings.Devices)
	defer devices.Close()
	bar.clear()
	report.Devices = devices.Describe()
	writeErr := console.Header(out, report)
	checks := run.Checks{Devices: devices, Replay: front.CheckCommand, Progress: bar.show}
	checks.Finished = func(kernel []result.Case) {
		bar.clear()
		writeErr = cmp.Or(writeErr, console.Kernel(out, kernel))
	}
	report.Cases = checks.Run(cmd.Context(), listing.Kernels)
	bar.clear()

	report.Seconds = result.Number(time.Since(started).Seconds())
	settings.Split.Record(report, devices.Columns())
	front.AttachSources(report, ".")
	return errors.Join(cmp.Or(writeErr, console.Summary(out, report)), devices.Err(), conclude(cmd, report, f.Reports))
}
