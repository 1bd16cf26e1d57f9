package emu

import (
	"context"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
)

// Way is how the last attempt at a launch ran.
type Way struct {
	Serial, MakesSums bool
	// Screened counts the shared variables that had a screen.
	Screened int
}

// WayOf runs a launch.
func WayOf(ctx context.Context, request *device.Launch) (way Way, err error) {
	space, bound := memory.NewSpace(memory.WideGuard), *request
	module, _ := NewContext(Config{}, space).LoadModule(request.Module)
	if bound.Args, err = bindBuffers(space, request); err != nil {
		return way, err
	}
	k, err := newKernel(request.Module, kernelKey{entry: request.Entry, cover: request.Emulation.Cover})
	if err != nil {
		return way, err
	}
	l, err := newLaunch(module, &bound, k)
	if err != nil {
		return way, err
	}
	_, err = l.run(ctx)
	for _, has := range l.screened() {
		way.Screened += int(truth(has) & 1)
	}
	way.Serial, way.MakesSums = l.serial, l.makesSums
	return way, err
}
