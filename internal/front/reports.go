package front

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/reporters"
)

// Reports are the files that a run is to write.
type Reports struct {
	files []*reportFile
	// unasked is true if the user named only a folder, so that a file with nothing to show is not missed.
	unasked bool
}

// reportFile is the value of a report's flag.
type reportFile struct {
	Format
	path string
}

func (f *reportFile) String() string { return f.path }

func (f *reportFile) Type() string { return "func" }

func (f *reportFile) Set(path string) error {
	f.path = path
	return nil
}

// NewReports binds --json to a format of results, then --junit, --junit-strict, --html, --markdown and any others.
// Call Prepare before the flags are parsed.
func NewReports(set *pflag.FlagSet, results Format, others ...Format) *Reports {
	r := &Reports{}
	for _, format := range append([]Format{results, junit, strictJUnit, html, markdown}, others...) {
		file := &reportFile{Format: format}
		r.files = append(r.files, file)
		set.Var(file, format.Flag, format.Usage)
	}
	return r
}

// FolderReports are the files of a run of specs. It clears away those of an earlier run, as Prepare does.
func FolderReports(folder string) (*Reports, error) {
	r := &Reports{unasked: true, files: []*reportFile{
		{Results, "results.json"}, {junit, "junit.xml"}, {html, "report.html"},
		{csv, "benchmarks.csv"}, {benchstat, "benchmarks.txt"}, {svg, "benchmarks.svg"}, {png, "benchmarks.png"},
	}}
	for _, file := range r.files {
		file.Flag, file.path = "", filepath.Join(folder, file.path)
	}
	return r, claim(r.files, nil)
}

// Write writes every file that was asked for, even if one of them fails.
func (r *Reports) Write(report *result.Report) error {
	var errs []error
	for _, file := range r.files {
		switch blank := !file.shows.isIn(report); {
		case file.path == "" || blank && r.unasked:
		// Another shard may have the rest, and a run that did not pass has a better reason to give.
		case blank && report.Shard == "" && report.Verdict() == result.Pass:
			errs = append(errs, fmt.Errorf("--%s has no effect: the results have no %s", file.Flag, file.shows.name))
		case consoleAt(file.path) != nil:
			errs = append(errs, file.Write(OutliveReader(consoleAt(file.path)), report))
		default:
			errs = append(errs, reporters.WriteFile(file.path, file.Write, report))
		}
	}
	return errors.Join(errs...)
}
