package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/internal/scaffold"
)

const initHelp = `Init lists the kernels in a file, and prints for each a directive to start from. It marks what it guessed.
PATH is a .cu, .ptx or .cubin file, or a folder of Triton's cache. Nothing is compiled, and no file is changed.`

const initExamples = `  kspec init softmax.cu
  kspec init ~/.triton/cache
  kspec init softmax.cu --go > softmax_test.go`

func initCommand() *cobra.Command {
	var asGo bool
	cmd := &cobra.Command{
		Use:               "init PATH",
		Short:             "Draft the directive of each kernel in a file",
		Long:              initHelp,
		Example:           initExamples,
		Args:              needs(cobra.ExactArgs(1), "one .cu, .ptx or .cubin file, or a folder of Triton's cache"),
		ValidArgsFunction: completeFiles(append([]string{"cuh", "cubin"}, kernelExtensions...)...),
		RunE: func(cmd *cobra.Command, args []string) error {
			drafts, err := scaffold.Read(args[0])
			if err != nil {
				return err
			}
			text := scaffold.Text(drafts)
			if asGo {
				if text, err = scaffold.Suite(drafts); err != nil {
					return err
				}
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
	cmd.Flags().BoolVar(&asGo, "go", false, "print a Ginkgo suite that checks the kernels")
	return cmd
}
