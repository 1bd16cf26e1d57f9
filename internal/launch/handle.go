package launch

import (
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// Handle is a device, and those who watch its launches. gpu.Device has the same underlying type, so that kspec's
// own packages can convert between the two, and the device interface need not be public.
type Handle struct {
	device   device.Device
	watchers []func(Record)
}

// Defaults may stand among the arguments of gpu.Device.Launch. It gives T and constants to a kernel that does not set them.
type Defaults struct {
	Element   fixtures.DType
	Constants map[string]int
}

// Record is how a launch ended.
type Record struct {
	// Kernel is nil if it could not be loaded.
	Kernel *Kernel
	// Findings include warnings.
	Findings []result.Finding
	Printed  string
	// Written is that of the Plan.
	Written map[*fixtures.Tensor]string
	// Err is what the caller of the launch gets.
	Err error
}

// NewHandle makes a handle that nobody watches.
func NewHandle(dev device.Device) *Handle { return &Handle{device: dev} }

// Device is the device behind the handle.
func (h *Handle) Device() device.Device { return h.device }

// Watch returns a handle to the same device that also tells watcher of each launch.
func (h *Handle) Watch(watcher func(Record)) *Handle {
	return &Handle{h.device, append(slices.Clip(h.watchers), watcher)}
}

// Notify tells the watchers of a launch.
func (h *Handle) Notify(record Record) {
	for _, watcher := range h.watchers {
		watcher(record)
	}
}
