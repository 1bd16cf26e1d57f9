package framework

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/reporters"
)

var benchmarkFiles = []reportFile{
	{"benchmarks.csv", reporters.BenchmarkCSV}, {"benchmarks.txt", reporters.Benchstat},
	{"benchmarks.svg", reporters.PlotSVG}, {"benchmarks.png", reporters.PlotPNG},
}

// saveBenchmarks writes the files of a run that has benchmarks. Counts have no plot.
func (s *suiteState) saveBenchmarks(report *result.Report) error {
	if s.folder == "" || !slices.ContainsFunc(report.Cases, func(c result.Case) bool { return c.Benchmark != nil }) {
		return nil
	}
	var errs []error
	for _, file := range benchmarkFiles {
		if err := reporters.WriteFile(filepath.Join(s.folder, file.name), file.format, report); !errors.Is(err, reporters.ErrNoTimes) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
