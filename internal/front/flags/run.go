package flags

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/internal/launch/devices"
)

// Run is --device and --seed. The zero value leaves both to the environment.
type Run struct {
	device *string
	seed   *uint64
}

// Add binds the flags.
func (r *Run) Add(set *pflag.FlagSet) {
	set.Func("device", "run on these `devices`: auto, emu, cuda, cuda:N, cuda:all or a comma list (default $KSPEC_DEVICE, or auto)", func(text string) error {
		r.device = &text
		_, err := devices.Select(text)
		return err
	})
	Offer(set, "device", devices.Auto, devices.Emulator, "cuda", "cuda:0", "cuda:1", devices.All)
	set.Func("seed", "the `number` that chooses the data (default $KSPEC_SEED, or 1)", func(text string) error {
		seed, err := parseSeed(text)
		r.seed = &seed
		return err
	})
	Offer[string](set, "seed")
}

// Device is the comma list of --device, or else of KSPEC_DEVICE. It is valid, and empty means auto.
func (r *Run) Device() (string, error) {
	if r.device != nil {
		return *r.device, nil
	}
	list := os.Getenv("KSPEC_DEVICE")
	if _, err := devices.Select(list); err != nil {
		return "", fmt.Errorf("KSPEC_DEVICE: %w", err)
	}
	return list, nil
}

// Seed is --seed, or else KSPEC_SEED, or else 1.
func (r *Run) Seed() (uint64, error) {
	if r.seed != nil {
		return *r.seed, nil
	}
	text := os.Getenv("KSPEC_SEED")
	if strings.TrimSpace(text) == "" {
		return 1, nil
	}
	seed, err := parseSeed(text)
	if err != nil {
		return 0, fmt.Errorf("KSPEC_SEED is %q; %w", text, err)
	}
	return seed, nil
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, errors.New("it must be a whole number from 0 to 2^64-1")
	}
	return seed, nil
}
