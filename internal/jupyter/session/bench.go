package session

import (
	"errors"
	"html/template"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/front/flags"
	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/internal/view/render"
	"github.com/kspec-go/kspec/reporters"
)

type benchFlags struct {
	kernelFlags
	matrix              bench.Matrix
	policy              bench.Policy
	reports             flags.Reports
	counts, tune, quick bool
}

func bindBench(set *pflag.FlagSet) action {
	f := new(benchFlags)
	set.BoolVar(&f.counts, "counts", false, "give the emulator's exact counts, even where there is a GPU")
	flags.Shipped(set, &f.matrix.Shipped)
	return f.bind(set)
}

func bindTune(set *pflag.FlagSet) action {
	f := &benchFlags{tune: true}
	set.BoolVar(&f.quick, "quick", false, "leave out the search on the emulator")
	return f.bind(set)
}

func (f *benchFlags) bind(set *pflag.FlagSet) action {
	f.add(set)
	flags.Sampling(set, &f.policy)
	f.reports.Add(set)
	f.reports.AddBenchmarks(set)
	return f.execute
}

func (f *benchFlags) execute(r *run, args []string) (err error) {
	var subjects []subject
	if len(args) > 0 || len(f.matrix.Shipped) == 0 {
		if subjects, err = r.subjects(args); err != nil {
			return err
		}
	}
	chosen, err := f.devices(r)
	if err != nil {
		return err
	}
	cases, err := f.list(r, subjects)
	if err != nil {
		return err
	}
	var results []result.Case
	for _, dev := range chosen {
		for _, c := range cases {
			r.out.Progress(float64(len(results))/float64(len(chosen)*len(cases)), c.Name()+" on "+dev.Info().ID)
			measured, err := await(r, func() (result.Case, error) { return f.measure(r, c, dev), nil })
			if err != nil {
				return err
			}
			results = append(results, measured)
		}
	}
	if results, err = translate(results, subjects...); err != nil {
		return err
	}
	r.cases = append(r.cases, results...)
	r.show(f.view(r.Report(results)), listings(view.Source, results, subjects...))
	return r.finish(results, &f.reports, f.options.Seed)
}

// devices are the GPUs of the list, or the emulator if it has none, so that one notebook serves a laptop and a server.
func (f *benchFlags) devices(r *run) ([]device.Device, error) {
	listed, err := f.prepare(r)
	if err != nil {
		return nil, err
	}
	emulator, err := r.open(devices.Emulator)
	if err != nil {
		return nil, err
	}
	gpus := slices.DeleteFunc(slices.Clone(listed), func(dev device.Device) bool { return !bench.CanTime(dev) })
	switch {
	case len(gpus) == 0 && f.tune:
		return nil, errors.New("%tune needs a GPU; %bench gives the emulator's counts for each value of the constants")
	case len(gpus) == 0 || f.counts:
		f.matrix.Small = true
		return emulator, nil
	case f.tune && !f.quick:
		f.matrix.Screen = emulator[0]
	}
	return gpus, nil
}

func (f *benchFlags) list(r *run, subjects []subject) ([]*bench.Case, error) {
	f.matrix.DTypes, f.matrix.Shapes, f.matrix.Seed = f.options.DTypes, f.options.Shapes, f.options.Seed
	for _, s := range subjects {
		kernels, err := r.list(s, f.options)
		if err != nil {
			return nil, err
		}
		f.matrix.Kernels = append(f.matrix.Kernels, kernels...)
	}
	return f.matrix.Cases()
}

func (f *benchFlags) measure(r *run, c *bench.Case, dev device.Device) result.Case {
	switch {
	case !bench.CanTime(dev):
		return c.Count(r.ctx, dev)
	case f.tune:
		return c.Tune(r.ctx, dev, f.policy)
	}
	return c.Time(r.ctx, dev, f.policy)
}

func (f *benchFlags) view(report *result.Report) view.View {
	var views []view.View
	var svg, unmeasured strings.Builder
	if f.matrix.Small && !f.counts {
		views = append(views, view.Note("No GPU is in use, so these are the emulator's exact counts, and not times."))
	}
	if f.tune {
		for _, table := range render.BestTables(report) {
			views = append(views, view.Titled(table.Title, view.Table(table.Rows)))
		}
	}
	plotted := len(report.Cases) > 1 && reporters.PlotSVG(&svg, report) == nil
	if plotted {
		views = append(views, view.Plot(template.HTML(svg.String()), "time and bandwidth against size"))
	}
	for _, table := range render.BenchmarkTables(report) {
		// The tables by source line, and those that a plot sums up, are there for who wants them.
		if plotted || table.Rows[0][0] == "line" {
			views = append(views, view.Folded(table.Title, view.Table(table.Rows)))
		} else {
			views = append(views, view.Titled(table.Title, view.Table(table.Rows)))
		}
	}
	_ = render.Unmeasured(&unmeasured, report) // A strings.Builder cannot fail.
	return view.Stack(append(views, view.Text(unmeasured.String()))...)
}
