package framework

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/internal/run/shard"
)

// settings are what the environment asks of a run.
type settings struct {
	seed    uint64
	devices []string
	split   *shard.Split
	err     error
}

func readSettings() settings {
	text := cmp.Or(strings.TrimSpace(os.Getenv("KSPEC_SEED")), "1")
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return settings{err: fmt.Errorf("KSPEC_SEED is %q; it must be a whole number from 0 to 2^64-1", text)}
	}
	devices, err := gpu.Select(os.Getenv("KSPEC_DEVICE"))
	if err != nil {
		return settings{err: fmt.Errorf("KSPEC_DEVICE: %w", err)}
	}
	split, err := shard.FromEnvironment(os.Getenv)
	return settings{seed: seed, devices: devices, split: split, err: err}
}
