// Package cli is the kspec command line, with one file for each command.
//
// A command writes its results to cmd.OutOrStdout and returns an error, from which exit.go makes the exit code.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/internal/front"
)

// Main runs one command line, and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) (code int) {
	ctx, stop := signal.NotifyContext(context.Background(), endingSignals()...)
	defer stop()
	// The first signal asks for a report of what has finished. A later one kills, but not one that comes
	// straight after: timeout(1) signals the process and then its group.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })

	root := newRoot()
	root.SetArgs(args)
	root.SetOut(front.OutliveReader(stdout))
	root.SetErr(stderr)
	if cmd, rest, err := root.Find(args); err == nil {
		if err := front.Prepare(cmd.Flags(), rest); err != nil {
			return exitCode(usageError(cmd, err), stderr)
		}
	}
	return exitCode(root.ExecuteContext(ctx), stderr)
}

// endingSignals has that of a closed terminal too, but not under nohup.
func endingSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "kspec",
		Short: "Test CUDA kernels, on a GPU or without one",
		Long: `kspec tests CUDA kernels, on a GPU or on its own PTX emulator.

Exit codes:
  0  passed
  1  a kernel is at fault
  2  kspec could not judge: usage, a compile error, no device, a time-out`,
		Example: `  kspec setup               get NVRTC, which compiles .cu files
  kspec init softmax.cu     draft the comment line that describes a kernel
  kspec check softmax.cu    search for an input that breaks a kernel
  kspec run main.cu         check every launch of a whole program
  kspec doctor              see what this machine has and lacks`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("kspec {{.Version}}\n")
	wrapFlagHelp(root)
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(
		benchCommand(),
		checkCommand(),
		compareCommand(),
		doctorCommand(),
		jupyterCommand(),
		notebookCommand(),
		initCommand(),
		reportCommand(),
		runCommand(),
		setupCommand(),
		tuneCommand(),
		versionCommand(),
	)
	completeFlags(root)
	return root
}

// wrapFlagHelp keeps the descriptions of flags in their column.
func wrapFlagHelp(root *cobra.Command) {
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 80 "))
}

// needs says what a command takes, where cobra would only give a count.
func needs(count cobra.PositionalArgs, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if count(cmd, args) != nil {
			return usageError(cmd, fmt.Errorf("%s needs %s", cmd.Name(), what))
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
}
