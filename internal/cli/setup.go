package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/internal/compile/toolkit"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/plain"
)

func setupCommand() *cobra.Command {
	var cudaVersion string
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Get NVRTC, nvcc and the CUDA headers, which compile .cu files",
		Long: `Setup installs NVRTC, nvcc and the CUDA headers from conda-forge into kspec's
cache, with micromamba, mamba or conda. It needs no GPU and no root. Without
--cuda it installs nothing where there is a toolkit already.`,
		Example: `  kspec setup
  kspec setup --cuda 12.2    for a driver that is too old for CUDA ` + toolkit.DefaultVersion,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return setup(cmd, cudaVersion) },
	}
	cmd.Flags().StringVar(&cudaVersion, "cuda", "", "install this `version` of CUDA (default "+toolkit.DefaultVersion+")")
	front.Offer(cmd.Flags(), "cuda", "12.2", toolkit.DefaultVersion)
	return cmd
}

func setup(cmd *cobra.Command, cudaVersion string) error {
	say := func(format string, args ...any) {
		fmt.Fprintln(cmd.OutOrStdout(), plain.Text(fmt.Sprintf(format, args...)))
	}
	root, changed, err := installToolkit(cmd, cudaVersion)
	if errors.Is(err, toolkit.ErrNoInstaller) {
		return fmt.Errorf("%w; install one of them, or install CUDA yourself and name its folder with KSPEC_CUDA", err)
	}
	if err != nil {
		return err
	}
	if !changed {
		say("There is a CUDA toolkit at %s, so nothing was installed.", root)
		return nil
	}
	say("The CUDA toolkit is at %s.", root)
	if kit, err := toolkit.Find(); err != nil || kit.Root != root {
		say("kspec looks elsewhere first. To use this one, set KSPEC_CUDA=%s", root)
	}
	return nil
}

func installToolkit(cmd *cobra.Command, cudaVersion string) (root string, changed bool, err error) {
	if cudaVersion == "" {
		return toolkit.Provide(cmd.Context(), cmd.ErrOrStderr())
	}
	root, err = toolkit.Setup(cmd.Context(), cudaVersion, cmd.ErrOrStderr())
	return root, true, err
}
