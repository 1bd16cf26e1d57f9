package framework

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front/publish"
	"github.com/kspec-go/kspec/reporters"
)

const (
	// entryName marks the report entry in which a case's result travels to the process that writes the reports.
	entryName = "kspec"
	// checkEntryName marks the entry that carries a check's results, one for each device.
	checkEntryName = "kspec check"
)

type reportFile struct {
	name   string
	format reporters.Format
}

var reportFiles = []reportFile{{"results.json", reporters.JSON}, {"junit.xml", reporters.JUnit}, {"report.html", reporters.HTML}}

// clearReports makes sure that a run which dies does not leave an earlier run's verdict standing.
func (s *suiteState) clearReports() error {
	if s.folder == "" || ginkgo.GinkgoParallelProcess() != 1 {
		return nil
	}
	for _, file := range slices.Concat(reportFiles, benchmarkFiles) {
		path := filepath.Join(s.folder, file.name)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *suiteState) report(run ginkgo.Report) {
	if run.SuiteConfig.DryRun {
		return
	}
	report := s.convert(run)
	fmt.Print("\n\n")
	publish.AttachSources(report, moduleRoot())
	errs := []error{reporters.Console(os.Stdout, report), publish.GitHub(os.Stdout, report, moduleRoot())}
	for _, file := range reportFiles {
		if s.folder != "" {
			errs = append(errs, reporters.WriteFile(filepath.Join(s.folder, file.name), file.format, report))
		}
	}
	errs = append(errs, s.saveBenchmarks(report))
	if run.SuiteSucceeded && report.Count(result.Fail)+report.Count(result.Error) > 0 {
		errs = append(errs, errors.New("a case was skipped after a fault or an error that it did not expect; the reports have it"))
	}
	if err := errors.Join(errs...); err != nil {
		ginkgo.Fail(err.Error())
	}
}

func (s *suiteState) convert(run ginkgo.Report) *result.Report {
	report := &result.Report{Name: s.description, Seed: s.settings().seed, Seconds: result.Number(run.RunTime.Seconds())}
	var columns []string
	for _, name := range s.settings().devices {
		columns = append(columns, s.column(name))
		if dev, err := s.devices[name](); err == nil {
			report.Devices = append(report.Devices, dev.Info())
		}
	}
	s.settings().split.Record(report, columns)
	root := moduleRoot()
	for _, spec := range run.SpecReports {
		if spec.Failed() || spec.LeafNodeType == types.NodeTypeIt && s.planned[spec.FullText()] {
			earlier := len(report.Cases)
			s.add(report, spec, root)
			placeInPool(report, report.Cases[earlier:], spec)
		}
	}
	// Ginkgo shuffles its containers, and reports are diffed.
	slices.SortFunc(report.Cases, func(a, b result.Case) int { return a.Compare(&b) })
	return report
}

// add gives the report a spec's case. A check has one for each device, which it may have opened itself.
func (s *suiteState) add(report *result.Report, spec ginkgo.SpecReport, root string) {
	own, checked := s.caseOf(spec, root), checkResults(spec)
	if checked == nil {
		report.Cases = append(report.Cases, own)
		return
	}
	for _, dev := range checked.Devices {
		if !slices.Contains(report.Devices, dev) {
			report.Devices = append(report.Devices, dev)
		}
	}
	for _, c := range checked.Cases {
		c.Name, c.Kernel, c.Axes, c.File, c.Line, c.Replay = own.Name, own.Kernel, own.Axes, own.File, own.Line, ""
		if checked.Verdict() == result.Pass && own.Status != result.Pass {
			// A node after the check failed, such as an AfterEach.
			c.Status, c.Reason = own.Status, own.Reason
		}
		if c.Status != result.Pass {
			c.Replay = s.replay(c.Name, strings.Join(s.settings().devices, ","))
		}
		for i := range c.Findings {
			c.Findings[i].File = relative(root, c.Findings[i].File)
		}
		report.Cases = append(report.Cases, c)
	}
}

// checkResults is what a spec of ItConforms reported, or nil for any other spec and one that ended early.
func checkResults(spec ginkgo.SpecReport) *result.Report {
	for _, entry := range slices.Backward(spec.ReportEntries) {
		var report result.Report
		if entry.Name == checkEntryName && json.Unmarshal([]byte(entry.StringRepresentation()), &report) == nil {
			return &report
		}
	}
	return nil
}

func (s *suiteState) caseOf(spec ginkgo.SpecReport, root string) result.Case {
	var c result.Case
	for _, entry := range spec.ReportEntries {
		if entry.Name == entryName {
			// Of several attempts, the last counts.
			c = result.Case{}
			if err := json.Unmarshal([]byte(entry.StringRepresentation()), &c); err != nil {
				c.Status, c.Reason = result.Error, "its result was damaged: "+err.Error()
			}
		}
	}
	if c.Status == "" {
		c.Status, c.Reason = statusOf(spec)
	}
	c.Axes = axesOf(spec)
	c.Name, c.Device = s.identify(spec)
	c.Kernel = cmp.Or(c.Axes[kernelLabel], cmp.Or(spec.ContainerHierarchyTexts...), s.description)
	c.File, c.Line = relative(root, spec.LeafNodeLocation.FileName), spec.LeafNodeLocation.LineNumber
	c.Seconds = result.Number(spec.RunTime.Seconds())
	if c.Device != result.Host && c.Status != result.Pass {
		c.Replay = s.replay(c.Name, c.Device)
		c.Reason = strings.TrimSuffix(c.Reason, replayPrefix+c.Replay)
	}
	for i := range c.Findings {
		c.Findings[i].File = relative(root, c.Findings[i].File)
	}
	delete(c.Axes, deviceLabel)
	return c
}

// identify gives a spec's name, which does not depend on the devices that were selected, and its device.
func (s *suiteState) identify(spec ginkgo.SpecReport) (name, device string) {
	if device = axesOf(spec)[deviceLabel]; s.devices[device] == nil {
		return s.nameOf(spec), result.Host
	}
	return s.nameOf(spec), s.column(device)
}

func (s *suiteState) nameOf(spec ginkgo.SpecReport) string {
	name, device := cmp.Or(spec.FullText(), spec.LeafNodeType.String()), axesOf(spec)[deviceLabel]
	if len(s.devices) > 1 && s.devices[device] != nil {
		return strings.TrimSuffix(name, deviceSuffix(device))
	}
	return name
}

func axesOf(spec ginkgo.SpecReport) map[string]string {
	axes := map[string]string{}
	for _, label := range spec.Labels() {
		if key, value, ok := strings.Cut(label, ":"); ok {
			axes[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return axes
}

func statusOf(spec ginkgo.SpecReport) (result.Status, string) {
	message := spec.Failure.Message
	switch {
	case spec.State == types.SpecStatePassed:
		return result.Pass, ""
	case spec.State == types.SpecStatePending:
		return result.Skip, "pending"
	case spec.State == types.SpecStateSkipped && message != "":
		return result.Skip, message
	case spec.State == types.SpecStateSkipped:
		return result.Error, "not finished: the run ended before this case"
	case spec.State == types.SpecStatePanicked:
		return result.Error, "the spec panicked: " + spec.Failure.ForwardedPanic + "\n" + spec.Failure.Location.String()
	case spec.State != types.SpecStateFailed:
		return result.Error, "not finished: " + message
	case spec.LeafNodeType != types.NodeTypeIt || spec.Failure.FailureNodeType.Is(setUp):
		return result.Error, message
	}
	return result.Fail, message
}

const setUp = types.NodeTypeBeforeAll | types.NodeTypeBeforeEach | types.NodeTypeJustBeforeEach

// moduleRoot is the nearest folder with a go.mod, from which CI systems expect paths to start.
func moduleRoot() string {
	start, _ := os.Getwd()
	for folder := start; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	return start
}

// relative rewrites the path of a file under root to start there. Other names stay as they are.
func relative(root, file string) string {
	if _, err := os.Stat(file); err != nil {
		return file
	}
	absolute, _ := filepath.Abs(file)
	if path, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(path) {
		return filepath.ToSlash(path)
	}
	return file
}
