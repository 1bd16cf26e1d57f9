package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/view"
)

const benchHelp = `Bench times kernels side by side on a GPU, beside a copy of the same bytes. Each is checked before and after.
A PATH is a .cu or .ptx file with a directive, or a folder of them. With no PATH and no --kernel, it times
the shipped softmax kernels in float16, at 4096 rows of 32 to 16384 columns.

With no GPU there are no times. --counts gives the emulator's exact counts for each source line instead.

It exits 0 if every kernel was right, 1 if one is at fault, and 2 if kspec could not measure.`

const benchExamples = `  kspec bench softmax.cu --kernel fast --png softmax.png
  kspec bench softmax.cu --dtype float16 --shape 4096x1024,4096x4096 --json new.json
  kspec bench softmax.cu --counts`

func benchCommand() *cobra.Command {
	var r benchRun
	cmd := &cobra.Command{
		Use:               "bench [PATH...]",
		Short:             "Time kernels on a GPU, or count their traffic without one",
		Long:              benchHelp,
		Example:           benchExamples,
		ValidArgsFunction: completeFiles(kernelExtensions...),
		RunE:              r.execute,
	}
	r.bind(cmd.Flags(), false)
	return cmd
}

// benchRun is what bench and tune share.
type benchRun struct {
	*front.Bench
	overrides front.Overrides
}

func (r *benchRun) bind(set *pflag.FlagSet, tune bool) {
	set.SortFlags = false
	r.overrides = front.NewOverrides(set)
	r.overrides.AddSplit(set)
	r.Bench = front.NewBench(set, tune)
}

func (r *benchRun) execute(cmd *cobra.Command, paths []string) error {
	started := time.Now()
	settings, err := r.overrides.Settings(os.Getenv)
	if err != nil {
		return err
	}
	r.Options.Seed = settings.Seed
	listing := run.List(paths, r.Options)
	if len(paths) > 0 {
		if err := cmp.Or(listing.Err(), listing.Verify(paths)); err != nil {
			return err
		}
	}
	cases, err := r.Cases(listing.Cases(), front.CheckCommand)
	if err != nil {
		return err
	}
	cases = slices.DeleteFunc(cases, func(c *bench.Case) bool { return !settings.Split.Take(c.Name()) })
	settings.Split.Flags = r.Args()
	report := &result.Report{
		Name: cmd.CommandPath(), Seed: settings.Seed, LeftOut: listing.LeftOut, Digests: front.Digests(listing.Files),
	}
	opened, err := r.open(cmd, settings.Devices)
	if err != nil {
		return errors.Join(err, r.Reports.Write(report))
	}
	defer opened.Close()

	bar := progressBar{out: cmd.ErrOrStderr()}
	report.Devices, report.Cases = opened.Describe(), r.Loop(opened, bar.show).Run(cmd.Context(), cases)
	bar.clear()
	report.Seconds = result.Number(time.Since(started).Seconds())
	settings.Split.Record(report, opened.Columns())
	front.AttachSources(report, ".")
	return errors.Join(r.show(cmd.OutOrStdout(), report), opened.Err(), conclude(cmd, report, r.Reports))
}

// open leaves out the emulator unless it is to count, so that one KSPEC_DEVICE serves check and bench.
func (r *benchRun) open(cmd *cobra.Command, names []string) (*run.Devices, error) {
	if r.Counts {
		var err error
		if !slices.Contains(names, devices.Emulator) && !slices.Contains(names, devices.Auto) {
			err = front.Refuse(cmd.Flags(), "with --counts, which only the emulator gives", "device")
		}
		return run.OpenDevices(cmd.Context(), []string{devices.Emulator}), err
	}
	// Opening the rest of a pool would disturb the benchmarks that run there.
	if at := slices.Index(names, devices.All); at >= 0 {
		names[at] = "cuda:0"
	}
	gpus := run.OpenDevices(cmd.Context(), names).GPUs()
	if gpus == nil {
		return nil, fmt.Errorf("%s %w; see them with `kspec bench --counts`", cmd.Name(), bench.ErrNeedsGPU)
	}
	return gpus, nil
}

func (r *benchRun) show(out io.Writer, report *result.Report) error {
	if len(report.Devices) == 0 {
		return nil
	}
	tables := view.BenchmarkTables(report)
	if r.Tune {
		tables = append(tables, view.BestTables(report)...)
	}
	return view.BenchmarkConsole(out, report, tables)
}
