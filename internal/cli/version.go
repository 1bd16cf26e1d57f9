package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print kspec's version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "kspec", version())
			return err
		},
	}
}

// version is what the go command stamped: a tag, or a pseudo-version that names the commit.
func version() string {
	var stamped string
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", cmp.Or(stamped, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
