package framework

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/run/shard"
	"github.com/kspec-go/kspec/internal/view"
)

// entryName marks the report entry in which a spec's results travel to the process that writes the reports.
const entryName = "kspec"

// sendResults gives Ginkgo text, because it cannot carry a NaN between processes.
func sendResults(results *result.Report) {
	text, err := json.Marshal(results)
	if err != nil {
		ginkgo.Fail(err.Error())
	}
	ginkgo.AddReportEntry(entryName, string(text), ginkgo.ReportEntryVisibilityNever)
}

// resultsOf is what a spec sent in its last attempt. A plain spec, and one that ended early, has one blank case.
func resultsOf(spec ginkgo.SpecReport) *result.Report {
	results := &result.Report{Cases: []result.Case{{Status: result.Pass}}}
	for _, entry := range spec.ReportEntries {
		if entry.Name != entryName {
			continue
		}
		if err := json.Unmarshal([]byte(entry.StringRepresentation()), results); err != nil {
			results.Cases = []result.Case{{Status: result.Error, Reason: "its result was damaged: " + err.Error()}}
		}
	}
	return results
}

// clearReports makes sure that a run which dies does not leave an earlier run's verdict standing.
func (s *suiteState) clearReports() (err error) {
	s.reports = &front.Reports{}
	if s.folder != "" && ginkgo.GinkgoParallelProcess() == 1 {
		s.reports, err = front.FolderReports(s.folder)
	}
	return err
}

func (s *suiteState) report(ran ginkgo.Report) {
	if ran.SuiteConfig.DryRun {
		return
	}
	report := s.convert(ran)
	fmt.Fprint(s.console, "\n\n")
	front.AttachSources(report, moduleRoot())
	err := errors.Join(view.Console(s.console, report), front.GitHub(s.console, report, moduleRoot()), s.reports.Write(report))
	switch {
	case !ran.SuiteSucceeded || report.Verdict() == result.Pass:
	case report.Count(result.Fail)+report.Count(result.Error) > 0:
		err = errors.Join(err, errors.New("a case was skipped after a fault or an error that it did not expect; the reports have it"))
	default:
		err = errors.Join(err, errors.New("no kernel was judged: every case that has one was skipped"))
	}
	if err != nil {
		ginkgo.Fail(err.Error())
	}
}

func (s *suiteState) convert(ran ginkgo.Report) *result.Report {
	report := &result.Report{Name: s.description, Seed: s.settings().Seed, Seconds: result.Number(ran.RunTime.Seconds())}
	var columns []string
	for _, name := range s.settings().Devices {
		columns = append(columns, s.column(name))
		if dev, err := s.devices[name](); err == nil {
			report.Devices = append(report.Devices, dev.Info())
		}
	}
	s.settings().Split.Record(report, columns)
	root := moduleRoot()
	report.Digests = s.digests(root)
	report.LeftOut = slices.Compact(slices.Sorted(slices.Values(s.listed.LeftOut)))
	for _, spec := range ran.SpecReports {
		if spec.Failed() || spec.LeafNodeType == types.NodeTypeIt && s.planned[spec.FullText()] {
			s.add(report, spec, root)
		}
	}
	digests := map[string]string{}
	for file, digest := range report.Digests {
		digests[relative(root, file)] = digest
	}
	report.Digests = digests
	// Ginkgo shuffles its containers, and reports are diffed.
	slices.SortFunc(report.Cases, func(a, b result.Case) int { return shard.Order(&a, &b) })
	return report
}

// digests hashes the files that the specs name in advance. A run that is to be merged adds the module's device code
// and the suite's Go files, since it does not see which of them the other shards will read.
func (s *suiteState) digests(root string) map[string]string {
	files := s.listed.Files
	if split := s.settings().Split; split.Shard.Count > 0 || split.Lane != "" {
		own, _ := filepath.Glob("*.go")
		files = slices.Concat(files, own, run.Sources(root))
	}
	return front.Digests(files)
}

// add gives the report a spec's cases. A check has one for each device, and names those itself.
func (s *suiteState) add(report *result.Report, spec ginkgo.SpecReport, root string) {
	results := resultsOf(spec)
	for _, dev := range results.Devices {
		if !slices.Contains(report.Devices, dev) {
			report.Devices = append(report.Devices, dev)
		}
	}
	maps.Copy(report.Digests, results.Digests)
	name, device := s.identify(spec)
	for _, c := range results.Cases {
		// Ginkgo knows of assertions, skips, and nodes after the spec's own, such as an AfterEach.
		if results.Verdict() == result.Pass && spec.State != types.SpecStatePassed {
			c.Status, c.Reason = statusOf(spec)
		}
		replayOn := device
		if c.Device != "" {
			replayOn = strings.Join(s.settings().Devices, ",")
		}
		c.Name, c.Device, c.Axes, c.Replay = name, cmp.Or(c.Device, device), axesOf(spec), ""
		delete(c.Axes, deviceLabel)
		c.Kernel = cmp.Or(c.Axes[kernelLabel], cmp.Or(spec.ContainerHierarchyTexts...), s.description)
		c.File, c.Line = relative(root, placeOf(spec).FileName), placeOf(spec).LineNumber
		c.Seconds = cmp.Or(c.Seconds, result.Number(spec.RunTime.Seconds()))
		if c.Device != result.Host && c.Status != result.Pass {
			c.Replay = s.replay(name, replayOn)
			c.Reason = strings.TrimSuffix(c.Reason, replayPrefix+c.Replay)
		}
		for i := range c.Findings {
			c.Findings[i].File = relative(root, c.Findings[i].File)
		}
		s.placeInPool(&c, results.Devices)
		report.Cases = append(report.Cases, c)
	}
}

// placeOf is the assertion that failed, if that is the suite's own, or else the spec.
func placeOf(spec ginkgo.SpecReport) types.CodeLocation {
	if at := spec.Failure.Location; spec.State == types.SpecStateFailed && filepath.Dir(at.FileName) == filepath.Dir(spec.LeafNodeLocation.FileName) {
		return at
	}
	return spec.LeafNodeLocation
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
