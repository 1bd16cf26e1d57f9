package bench

import (
	"context"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
)

// Tune is Time for providers that are settings of one kernel. Those that are wrong or do not compile are dropped, with
// their findings as warnings, so the case passes if any is right. Reports name the best.
func (c *Case) Tune(ctx context.Context, dev device.Device, policy Policy) result.Case {
	tuned := c.Time(ctx, dev, policy)
	if slices.ContainsFunc(tuned.Benchmark.Providers, func(m result.Measurement) bool { return m.Status == result.Pass }) {
		for i := range tuned.Findings {
			tuned.Findings[i].Warning = true
		}
		judge.Conclude(&tuned, nil)
	}
	return tuned
}
