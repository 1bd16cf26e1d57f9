package check

import (
	"context"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch/devices"
)

// Spread starts the cases in order. Each runs on the first GPU among opened that is free, and on the emulator if that is among them.
// It returns a function that waits for the results of one case. Wait for all before closing the devices.
// Options.Progress is called from several goroutines at once.
func Spread(ctx context.Context, cases []*Case, opened []device.Device) (wait func(*Case) []result.Case) {
	queue := make(chan *Case, len(cases))
	done := map[*Case]chan []result.Case{}
	for _, c := range cases {
		queue <- c
		done[c] = make(chan []result.Case, 1)
	}
	close(queue)
	for _, gpu := range slices.DeleteFunc(slices.Clone(opened), isEmulator) {
		own := slices.DeleteFunc(slices.Clone(opened), func(dev device.Device) bool { return dev != gpu && !isEmulator(dev) })
		go func() {
			for c := range queue {
				results := c.Run(ctx, own)
				results[slices.Index(own, gpu)].Pool = devices.All
				done[c] <- results
			}
		}()
	}
	return func(c *Case) []result.Case { return <-done[c] }
}
