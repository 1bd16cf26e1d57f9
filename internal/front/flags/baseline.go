package flags

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/internal/run/baseline"
	"github.com/kspec-go/kspec/reporters"
)

// Baseline names the results whose findings are known already.
type Baseline struct{ path string }

// Add binds --baseline.
func (b *Baseline) Add(set *pflag.FlagSet) {
	set.StringVar(&b.path, "baseline", "", "fail only on findings that this `file` from --json lacks")
}

// Read returns the known findings, or nil if the flag was not given.
func (b *Baseline) Read() (baseline.Baseline, error) {
	if b.path == "" {
		return nil, nil
	}
	report, err := reporters.ReadFile(b.path)
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	return baseline.Of(report), nil
}
