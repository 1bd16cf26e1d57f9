package devices

import (
	"context"
	"errors"
	"fmt"

	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
)

// Open opens a name that Select returned. Auto is the emulator only where there is no GPU:
// a GPU that is there but does not work is an error. All is the first GPU; a caller that can use several opens Pool's.
func Open(ctx context.Context, name string) (device.Device, error) {
	if name == Emulator {
		return emu.New(emu.Config{}), nil
	}
	if name == Auto {
		dev, err := cuda.Open(ctx, 0)
		if errors.Is(err, cuda.ErrNoGPU) {
			return emu.New(emu.Config{}), nil
		}
		if err != nil {
			return nil, fmt.Errorf("there is a GPU, but it cannot be used (choose the device emu to do without): %w", err)
		}
		return dev, nil
	}
	if name == All {
		return cuda.Open(ctx, 0)
	}
	index, ok := gpuIndex(name)
	if !ok {
		return nil, fmt.Errorf("%q is not a device", name)
	}
	return cuda.Open(ctx, index)
}
