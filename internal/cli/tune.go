package cli

import (
	"github.com/spf13/cobra"
)

const tuneHelp = `Tune times every setting of a kernel's constants on a GPU, and prints the best for each shape.
The settings are those that the directive sweeps, as in TILE=4,16, or that --set gives.

A setting that is wrong, or does not compile or launch, is dropped. Each is first searched on the emulator at
that shape, which finds the races and faults that a GPU hides.

It exits 0 if each shape has a right setting, 1 if all at some shape are wrong, and 2 if kspec could not measure.`

const tuneExamples = `  kspec tune softmax.cu --set TILE=1,2,4,8,16 --dtype float16 --shape 4096x128,4096x4096`

func tuneCommand() *cobra.Command {
	var r benchRun
	cmd := &cobra.Command{
		Use:               "tune PATH",
		Short:             "Find the best values of a kernel's constants",
		Long:              tuneHelp,
		Example:           tuneExamples,
		Args:              needs(cobra.ExactArgs(1), "one .cu file"),
		ValidArgsFunction: completeFiles(kernelExtensions...),
		RunE:              r.execute,
	}
	r.bind(cmd.Flags(), true)
	return cmd
}
