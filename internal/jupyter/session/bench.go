package session

import (
	"cmp"
	"errors"
	"html/template"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/reporters"
)

type benchFlags struct {
	*front.Bench
	overrides front.Overrides
	// lacksGPU is true if the counts stand in for times.
	lacksGPU bool
}

func bindBench(set *pflag.FlagSet) action { return bindBenchmarks(set, false) }

func bindTune(set *pflag.FlagSet) action { return bindBenchmarks(set, true) }

func bindBenchmarks(set *pflag.FlagSet, tune bool) action {
	f := &benchFlags{overrides: front.NewOverrides(set), Bench: front.NewBench(set, tune)}
	return f.execute
}

func (f *benchFlags) execute(r *execution, args []string) error {
	chosen, err := f.devices(r)
	if err != nil {
		return err
	}
	var subjects []*subject
	if len(args) > 0 || !f.HasShipped() {
		if subjects, err = r.subjects(args, f.Options); err != nil {
			return err
		}
	}
	all := together(subjects)
	cases, err := f.Cases(all.Cases(), replay)
	if err = cmp.Or(all.Err(), err); err != nil {
		return err
	}
	results, err := translate(f.Loop(chosen, r.out.Progress).Run(r.ctx, cases), subjects...)
	if err != nil {
		return err
	}
	r.cases = append(r.cases, results...)
	r.show(f.view(r.Report(results)), listings(view.Source, results, subjects...), view.LeftOut(all.LeftOut))
	return r.finish(results, f.Reports, f.Options.Seed, subjects...)
}

// devices are the GPUs of the list, or the emulator if it has none, so that one notebook serves a laptop and a server.
func (f *benchFlags) devices(r *execution) (*run.Devices, error) {
	listed, err := r.prepare(f.overrides, &f.Options)
	switch {
	case err != nil:
		return nil, err
	case f.Counts:
	case listed.GPUs() != nil:
		return listed.GPUs(), nil
	case f.Tune:
		return nil, errors.New("%tune needs a GPU; %bench gives the emulator's counts for each value of the constants")
	default:
		f.Counts, f.lacksGPU = true, true
	}
	return r.open([]string{devices.Emulator}), nil
}

func (f *benchFlags) view(report *result.Report) view.View {
	var views []view.View
	var svg strings.Builder
	if f.lacksGPU {
		views = append(views, view.Note("No GPU is in use, so these are the emulator's exact counts, and not times."))
	}
	if f.Tune {
		for _, table := range view.BestTables(report) {
			views = append(views, view.Titled(table.Title, view.Tabulate(table.Rows)))
		}
	}
	plotted := len(report.Cases) > 1 && reporters.PlotSVG(&svg, report) == nil
	if plotted {
		views = append(views, view.Plot(template.HTML(svg.String()), "time and bandwidth against size"))
	}
	for _, table := range view.BenchmarkTables(report) {
		// The tables by source line, and those that a plot sums up, are there for who wants them.
		if plotted || table.Rows[0][0] == "line" {
			views = append(views, view.Folded(table.Title, view.Tabulate(table.Rows)))
		} else {
			views = append(views, view.Titled(table.Title, view.Tabulate(table.Rows)))
		}
	}
	return view.Stack(append(views, view.Text(view.Unmeasured(report)))...)
}
