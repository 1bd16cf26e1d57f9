package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch/devices"
)

// Devices are those of a run. The cases of one that did not open are not judged, and the others go on.
type Devices struct {
	Open []device.Device
	// Pool is true if each check runs on just one of the GPUs.
	Pool bool

	lacking []lack
}

// lack is why the device of a name cannot be used.
type lack struct {
	name string
	err  error
}

// OpenDevices opens the names that devices.Select returned. The caller closes them.
func OpenDevices(ctx context.Context, names []string) *Devices {
	d := &Devices{}
	for _, name := range names {
		members := []string{name}
		if name == devices.All {
			var err error
			if members, err = devices.Pool(); err != nil {
				d.Add(name, nil, err)
			}
		}
		for _, member := range members {
			dev, err := devices.Open(ctx, member)
			d.Add(member, dev, err)
			d.Pool = d.Pool || name == devices.All && err == nil
		}
	}
	return d
}

// Add takes what opening a name gave. Auto means the emulator, and after it a GPU if there is one.
func (d *Devices) Add(name string, dev device.Device, err error) {
	if name == devices.Auto && (err != nil || !device.Emulates(dev)) {
		d.Open = append(d.Open, emu.New(emu.Config{}))
	}
	if err != nil {
		d.lacking = append(d.lacking, lack{name, fmt.Errorf("cannot open the device %s: %w", name, err)})
		return
	}
	d.Open = append(d.Open, dev)
}

// GPUs leaves out the emulator, and all but the first of a pool, so that times compare. It is nil if none was named.
func (d *Devices) GPUs() *Devices {
	gpus := &Devices{Open: slices.DeleteFunc(slices.Clone(d.Open), device.Emulates), lacking: d.lacking}
	if d.Pool {
		gpus.Open = gpus.Open[:1]
	}
	if len(gpus.Open)+len(gpus.lacking) == 0 {
		return nil
	}
	return gpus
}

// Err says why devices did not open.
func (d *Devices) Err() (err error) {
	for _, l := range d.lacking {
		err = errors.Join(err, l.err)
	}
	return err
}

// Close drops errors, which cannot change a verdict.
func (d *Devices) Close() {
	for _, dev := range d.Open {
		dev.Close()
	}
}

// Describe is a report's record of the devices.
func (d *Devices) Describe() (described []result.Device) {
	for _, dev := range d.Open {
		described = append(described, dev.Info())
	}
	return described
}

// Columns are the devices as reports name them, with a pool as one.
func (d *Devices) Columns() (columns []string) {
	for _, dev := range d.Open {
		column := dev.Info().ID
		if d.Pool && !device.Emulates(dev) {
			column = devices.All
		}
		columns = append(columns, column)
	}
	for _, l := range d.lacking {
		columns = append(columns, l.name)
	}
	return slices.Compact(columns)
}

// teams are the sets of devices that run checks side by side: each GPU of a pool with the emulator, or else all as one.
func (d *Devices) teams() (teams [][]device.Device) {
	if !d.Pool {
		return [][]device.Device{d.Open}
	}
	for _, gpu := range slices.DeleteFunc(slices.Clone(d.Open), device.Emulates) {
		isOtherGPU := func(dev device.Device) bool { return dev != gpu && !device.Emulates(dev) }
		teams = append(teams, slices.DeleteFunc(slices.Clone(d.Open), isOtherGPU))
	}
	return teams
}

// complete gives a case a result in each column that has none. That is because of err, unless the device did not open.
func (d *Devices) complete(results []result.Case, blank result.Case, err error) []result.Case {
	for _, column := range d.Columns() {
		if slices.ContainsFunc(results, func(r result.Case) bool { return r.Column() == column }) {
			continue
		}
		cause := err
		if at := slices.IndexFunc(d.lacking, func(l lack) bool { return l.name == column }); at >= 0 {
			cause = d.lacking[at].err
		}
		blank.Device = column
		judge.Conclude(&blank, cause)
		results = append(results, blank)
	}
	return results
}
