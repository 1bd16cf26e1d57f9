// Package gpu runs CUDA kernels on tensors, on a GPU or on kspec's emulator. It does not need Ginkgo.
//
// Every launch gets fresh memory with guard bands and poisoned outputs, and is inspected afterwards.
// An error of type *Fault blames the kernel. Any other error means that the kernel was not judged.
package gpu

import (
	"context"
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/launch/devices"
)

// Device is a GPU or the emulator. Several goroutines may use it at once.
type Device launch.Handle

// Open opens auto, emu, cuda or cuda:N. auto is the first GPU if there is one, else the emulator; cuda never falls back.
func Open(ctx context.Context, name string) (*Device, error) {
	names, err := devices.Select(name)
	if err != nil {
		return nil, err
	}
	if len(names) > 1 {
		return nil, fmt.Errorf("%q names several devices; open each by itself", name)
	}
	dev, err := devices.Open(ctx, names[0])
	if err != nil {
		return nil, err
	}
	return (*Device)(launch.NewHandle(dev)), nil
}

func (d *Device) handle() *launch.Handle { return (*launch.Handle)(d) }

// Info describes the device.
func (d *Device) Info() result.Device { return d.handle().Device().Info() }

// Close releases the device, and every handle to it that Watch made.
func (d *Device) Close() error { return d.handle().Device().Close() }

// Watch returns a handle to the same device that calls watcher after each launch, with its findings,
// warnings included, and the output of device printf.
func (d *Device) Watch(watcher func(findings []result.Finding, printed string)) *Device {
	return (*Device)(d.handle().Watch(func(r launch.Record) { watcher(r.Findings, r.Printed) }))
}
