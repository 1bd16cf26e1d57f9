package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/compare"
	"github.com/kspec-go/kspec/internal/front/flags"
	"github.com/kspec-go/kspec/internal/front/publish"
	"github.com/kspec-go/kspec/internal/view/render"
	"github.com/kspec-go/kspec/reporters"
)

const compareHelp = `Compare says of each kernel in two files of benchmarks whether it became faster or slower, stayed the same,
or is too noisy to tell. It takes times from a GPU, or counts from the emulator, and names the cases that are missing.

It exits 0 if nothing became slower, 1 if a kernel became slower or wrong, and 2 if kspec could not compare.`

const compareExamples = `  kspec compare old.json new.json
  kspec compare old.json new.json --threshold 5 --junit gate.xml --markdown gate.md`

type compareFlags struct {
	options compare.Options
	reports flags.Reports
}

func compareCommand() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:     "compare OLD.json NEW.json",
		Short:   "Tell whether kernels became slower",
		Long:    compareHelp,
		Example: compareExamples,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return usageError(cmd, errors.New("compare needs two files of results, the old one first"))
			}
			return nil
		},
		ValidArgsFunction: completeFiles("json"),
		RunE:              f.execute,
	}
	set := cmd.Flags()
	set.SortFlags = false
	flags.Comparison(set, &f.options)
	f.reports.Add(set)
	return cmd
}

func (f *compareFlags) execute(cmd *cobra.Command, paths []string) error {
	before, beforeErr := reporters.ReadFile(paths[0])
	after, afterErr := reporters.ReadFile(paths[1])
	if err := errors.Join(beforeErr, afterErr, f.reports.Spare(paths)); err != nil {
		return err
	}
	report, err := compare.Reports(before, after, f.options)
	if errors.Is(err, compare.ErrDevices) {
		err = fmt.Errorf("%w; to compare them all the same, pass --any-device", err)
	}
	if err != nil {
		return err
	}
	if report.Count(result.Skip) == len(report.Cases) {
		err = errors.New("no case could be compared")
	}
	return errors.Join(verdict(report), err, render.WriteTables(cmd.OutOrStdout(), render.ComparisonTables(report)),
		f.reports.Write(report), publish.GitHub(cmd.OutOrStdout(), report, "."))
}
