package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/compare"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/reporters"
)

const compareHelp = `Compare says of each kernel in two files of benchmarks whether it became faster or slower, stayed the same,
or is too noisy to tell. It takes times from a GPU, or counts from the emulator.

It exits 0 if nothing became slower, 1 if a kernel became slower or wrong, and 2 if a case has gone or
kspec could not compare.`

const compareExamples = `  kspec compare old.json new.json
  kspec compare old.json new.json --threshold 5 --junit gate.xml --markdown gate.md`

type compareFlags struct {
	options compare.Options
	reports *front.Reports
}

func compareCommand() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:               "compare OLD.json NEW.json",
		Short:             "Tell whether kernels became slower",
		Long:              compareHelp,
		Example:           compareExamples,
		Args:              needs(cobra.ExactArgs(2), "two files of results, the old one first"),
		ValidArgsFunction: completeFiles("json"),
		RunE:              f.execute,
	}
	set := cmd.Flags()
	set.SortFlags = false
	front.Thresholds(set, &f.options)
	f.reports = front.NewReports(set, front.Comparison)
	return cmd
}

func (f *compareFlags) execute(cmd *cobra.Command, paths []string) error {
	before, beforeErr := reporters.ReadFile(paths[0])
	after, afterErr := reporters.ReadFile(paths[1])
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	report, err := compare.Reports(before, after, f.options)
	if errors.Is(err, compare.ErrDevices) {
		err = fmt.Errorf("%w; to compare them all the same, pass --any-device", err)
	}
	if err != nil {
		return err
	}
	switch {
	case report.Count(result.Skip) == len(report.Cases):
		err = errors.New("no case could be compared")
	case len(view.AllTimings(after)) == 0:
		if err := front.Refuse(cmd.Flags(), "on counts, which have no noise", "floor", "alpha"); err != nil {
			return err
		}
	}
	_, writeErr := io.WriteString(cmd.OutOrStdout(), view.TablesText(view.ComparisonTables(report)))
	return errors.Join(err, writeErr, conclude(cmd, report, f.reports))
}
