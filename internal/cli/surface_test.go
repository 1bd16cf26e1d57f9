package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/internal/testenv"
)

func surface(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		line := fmt.Sprintf("%s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type())
		if f.Shorthand != "" {
			line += " -" + f.Shorthand
		}
		lines = append(lines, strings.TrimSpace(line))
	})
	for _, sub := range cmd.Commands() {
		lines = append(lines, surface(sub)...)
	}
	return lines
}

func TestCommandsAndFlagsAreAsRecorded(t *testing.T) {
	testenv.Promise(t, "../../api/cli.txt", surface(newRoot()))
}
