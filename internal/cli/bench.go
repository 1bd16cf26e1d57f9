package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/front/flags"
	"github.com/kspec-go/kspec/internal/view/render"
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
		RunE: func(cmd *cobra.Command, paths []string) error {
			r.matrix.Small, r.tables = r.counts, render.BenchmarkTables
			r.measure = func(c *bench.Case, ctx context.Context, dev device.Device, policy bench.Policy) result.Case {
				if r.counts {
					return c.Count(ctx, dev)
				}
				return c.Time(ctx, dev, policy)
			}
			return r.execute(cmd, paths)
		},
	}
	set := cmd.Flags()
	set.BoolVar(&r.counts, "counts", false, "count traffic and instructions on the emulator, whatever the device")
	flags.Shipped(set, &r.matrix.Shipped)
	r.addFlags(set)
	return cmd
}
