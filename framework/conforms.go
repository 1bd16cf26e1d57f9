package framework

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/front/flags"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view/render"
)

// ItConforms declares the search of `kspec check` on a .cu or .ptx file: one spec for each kernel, dtype and value of
// a swept constant. A relative path starts at the suite's package.
//
// The options are that command's flags for the kernel and the search, as in
//
//	ItConforms("softmax.cu", "--dtype=float16", "--set=TILE=4", "--fast-math")
//
// Each spec runs on all the devices of KSPEC_DEVICE, the emulator first, so that a GPU is spared a kernel that hangs.
func ItConforms(path string, options ...string) {
	declareChecks(types.NewCodeLocation(1), path, nil, options)
}

// ItConformsTo is ItConforms for an operation of your own, which stands for the directive's key op.
func ItConformsTo(op fixtures.Operation, path string, options ...string) {
	declareChecks(types.NewCodeLocation(1), path, []fixtures.Operation{op}, append([]string{"--set=op=" + op.Name}, options...))
}

func declareChecks(location types.CodeLocation, path string, own []fixtures.Operation, options []string) {
	cases, err := listChecks(path, own, options)
	if err != nil {
		suite.refuse(fmt.Errorf("%s: %w", location, err))
	}
	for _, c := range cases {
		ginkgo.It("conforms: "+c.Name, location, checkLabels(c), func(ctx ginkgo.SpecContext) { runCheck(ctx, c, own != nil) })
	}
}

func listChecks(path string, own []fixtures.Operation, args []string) ([]*check.Case, error) {
	options := check.Options{Seed: suite.settings().seed, Operations: own}
	set := pflag.NewFlagSet("ItConforms", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags.Kernel(set, &options)
	flags.Search(set, &options)
	if err := set.Parse(args); err != nil {
		return nil, err
	}
	if set.NArg() > 0 {
		return nil, fmt.Errorf("%q is not a flag; write options as in --set=TILE=4", set.Arg(0))
	}
	cases, err := check.List(path, options)
	if err == nil && len(cases) == 0 {
		err = fmt.Errorf("%s has no case of the dtypes of --dtype", path)
	}
	return cases, err
}

func checkLabels(c *check.Case) ginkgo.Labels {
	file := filepath.Base(c.File)
	labels := ginkgo.Labels{label(kernelLabel, strings.TrimSuffix(file, filepath.Ext(file)))}
	for _, axis := range slices.Sorted(maps.Keys(c.Axes)) {
		labels = append(labels, label(strings.ToLower(axis), c.Axes[axis]))
	}
	for _, name := range suite.settings().devices {
		labels = append(labels, label(deviceLabel, name))
	}
	return labels
}

func runCheck(ctx context.Context, c *check.Case, ownOperation bool) {
	report := checkOnDevices(ctx, c)
	if ownOperation {
		replayBySpec(report.Cases)
	}
	for i, c := range report.Cases {
		if c.Status == result.Error && strings.Contains(c.Reason, gpu.ErrNoToolkit.Error()) {
			report.Cases[i].Status, report.Cases[i].Reason = result.Skip, "needs NVRTC: "+c.Reason
		}
	}
	entry, err := json.Marshal(report)
	if err != nil {
		ginkgo.Fail(err.Error())
	}
	ginkgo.AddReportEntry(checkEntryName, string(entry), ginkgo.ReportEntryVisibilityNever)
	if report.Count(result.Skip) == len(report.Cases) {
		ginkgo.Skip(report.Cases[0].Reason)
	}
	var shown strings.Builder
	_ = render.CheckConsole{}.Kernel(&shown, report.Cases) // A Builder cannot fail.
	if report.Verdict() != result.Pass {
		ginkgo.Fail(strings.TrimSpace(shown.String()))
	}
	fmt.Fprint(ginkgo.GinkgoWriter, shown.String())
}

// checkOnDevices judges on the devices that open, and leaves the others not judged.
func checkOnDevices(ctx context.Context, c *check.Case) *result.Report {
	report := &result.Report{}
	var opened []device.Device
	for _, name := range suite.settings().devices {
		open := suite.devices[name]
		if open == nil {
			ginkgo.AbortSuite("ItConforms needs RunKernelSpecs in place of RunSpecs")
		}
		dev, err := open()
		if err != nil {
			report.Cases = append(report.Cases, result.Case{Name: c.Name, Device: name, Kernel: c.Kernel, Axes: c.Axes,
				Status: result.Error, Reason: fmt.Sprintf("cannot open the device %s: %v", name, err)})
			continue
		}
		if name == devices.Auto && dev.Info().ID != devices.Emulator {
			emulator, _ := devices.Open(ctx, devices.Emulator) // It always opens.
			defer emulator.Close()
			opened = append(opened, emulator)
			report.Devices = append(report.Devices, result.Device(emulator.Info()))
		}
		opened = append(opened, (*launch.Handle)(dev).Device())
	}
	if len(opened) > 0 {
		report.Cases = append(c.Run(ctx, opened), report.Cases...)
	}
	anchorReplays(report.Cases)
	return report
}

// anchorReplays makes commands work from any folder, since `go test` is seldom typed in the one that it runs in.
func anchorReplays(cases []result.Case) {
	folder, _ := filepath.Abs(".")
	for _, c := range cases {
		for i, f := range c.Findings {
			if f.Replay != "" {
				c.Findings[i].Replay = fmt.Sprintf("(cd %s && %s)", plain.Quote(folder), f.Replay)
			}
		}
	}
}

// replayBySpec is for an operation that only the suite knows, and so the command cannot replay.
func replayBySpec(cases []result.Case) {
	replay := suite.replay(suite.identify(ginkgo.CurrentSpecReport()))
	for _, c := range cases {
		for i := range c.Findings {
			c.Findings[i].Replay = replay
		}
	}
}
