package framework

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/format"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/run"
)

// suite is global because Ginkgo is: a process runs one suite, and one spec at a time.
var suite = &suiteState{cases: map[string]declaredCase{}}

type suiteState struct {
	// refusals are the faults in the declarations of the specs.
	refusals []error

	description, test, folder string
	// optionalNVRTC skips the cases that need a compiler which is not there.
	optionalNVRTC bool
	reports       *front.Reports
	console       io.Writer
	// listed has the files of ItConforms, and what it left out of them.
	listed run.Listing
	// devices has a function for each selected name, which waits until it is open.
	devices map[string]func() (*gpu.Device, error)
	// planned has the name of each spec that the filters let through.
	planned map[string]bool
	// lacking has the devices whose failure to open has been shown.
	lacking sync.Map
	// cases has those of all matrices, by the full names of their specs.
	cases   map[string]declaredCase
	current atomic.Pointer[runningCase]
}

var readSettings = sync.OnceValues(func() (front.Settings, error) { return front.ReadSettings(os.Getenv) })

// settings are what the environment asks of the run. They are zero if it is wrong, which RunKernelSpecs reports.
func (s *suiteState) settings() front.Settings {
	settings, _ := readSettings()
	return settings
}

// SuiteOption configures RunKernelSpecs.
type SuiteOption func(*suiteState)

// ReportFolder is where a run writes results.json, junit.xml and report.html, unless KSPEC_OUT names another folder, or is empty for none.
// A relative path starts at the suite's package.
func ReportFolder(path string) SuiteOption { return func(s *suiteState) { s.folder = path } }

// OptionalNVRTC skips the cases that compile CUDA C++ where there is no NVRTC. Without it they are not judged.
func OptionalNVRTC() SuiteOption { return func(s *suiteState) { s.optionalNVRTC = true } }

// excuse makes a skip of an error that only says that NVRTC is missing, if the suite can do without that.
func (s *suiteState) excuse(err error) error {
	if s.optionalNVRTC && errors.Is(err, compile.ErrNoToolkit) {
		return judge.Skip(fmt.Errorf("needs NVRTC: %w", err))
	}
	return err
}

// skipIfExcused ends the running spec if excuse makes a skip of the error.
func (s *suiteState) skipIfExcused(err error) {
	if err := s.excuse(err); judge.Status(nil, err) == result.Skip {
		ginkgo.Skip(err.Error())
	}
}

// RunKernelSpecs runs the package's specs, in place of RegisterFailHandler and RunSpecs.
// It then prints the error statistics and writes the reports. A run in which no kernel was judged fails.
func RunKernelSpecs(t *testing.T, description string, options ...SuiteOption) {
	t.Helper()
	suite.configure(t.Name(), description, options)
	if err := suite.clearReports(); err != nil {
		t.Fatal(err)
	}
	if _, err := readSettings(); err != nil {
		t.Fatal(err)
	}
	refuseCaching()
	suite.console = front.OutliveReader(os.Stdout)
	defer suite.openDevices(t)()

	gomega.RegisterFailHandler(fail)
	format.RegisterCustomFormatter(brief)
	ginkgo.ReportAfterSuite("kspec's reports", suite.report)
	config, console := ginkgo.GinkgoConfiguration()
	config.FailOnEmpty = true
	console.NoColor = console.NoColor || os.Getenv("NO_COLOR") != ""
	preview := previewSpecs(description, config)
	if err := suite.plan(preview); err != nil {
		t.Fatal(err)
	}
	suite.keepShard(preview, &config)
	ginkgo.RunSpecs(t, description, config, console)
}

func (s *suiteState) configure(test, description string, options []SuiteOption) {
	s.test, s.description = test, description
	for _, option := range options {
		option(s)
	}
	if folder, set := os.LookupEnv("KSPEC_OUT"); set {
		s.folder = strings.TrimSpace(folder)
	}
	if config, _ := ginkgo.GinkgoConfiguration(); config.DryRun {
		s.folder = ""
	}
}

// refuseCaching keeps `go test` from repeating a pass after a kernel has changed. It watches no file outside the
// module, nor any that NVRTC opens, and it saves no result without the log of what a test has read.
func refuseCaching() {
	if log := flag.Lookup("test.testlogfile"); log != nil {
		os.Remove(log.Value.String())
	}
}

// openDevices works in the background, since CUDA takes half a second to start.
func (s *suiteState) openDevices(t *testing.T) (closeAll func()) {
	ctx, cancel := context.WithCancel(context.Background())
	process := ginkgo.GinkgoParallelProcess() // The preview changes it for a while.
	s.devices = map[string]func() (*gpu.Device, error){}
	for _, name := range s.settings().Devices {
		open := sync.OnceValues(func() (*gpu.Device, error) { return openOwn(ctx, name, process) })
		s.devices[name] = open
		go func() { _, _ = open() }()
	}
	return func() {
		cancel()
		for name, open := range s.devices {
			if dev, err := open(); err == nil {
				if err := dev.Close(); err != nil {
					t.Errorf("closing %s: %v", name, err)
				}
			}
		}
	}
}

// lackDevice ends a case as not judged. Only a device's first case fails aloud, since all would say the same.
func (s *suiteState) lackDevice(name string, cause error) {
	message := unjudged(fmt.Errorf("cannot open the device %s: %w", name, cause)).Error()
	if _, shown := s.lacking.LoadOrStore(name, true); shown {
		ginkgo.Skip(message)
	}
	fail(message)
}

func (s *suiteState) refuse(err error) { s.refusals = append(s.refusals, err) }

// plan notes the specs that are to run, and refuses names that reports and replays could not tell apart.
func (s *suiteState) plan(preview ginkgo.Report) error {
	s.planned = map[string]bool{}
	config := preview.SuiteConfig
	filtered := config.LabelFilter != "" || len(slices.Concat(config.FocusStrings, config.SkipStrings, config.FocusFiles, config.SkipFiles)) > 0
	declared := map[string]types.CodeLocation{}
	for _, spec := range preview.SpecReports.WithLeafNodeType(types.NodeTypeIt) {
		name := spec.FullText()
		if first, taken := declared[name]; taken {
			s.refuse(fmt.Errorf("%s: the spec %q is also declared at %s; change a text, or drop the repeated value of an axis",
				spec.LeafNodeLocation, name, first))
		}
		declared[name] = spec.LeafNodeLocation
		// Ginkgo does not apply its filters to pending specs.
		s.planned[name] = spec.State != types.SpecStateSkipped && (spec.State != types.SpecStatePending || !filtered)
	}
	return errors.Join(s.refusals...)
}

// fail is Gomega's fail handler.
func fail(message string, callerSkip ...int) {
	if strings.Contains(message, "<*fixtures.Tensor") && strings.Contains(message, "to equal\n") {
		message += "\n" + plain.Hint("Equal compares the fields of two tensors; compare their elements with BeBitIdenticalTo or BeCloseTo")
	}
	if r := suite.current.Load(); r != nil {
		message = r.ledger.explain(message)
	}
	ginkgo.Fail(plain.Text(message), append(callerSkip, 0)[0]+1)
}

// brief stops Gomega from dumping a tensor's bytes, or the fields of a fault after its message, which has them all.
func brief(value any) (string, bool) {
	switch value.(type) {
	case *gpu.Fault:
		return "", true
	case *fixtures.Tensor, *fixtures.Reference:
		return fmt.Sprint(value), true
	}
	return "", false
}
