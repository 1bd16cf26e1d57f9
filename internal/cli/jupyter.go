package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/jupyter"
	"github.com/kspec-go/kspec/internal/jupyter/server"
	"github.com/kspec-go/kspec/internal/jupyter/session"
	"github.com/kspec-go/kspec/internal/jupyter/wire"
	"github.com/kspec-go/kspec/internal/plain"
)

func jupyterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jupyter",
		Short: "Write, check and time kernels in Jupyter",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(jupyterInstallCommand(), jupyterKernelCommand())
	return cmd
}

func jupyterInstallCommand() *cobra.Command {
	var prefix string
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Register kspec as a Jupyter kernel",
		Long: `Install registers a Jupyter kernel named kspec, for the user or under a prefix.
The kernel is this very program, so install it again if you move the program.`,
		Example: `  kspec jupyter install
  kspec jupyter install --prefix "$CONDA_PREFIX"`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			folder, err := jupyter.Install(prefix, []string{self, "jupyter", "kernel"})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "Installed the kernel kspec in", plain.Text(folder))
			return err
		},
	}
	cmd.Flags().StringVar(&prefix, "prefix", "", "install in `folder`/share/jupyter, as for a conda or virtual environment")
	cobra.CheckErr(cmd.MarkFlagDirname("prefix"))
	return cmd
}

func jupyterKernelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "kernel CONNECTION.json",
		Short: "Be the kernel; Jupyter runs this",
		// Some clients add arguments of their own.
		Args:               cobra.MinimumNArgs(1),
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		ValidArgsFunction:  completeFiles("json"),
		RunE:               serveKernel,
	}
}

func serveKernel(cmd *cobra.Command, args []string) error {
	connection, err := wire.ReadConnection(args[0])
	if err != nil {
		return err
	}
	s, err := newSession(nil)
	if err != nil {
		return err
	}
	defer s.Close()
	// Here SIGINT ends only the cell that is running.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	ctx, stop := signal.NotifyContext(context.WithoutCancel(cmd.Context()), syscall.SIGTERM)
	defer stop()
	if os.Getenv("JPY_PARENT_PID") != "" {
		go whenOrphaned(stop)
	}
	return server.Serve(ctx, server.Config{Connection: connection, Session: s, Version: version(), Interrupts: interrupts, Log: cmd.ErrOrStderr()})
}

// whenOrphaned sees to it that a client which is killed leaves no kernel holding a GPU.
func whenOrphaned(then func()) {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
	then()
}

func newSession(overrides front.Overrides) (*session.Session, error) {
	settings, err := overrides.Settings(os.Getenv)
	return session.New(settings), err
}
