package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/run/baseline"
	"github.com/kspec-go/kspec/internal/view/render"
)

// listedKernel is the cases of one kernel. A file that cannot be listed has an error, and one case that stands for it.
type listedKernel struct {
	cases []*check.Case
	err   error
}

func listKernels(args []string, options check.Options) []listedKernel {
	var kernels []listedKernel
	for _, file := range kernelFiles(args) {
		var cases []*check.Case
		err := file.err
		if err == nil {
			cases, err = check.List(file.path, options)
		}
		if err != nil && (!file.inFolder || !errors.Is(err, check.ErrNoDirective)) {
			kernels = append(kernels, listedKernel{[]*check.Case{{Name: file.path, Kernel: file.path, File: file.path}}, err})
		}
		for i, c := range cases {
			if i == 0 || c.Kernel != cases[i-1].Kernel || c.Line != cases[i-1].Line {
				kernels = append(kernels, listedKernel{})
			}
			last := &kernels[len(kernels)-1]
			last.cases = append(last.cases, c)
		}
	}
	return kernels
}

// checkRun runs kernels one after another, and shows each as it ends.
type checkRun struct {
	report *result.Report
	known  baseline.Baseline
	out    io.Writer
	view   render.CheckConsole
	bar    progressBar

	devices     []device.Device
	deviceIDs   []string
	done, total int
	// pooled is set before the first case starts, which started cannot be.
	pooled bool
	// started waits for a case that runs beside others. It is nil unless the devices are a pool.
	started func(*check.Case) []result.Case
}

// all leaves a result for every case in the report, whatever stops the run.
func (r *checkRun) all(ctx context.Context, kernels []listedKernel, deviceList string) error {
	for _, kernel := range kernels {
		r.total += len(kernel.cases)
	}
	stopped := r.open(ctx, deviceList)
	defer closeDevices(r.devices)
	if stopped == nil {
		r.spread(ctx, kernels, deviceList)
	}
	writeErr := r.view.Header(r.out, r.report)
	for _, kernel := range kernels {
		stopped = cmp.Or(interruption(ctx), stopped)
		var results []result.Case
		for _, c := range kernel.cases {
			results = append(results, r.one(ctx, c, r.obstacle(ctx, kernel, stopped))...)
			r.done++
		}
		r.bar.clear()
		r.report.Cases = append(r.report.Cases, results...)
		// The kernels that never started would all say the same.
		if stopped == nil || kernel.err != nil {
			writeErr = cmp.Or(writeErr, r.view.Kernel(r.out, results))
		}
	}
	return errors.Join(stopped, writeErr)
}

// open leaves the names that were asked for as the devices' IDs, if it fails.
func (r *checkRun) open(ctx context.Context, list string) (err error) {
	r.bar.show(0, "opening devices")
	defer r.bar.clear()
	if r.devices, err = check.OpenDevices(ctx, list); err != nil {
		r.deviceIDs, _ = devices.Select(list)
		return err
	}
	r.report.Devices = describeDevices(r.devices)
	for _, d := range r.report.Devices {
		r.deviceIDs = append(r.deviceIDs, d.ID)
	}
	return nil
}

// obstacle is why a kernel's next case cannot run. In a pool it may have finished already.
func (r *checkRun) obstacle(ctx context.Context, kernel listedKernel, stopped error) error {
	if r.started != nil {
		return kernel.err
	}
	return cmp.Or(kernel.err, interruption(ctx), stopped)
}

// one runs a case, unless there is an obstacle.
func (r *checkRun) one(ctx context.Context, c *check.Case, obstacle error) []result.Case {
	var results []result.Case
	if obstacle != nil {
		for _, id := range r.deviceIDs {
			results = append(results, result.Case{
				Name: c.Name, Device: id, Status: result.Error, Reason: obstacle.Error(), Kernel: c.Kernel, File: c.File, Line: c.Line, Axes: c.Axes,
			})
		}
		return results
	}
	if r.started != nil {
		r.bar.show(float64(r.done)/float64(r.total), c.Name)
		results = r.started(c)
	} else {
		results = c.Run(ctx, r.devices)
	}
	for i := range results {
		r.known.Excuse(&results[i])
	}
	return results
}

func (r *checkRun) progress(p check.Progress) {
	if r.pooled {
		return
	}
	label := p.Case
	if len(r.devices) > 1 {
		label += " on " + p.Device
	}
	withinCase := (float64(max(slices.Index(r.deviceIDs, p.Device), 0)) + p.Done) / float64(len(r.devices))
	r.bar.show((float64(r.done)+withinCase)/float64(r.total), label+": "+p.Stage)
}
