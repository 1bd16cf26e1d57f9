package cuda

import "github.com/kspec-go/kspec/internal/device"

// WorkerPID must not be called during a launch.
func WorkerPID(dev device.Device) int { return dev.(*gpu).worker.command.Process.Pid }

var Sources, OpenWorker = sources, open
