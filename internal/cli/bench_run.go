package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/front/flags"
	"github.com/kspec-go/kspec/internal/front/publish"
	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/view/render"
)

// benchRun is what bench and tune share.
type benchRun struct {
	run     flags.Run
	split   flags.Split
	reports flags.Reports
	options check.Options
	matrix  bench.Matrix
	policy  bench.Policy
	counts  bool

	measure func(*bench.Case, context.Context, device.Device, bench.Policy) result.Case
	tables  func(*result.Report) []render.Table
}

func (r *benchRun) addFlags(set *pflag.FlagSet) {
	set.SortFlags = false
	r.run.Add(set)
	r.split.Add(set)
	flags.Kernel(set, &r.options)
	flags.Sampling(set, &r.policy)
	r.reports.Add(set)
	r.reports.AddBenchmarks(set)
}

func (r *benchRun) execute(cmd *cobra.Command, paths []string) error {
	started := time.Now()
	names, deviceErr := r.deviceNames()
	split, splitErr := r.split.New()
	cases, listErr := r.list(paths)
	if err := errors.Join(deviceErr, splitErr, listErr); err != nil {
		return err
	}
	cases = slices.DeleteFunc(cases, func(c *bench.Case) bool { return !split.Take(c.Name()) })
	report := &result.Report{Name: cmd.CommandPath(), Seed: r.options.Seed}
	var errs []error
	var columns []string
	for _, name := range names {
		id, err := r.onDevice(cmd, name, cases, report)
		errs, columns = append(errs, err), append(columns, id)
	}
	split.Record(report, columns)
	report.Seconds = result.Number(time.Since(started).Seconds())
	if out := cmd.OutOrStdout(); len(report.Devices) > 0 {
		errs = append(errs, render.CheckConsole{}.Header(out, report), render.WriteTables(out, r.tables(report)),
			render.Unmeasured(out, report), render.Totals(out, report))
	}
	publish.AttachSources(report, ".")
	errs = append(errs, publish.GitHub(cmd.OutOrStdout(), report, "."))
	return errors.Join(verdict(report), errors.Join(errs...), interruption(cmd.Context()), r.reports.Write(report))
}

// deviceNames leaves out the emulator where there is a GPU to time on, so that one KSPEC_DEVICE serves check and bench.
func (r *benchRun) deviceNames() ([]string, error) {
	list, err := r.run.Device()
	if err != nil || r.counts {
		return []string{devices.Emulator}, err
	}
	names, err := devices.Select(list)
	if len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool { return name == devices.Emulator })
	}
	return names, err
}

func (r *benchRun) list(paths []string) (_ []*bench.Case, err error) {
	if r.options.Seed, err = r.run.Seed(); err != nil {
		return nil, err
	}
	for _, file := range kernelFiles(paths) {
		cases, err := check.List(file.path, r.options)
		if err = errors.Join(file.err, err); err != nil && (!file.inFolder || !errors.Is(err, check.ErrNoDirective)) {
			return nil, err
		}
		r.matrix.Kernels = append(r.matrix.Kernels, cases...)
	}
	if len(paths) > 0 && len(r.matrix.Kernels) == 0 {
		return nil, (&checkFlags{options: r.options}).noCase(paths)
	}
	r.matrix.DTypes, r.matrix.Shapes, r.matrix.Seed = r.options.DTypes, r.options.Shapes, r.options.Seed
	return r.matrix.Cases()
}

// onDevice leaves a result for every case in the report, and returns the device's ID.
func (r *benchRun) onDevice(cmd *cobra.Command, name string, cases []*bench.Case, report *result.Report) (string, error) {
	dev, err := devices.Open(cmd.Context(), name)
	if err == nil {
		defer dev.Close()
		if !r.counts && !bench.CanTime(dev) {
			err = fmt.Errorf("%s %w; see them with `kspec bench --counts`", cmd.Name(), bench.ErrNeedsGPU)
		}
	}
	if err != nil {
		for _, c := range cases {
			report.Cases = append(report.Cases, result.Case{Name: c.Name(), Device: name, Kernel: c.Op, Status: result.Error, Reason: err.Error()})
		}
		return name, err
	}
	report.Devices = append(report.Devices, result.Device(dev.Info()))
	bar := progressBar{out: cmd.ErrOrStderr()}
	defer bar.clear()
	for i, c := range cases {
		bar.show(float64(i)/float64(len(cases)), c.Name())
		report.Cases = append(report.Cases, r.measure(c, cmd.Context(), dev, r.policy))
	}
	return dev.Info().ID, nil
}
