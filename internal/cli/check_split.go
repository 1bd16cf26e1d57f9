package cli

import (
	"context"
	"slices"

	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/run/shard"
)

// keepShard leaves the cases of one shard, and the kernels that have any.
func keepShard(kernels []listedKernel, split *shard.Split) []listedKernel {
	for i := range kernels {
		kernels[i].cases = slices.DeleteFunc(kernels[i].cases, func(c *check.Case) bool { return !split.Take(c.Name) })
	}
	return slices.DeleteFunc(kernels, func(kernel listedKernel) bool { return len(kernel.cases) == 0 })
}

// spread starts the cases side by side, if the devices are a pool.
func (r *checkRun) spread(ctx context.Context, kernels []listedKernel, deviceList string) {
	names, _ := devices.Select(deviceList)
	if !slices.Contains(names, devices.All) {
		return
	}
	var cases []*check.Case
	for _, kernel := range kernels {
		if kernel.err == nil {
			cases = append(cases, kernel.cases...)
		}
	}
	r.deviceIDs, r.pooled = names, true
	r.started = check.Spread(ctx, cases, r.devices)
}
