package front

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/run/shard"
)

// The variables that every front reads. Each has a flag that overrides it.
const (
	DeviceVariable = "KSPEC_DEVICE"
	SeedVariable   = "KSPEC_SEED"
	shardVariable  = "KSPEC_SHARD"
	laneVariable   = "KSPEC_LANE"
)

// Settings say where a run takes place, and on which data.
type Settings struct {
	// Devices are names from devices.Select.
	Devices []string
	Seed    uint64
	Split   *shard.Split
}

// ReadSettings reads the variables of an environment.
func ReadSettings(getenv func(string) string) (Settings, error) {
	names, err := devices.Select(getenv(DeviceVariable))
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w", DeviceVariable, err)
	}
	seed, err := parseSeed(cmp.Or(strings.TrimSpace(getenv(SeedVariable)), "1"))
	if err != nil {
		return Settings{}, fmt.Errorf("%s is %q; %w", SeedVariable, getenv(SeedVariable), err)
	}
	part, err := shard.Parse(getenv(shardVariable))
	if err != nil {
		return Settings{}, fmt.Errorf("%s is %q; %w", shardVariable, getenv(shardVariable), err)
	}
	return Settings{names, seed, &shard.Split{Shard: part, Lane: strings.TrimSpace(getenv(laneVariable))}}, nil
}

// Getenv is an environment that has these devices and this seed, and does not split a run.
func (s Settings) Getenv(name string) string {
	return map[string]string{DeviceVariable: strings.Join(s.Devices, ","), SeedVariable: fmt.Sprint(s.Seed)}[name]
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, errors.New("it must be a whole number from 0 to 2^64-1")
	}
	return seed, nil
}

// Overrides has the values of the flags that were given, by the variables that they override.
type Overrides map[string]string

// NewOverrides binds --device and --seed.
func NewOverrides(set *pflag.FlagSet) Overrides {
	o := Overrides{}
	const usage = "run on these `devices`: auto, emu, cuda, cuda:N, cuda:all or a comma list (default $KSPEC_DEVICE, or auto)"
	set.Func("device", usage, func(text string) error {
		o[DeviceVariable] = strings.TrimPrefix(o[DeviceVariable]+","+text, ",")
		_, err := devices.Select(o[DeviceVariable])
		return err
	})
	Offer(set, "device", devices.Auto, devices.Emulator, "cuda", "cuda:0", "cuda:1", devices.All)
	annotate(set, "device", repeatable)
	set.Func("seed", "the `number` that chooses the data (default $KSPEC_SEED, or 1)", func(text string) error {
		o[SeedVariable] = text
		_, err := parseSeed(text)
		return err
	})
	Offer[string](set, "seed")
	return o
}

// AddSplit binds --shard and --lane.
func (o Overrides) AddSplit(set *pflag.FlagSet) {
	set.Func("shard", "run only part `I/N` of the cases, from 1 (default $KSPEC_SHARD)", func(text string) error {
		o[shardVariable] = text
		_, err := shard.Parse(text)
		return err
	})
	Offer[string](set, "shard")
	set.Func("lane", "the `name` of this kind of machine in a merged report (default $KSPEC_LANE)", func(text string) error {
		o[laneVariable] = text
		return nil
	})
	Offer[string](set, "lane")
}

// Settings are those of the flags, or else of the environment.
func (o Overrides) Settings(getenv func(string) string) (Settings, error) {
	return ReadSettings(func(name string) string {
		if text, given := o[name]; given {
			return text
		}
		return getenv(name)
	})
}
