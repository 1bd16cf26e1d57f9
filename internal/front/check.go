package front

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/run/baseline"
	"github.com/kspec-go/kspec/reporters"
)

// Check is the flags of `kspec check` and %check, but for those of the settings.
type Check struct {
	Options check.Options
	Reports *Reports
	// Baseline is the path of the results whose findings are known already, or "".
	Baseline string
}

// NewCheck binds the flags.
func NewCheck(set *pflag.FlagSet) *Check {
	c := &Check{}
	Kernel(set, &c.Options)
	Search(set, &c.Options)
	bindBaseline(set, &c.Baseline)
	c.Reports = NewReports(set, Results, Coverage)
	return c
}

// ReadBaseline gives the options the faults that are known, if there is a baseline.
func (c *Check) ReadBaseline() (err error) {
	c.Options.Known, err = readBaseline(c.Baseline)
	return err
}

func bindBaseline(set *pflag.FlagSet, path *string) {
	set.StringVar(path, "baseline", "", "fail only on findings that this `file` from --json lacks")
}

// readBaseline returns what tells the known faults, or nil if the path is empty.
func readBaseline(path string) (func(*result.Case, result.Finding) bool, error) {
	if path == "" {
		return nil, nil
	}
	report, err := reporters.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	return baseline.Of(report).Knows, nil
}
