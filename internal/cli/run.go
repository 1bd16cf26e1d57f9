package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/plain"
)

const runHelp = `Run runs your own CUDA program or test suite with no GPU. Every launch that it
or its children make runs on the emulator, with all checks on. A .cu file is
built with nvcc first.

Give kspec's flags before the file or the command. The command's output passes
through, and kspec writes to standard error.

It exits 0 if the command succeeded, a launch ran and there was no fault; 1 if
there was a fault or the command failed; and 2 if kspec could not judge.`

const runExamples = `  kspec run -DN=256 gemm.cu
  kspec run --junit out/junit.xml -- make test
  kspec run -- pytest tests/`

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run [flags] (FILE.cu | -- COMMAND) [ARGS...]",
		Short:   "Check every launch of a program or a test suite, with no GPU",
		Long:    runHelp,
		Example: runExamples,
		Args:    needs(cobra.MinimumNArgs(1), "a .cu file, or -- and a command"),
	}
	set := cmd.Flags()
	set.SortFlags = false
	program, reports := front.NewProgram(set), front.NewReports(set, front.Results, front.Coverage)
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("include"), cmd.MarkFlagFilename("baseline", "json")))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stderr := cmd.ErrOrStderr()
		if flag := misplacedFlag(set, args); flag != "" {
			fmt.Fprintf(stderr, "kspec: %s goes to your program; if it is meant for kspec, put it before %s\n", plain.Line(flag), plain.Line(args[0]))
		}
		report, err := program.Run(cmd.Context(), args, front.Console{
			Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: stderr, Progress: progressLines(stderr),
		})
		if err != nil {
			return err
		}
		report.Name = cmd.CommandPath()
		front.AttachSources(report, ".")
		cmd.SetOut(stderr)
		return errors.Join(consoleOf(stderr).Program(stderr, report), conclude(cmd, report, reports))
	}
	return cmd
}

// misplacedFlag returns the first argument of a .cu file that is also a flag of kspec's, or "".
func misplacedFlag(set *pflag.FlagSet, args []string) string {
	if !strings.EqualFold(filepath.Ext(args[0]), ".cu") {
		return ""
	}
	for _, arg := range args[1:] {
		long, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(arg, "-D") || strings.HasPrefix(arg, "-I") || strings.HasPrefix(long, "--") && set.Lookup(long[2:]) != nil {
			return arg
		}
	}
	return ""
}

// progressLines writes whole lines, ever more seldom, since the command writes to the same console.
func progressLines(w io.Writer) func(machine.Progress) {
	const first, longest = 10 * time.Second, time.Minute
	started, next := time.Now(), first
	return func(p machine.Progress) {
		elapsed := time.Since(started)
		if elapsed < next || p.Running == "" {
			return
		}
		next = elapsed + min(elapsed, longest)
		fmt.Fprintf(w, "kspec: after %v, %s checked and %s found; running %s\n", elapsed.Round(time.Second),
			plain.Count(p.Launches, "launch"), plain.Count(p.Faults, "fault"), plain.Line(p.Running))
	}
}
