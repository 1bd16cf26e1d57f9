package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/internal/front"
)

// completeFlags teaches the shell the values of every command's flags.
func completeFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, has := flag.Annotations[front.Choices]; !has {
			return
		}
		// This fails only for a flag whose command has given it a completion of its own.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			choices, directive := front.Complete(flag, typed), cobra.ShellCompDirectiveNoFileComp
			if len(choices) > 0 && strings.HasSuffix(choices[0], "=") {
				directive |= cobra.ShellCompDirectiveNoSpace
			}
			return choices, directive
		})
	})
	for _, child := range cmd.Commands() {
		completeFlags(child)
	}
}

// completeFiles offers the files with the given extensions as a command's arguments.
func completeFiles(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}
