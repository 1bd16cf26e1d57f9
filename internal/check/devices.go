package check

import (
	"context"
	"errors"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch/devices"
)

// OpenDevices opens a comma list of devices. For a check, auto and the empty list mean the emulator,
// and a GPU as well if there is one. The caller closes them.
func OpenDevices(ctx context.Context, list string) ([]device.Device, error) {
	names, err := devices.Select(list)
	if err != nil {
		return nil, err
	}
	if slices.Contains(names, devices.Auto) {
		names = slices.Insert(names, 0, devices.Emulator)
	}
	if at := slices.Index(names, devices.All); at >= 0 {
		pool, err := devices.Pool()
		if err != nil {
			return nil, err
		}
		names = slices.Replace(names, at, at+1, pool...)
	}
	var opened []device.Device
	for _, name := range names {
		if isOpen(opened, name) {
			continue
		}
		dev, err := devices.Open(ctx, name)
		if err == nil && isOpen(opened, dev.Info().ID) {
			err = dev.Close()
		} else if err == nil {
			opened = append(opened, dev)
		}
		if err != nil {
			for _, dev := range opened {
				err = errors.Join(err, dev.Close())
			}
			return nil, err
		}
	}
	return opened, nil
}

func isOpen(opened []device.Device, id string) bool {
	return slices.ContainsFunc(opened, func(d device.Device) bool { return d.Info().ID == id })
}

func isEmulator(dev device.Device) bool { return dev.Info().ID == devices.Emulator }
