package framework

import (
	"context"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/launch/devices"
)

// openOwn deals the GPUs of cuda:all to Ginkgo's processes in turn.
func openOwn(ctx context.Context, name string, process int) (*gpu.Device, error) {
	if name == devices.All {
		pool, err := devices.Pool()
		if err != nil {
			return nil, err
		}
		name = pool[(process-1)%len(pool)]
	}
	return gpu.Open(ctx, name)
}

// placeInPool gives a case of cuda:all the GPU that ran it, which is among the devices that its spec used.
func (s *suiteState) placeInPool(c *result.Case, used []result.Device) {
	for _, dev := range used {
		inPool := s.devices[devices.All] != nil && dev.ID != devices.Emulator
		if inPool && (c.Device == devices.All || c.Device == dev.ID) {
			c.Device, c.Pool = dev.ID, devices.All
		}
	}
}

// column is what reports call a selected device: its ID once it is open, unless it is a pool.
func (s *suiteState) column(name string) string {
	if dev, err := s.devices[name](); err == nil && name != devices.All {
		return dev.Info().ID
	}
	return name
}
