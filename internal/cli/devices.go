package cli

import (
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// describeDevices is a report's record of the devices.
func describeDevices(opened []device.Device) []result.Device {
	var described []result.Device
	for _, dev := range opened {
		described = append(described, result.Device(dev.Info()))
	}
	return described
}

// closeDevices drops errors, which cannot change a verdict.
func closeDevices(opened []device.Device) {
	for _, dev := range opened {
		dev.Close()
	}
}
