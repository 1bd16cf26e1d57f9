package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/view/render"
)

const tuneHelp = `Tune times every setting of a kernel's constants on a GPU, and prints the best for each shape.
The settings are those that the directive sweeps, as in TILE=4,16, or that --set gives.

A setting that is wrong, or does not compile or launch, is dropped. Each is first searched on the emulator at
that shape, which finds the races and faults that a GPU hides.

It exits 0 if each shape has a right setting, 1 if all at some shape are wrong, and 2 if kspec could not measure.`

const tuneExamples = `  kspec tune softmax.cu --set TILE=1,2,4,8,16 --dtype float16 --shape 4096x128,4096x4096`

func tuneCommand() *cobra.Command {
	r := benchRun{measure: (*bench.Case).Tune, tables: func(report *result.Report) []render.Table {
		return append(render.BenchmarkTables(report), render.BestTables(report)...)
	}}
	var quick bool
	cmd := &cobra.Command{
		Use:     "tune PATH",
		Short:   "Find the best values of a kernel's constants",
		Long:    tuneHelp,
		Example: tuneExamples,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError(cmd, errors.New("tune needs one .cu file"))
			}
			return nil
		},
		ValidArgsFunction: completeFiles(kernelExtensions...),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if !quick {
				r.matrix.Screen = emu.New(emu.Config{})
			}
			return r.execute(cmd, paths)
		},
	}
	cmd.Flags().BoolVar(&quick, "quick", false, "leave out the search on the emulator")
	r.addFlags(cmd.Flags())
	return cmd
}
