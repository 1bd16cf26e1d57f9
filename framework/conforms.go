package framework

import (
	"cmp"
	"context"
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
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/view"
)

// ItConforms declares the search of `kspec check` on a .cu or .ptx file, or a folder: one spec for each kernel, dtype and value of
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
	options := check.Options{Seed: suite.settings().Seed, Operations: own}
	set := pflag.NewFlagSet("ItConforms", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	front.Kernel(set, &options)
	front.Search(set, &options)
	if err := cmp.Or(front.Prepare(set, args), set.Parse(args)); err != nil {
		return nil, err
	}
	if set.NArg() > 0 {
		return nil, fmt.Errorf("%q is not a flag; write options as in --set=TILE=4", set.Arg(0))
	}
	listing := run.List([]string{path}, options)
	suite.listed.Files = append(suite.listed.Files, listing.Files...)
	suite.listed.LeftOut = append(suite.listed.LeftOut, listing.LeftOut...)
	return listing.Cases(), cmp.Or(listing.Err(), listing.Verify([]string{path}))
}

func checkLabels(c *check.Case) ginkgo.Labels {
	file := filepath.Base(c.File)
	labels := ginkgo.Labels{label(kernelLabel, strings.TrimSuffix(file, filepath.Ext(file)))}
	for _, axis := range slices.Sorted(maps.Keys(c.Axes)) {
		labels = append(labels, label(strings.ToLower(axis), c.Axes[axis]))
	}
	for _, name := range suite.settings().Devices {
		labels = append(labels, label(deviceLabel, name))
	}
	return labels
}

func runCheck(ctx context.Context, c *check.Case, ownOperation bool) {
	checks := run.Checks{Devices: suite.checkDevices(), Replay: anchoredCommand}
	if ownOperation {
		// Only the suite knows the operation, so the command cannot replay it.
		bySpec := suite.replay(suite.nameOf(ginkgo.CurrentSpecReport()), strings.Join(suite.settings().Devices, ","))
		checks.Replay = func(string, string, check.Options) string { return bySpec }
	}
	report := &result.Report{Devices: checks.Devices.Describe(), Cases: checks.Run(ctx, []run.Kernel{{Cases: []*check.Case{c}}})}
	for i := range report.Cases {
		if one := &report.Cases[i]; one.Status == result.Error && one.Cause != nil {
			judge.Conclude(one, suite.excuse(one.Cause))
		}
	}
	sendResults(report)
	if report.Count(result.Skip) == len(report.Cases) {
		ginkgo.Skip(report.Cases[0].Reason)
	}
	var shown strings.Builder
	_ = view.CheckConsole{}.Kernel(&shown, report.Cases) // A Builder cannot fail.
	if report.Verdict() != result.Pass {
		ginkgo.Fail(strings.TrimSpace(shown.String()))
	}
	fmt.Fprint(ginkgo.GinkgoWriter, shown.String())
}

// checkDevices are the suite's devices, which stay open.
func (s *suiteState) checkDevices() *run.Devices {
	all := &run.Devices{}
	for _, name := range s.settings().Devices {
		open := s.devices[name]
		if open == nil {
			ginkgo.AbortSuite("ItConforms needs RunKernelSpecs in place of RunSpecs")
		}
		if dev, err := open(); err != nil {
			all.Add(name, nil, err)
		} else {
			all.Add(name, (*launch.Handle)(dev).Device(), nil)
		}
	}
	return all
}

// anchoredCommand works from any folder, since `go test` is seldom typed in the one that it runs in.
func anchoredCommand(file, device string, options check.Options) string {
	folder, _ := filepath.Abs(".")
	return fmt.Sprintf("(cd %s && %s)", plain.Quote(folder), front.CheckCommand(file, device, options))
}
