package session

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/front/flags"
	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/view"
)

func bindDevice(*pflag.FlagSet) action {
	return func(r *run, args []string) error {
		list := r.deviceList
		if len(args) > 0 {
			list = args[0]
		}
		opened, err := r.open(list)
		if err != nil {
			return err
		}
		r.deviceList = list
		rows := [][]string{{"device", "model", "arch", "SMs"}}
		for _, dev := range opened {
			info := dev.Info()
			rows = append(rows, []string{info.ID, info.Model, fmt.Sprintf("sm_%d", info.Arch), fmt.Sprint(info.SMs)})
		}
		r.answer(view.Table(rows))
		return nil
	}
}

// open reads a list as a check does: auto is the emulator, and then a GPU if there is one.
func (r *run) open(list string) ([]device.Device, error) {
	names, err := devices.Select(list)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(names)
	if r.opened[key] == nil {
		if r.opened[key], err = check.OpenDevices(r.ctx, list); err != nil {
			return nil, err
		}
	}
	return r.opened[key], nil
}

func (s *Session) usedDevices() []result.Device {
	byID := map[string]result.Device{}
	for _, opened := range s.opened {
		for _, dev := range opened {
			byID[dev.Info().ID] = result.Device(dev.Info())
		}
	}
	var described []result.Device
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		described = append(described, byID[id])
	}
	return described
}

// kernelFlags are those of every magic that runs a kernel.
type kernelFlags struct {
	run     flags.Run
	options check.Options
}

func (f *kernelFlags) add(set *pflag.FlagSet) {
	f.run.Add(set)
	flags.Kernel(set, &f.options)
}

// prepare settles the seed, and returns the devices.
func (f *kernelFlags) prepare(r *run) ([]device.Device, error) {
	var list string
	list, f.options.Seed = f.run.Or(r.deviceList, r.seed)
	return r.open(list)
}
