package flags

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/reporters"
)

// Reports are the files that a run is asked to write.
type Reports struct{ files []*reportFile }

type reportFile struct {
	flag, path string
	format     reporters.Format
}

// Add binds --json, --junit, --junit-strict, --html and --markdown.
func (r *Reports) Add(set *pflag.FlagSet) {
	r.AddFormat(set, "json", "write the results to this `file` as JSON", reporters.JSON)
	r.AddFormat(set, "junit", "write the results to this `file` as JUnit XML", reporters.JUnit)
	r.AddFormat(set, "junit-strict", "write the results to this `file` as JUnit XML that passes Jenkins' schema", reporters.StrictJUnit)
	r.AddFormat(set, "html", "write the results to this `file` as one web page", reporters.HTML)
	r.AddFormat(set, "markdown", "write a summary to this `file` as Markdown", reporters.Markdown)
}

// AddFormat binds a flag that names a file to write in one more format.
func (r *Reports) AddFormat(set *pflag.FlagSet, name, usage string, format reporters.Format) {
	file := &reportFile{flag: name, format: format}
	r.files = append(r.files, file)
	set.Func(name, usage, func(path string) error {
		// In `--json *.cu` the flag swallows the first kernel, which the report would replace.
		switch filepath.Ext(path) {
		case ".cu", ".cuh", ".ptx":
			return errors.New("that is the name of a kernel; this flag takes the file to write")
		}
		for _, other := range r.files {
			if other != file && other.path != "" && filepath.Clean(other.path) == filepath.Clean(path) {
				return fmt.Errorf("--%s writes that file too", other.flag)
			}
		}
		file.path = path
		return nil
	})
}

// Spare refuses to write over any of a command's inputs, as `--json *.json` would.
func (r *Reports) Spare(inputs []string) error {
	for _, file := range r.files {
		output, err := os.Stat(file.path)
		for _, path := range inputs {
			if input, inputErr := os.Stat(path); err == nil && inputErr == nil && os.SameFile(input, output) {
				return fmt.Errorf("--%s would replace %s, which is also to be read", file.flag, path)
			}
		}
	}
	return nil
}

// Write writes every file that was asked for, even if one of them fails.
func (r *Reports) Write(report *result.Report) error {
	var errs []error
	for _, file := range r.files {
		if file.path != "" {
			errs = append(errs, reporters.WriteFile(file.path, file.format, report))
		}
	}
	return errors.Join(errs...)
}
