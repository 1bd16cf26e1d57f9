package session

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/view"
)

func bindDevice(*pflag.FlagSet) action {
	return func(r *execution, args []string) (err error) {
		names := r.defaults.Devices
		if len(args) > 0 {
			if names, err = devices.Select(args[0]); err != nil {
				return err
			}
		}
		opened := r.open(names)
		if err := opened.Err(); err != nil {
			return err
		}
		r.defaults.Devices = names
		rows := [][]string{{"device", "model", "arch", "SMs"}}
		for _, info := range opened.Describe() {
			rows = append(rows, []string{info.ID, info.Model, fmt.Sprintf("sm_%d", info.Arch), fmt.Sprint(info.SMs)})
		}
		r.answer(view.Tabulate(rows))
		return nil
	}
}

// open tries again where a device did not open.
func (r *execution) open(names []string) *run.Devices {
	key := fmt.Sprint(names)
	if opened := r.opened[key]; opened != nil {
		if opened.Err() == nil {
			return opened
		}
		opened.Close()
	}
	r.opened[key] = run.OpenDevices(r.ctx, names)
	return r.opened[key]
}

func (s *Session) usedDevices() (described []result.Device) {
	for _, opened := range s.opened {
		described = append(described, opened.Describe()...)
	}
	slices.SortFunc(described, func(a, b result.Device) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(described)
}

// prepare gives the options their seed, and returns the devices.
func (r *execution) prepare(overrides front.Overrides, options *check.Options) (*run.Devices, error) {
	settings, err := overrides.Settings(r.defaults.Getenv)
	if err != nil {
		return nil, err
	}
	options.Seed = settings.Seed
	return r.open(settings.Devices), nil
}
