package front

import (
	"fmt"

	"github.com/spf13/pflag"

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
	set.StringVar(&c.Baseline, "baseline", "", "fail only on findings that this `file` from --json lacks")
	c.Reports = NewReports(set, Results, Coverage)
	return c
}

// ReadBaseline gives the options the faults that are known, if there is a baseline.
func (c *Check) ReadBaseline() error {
	if c.Baseline == "" {
		return nil
	}
	report, err := reporters.ReadFile(c.Baseline)
	if err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	c.Options.Known = baseline.Of(report).Knows
	return nil
}
