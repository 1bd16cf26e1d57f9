package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/run/shard"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/reporters"
)

const reportHelp = `Report merges the files that --json and specs wrote, and writes them in any format.

A shard that is missing, doubled or cut short is an error that names it, and so are a device that lacks a shard,
and results of different sources, flags or seeds. The reports are still written, with each such gap as a case that
was not judged.

It exits 0 if every case passed, 1 if a kernel is at fault, and 2 if anything is missing or was not judged.`

const reportExamples = `  kspec report out/results.json --html report.html
  kspec report shards/*.json --json all.json --junit junit.xml --markdown summary.md
  kspec report shards/*.json --expect emu,sm90-cuda13.0`

type reportFlags struct {
	reports  *front.Reports
	expected []string
}

func reportCommand() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:               "report RESULTS.json...",
		Short:             "Merge the results of shards and devices into any format",
		Long:              reportHelp,
		Example:           reportExamples,
		Args:              needs(cobra.MinimumNArgs(1), "at least one file of results"),
		ValidArgsFunction: completeFiles("json"),
		RunE:              f.execute,
	}
	set := cmd.Flags()
	set.SortFlags = false
	f.reports = front.NewReports(set, front.Merge, append(slices.Clip(front.BenchmarkFormats), front.Coverage)...)
	front.List(set, &f.expected, "expect", "fail unless the results have these `devices` or lanes", func(name string) (string, error) {
		if name == "" {
			return "", errors.New("a name is empty")
		}
		return name, nil
	})
	return cmd
}

func (f *reportFlags) execute(cmd *cobra.Command, paths []string) error {
	report, gaps := shard.Merge(readParts(paths), f.expected)
	if len(report.Cases) == 0 {
		gaps = errors.Join(gaps, errors.New("no case ran: these results are empty"))
	}
	out := cmd.OutOrStdout()
	return errors.Join(gaps, view.Problems(out, report), view.Console(out, report), conclude(cmd, report, f.reports))
}

func readParts(paths []string) []shard.Part {
	parts := make([]shard.Part, len(paths))
	var group errgroup.Group
	group.SetLimit(4)
	for i, path := range paths {
		group.Go(func() error {
			report, err := reporters.ReadFile(path)
			if errors.Is(err, fs.ErrNotExist) {
				err = fmt.Errorf("%s is missing", path)
			}
			parts[i] = shard.Part{Path: path, Report: report, Err: err}
			return nil
		})
	}
	_ = group.Wait() // Each part has its own error.
	return parts
}
