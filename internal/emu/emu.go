// Package emu runs PTX on the processor, a warp at a time, and finds the faults that hardware hides.
//
// Package program decodes a kernel into steps, package memory holds what they work on, and package race orders their
// accesses. This package runs the steps. docs/emulator-internals.md shows how the parts fit.
package emu

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
)

// Config shapes an emulator. The zero value is an sm_90 with 40 SMs, on every core.
type Config struct {
	SMs     int
	Workers int
	// Portable turns off machine code, and the other short cuts that tests hold equal to the plain way.
	Portable bool
}

const defaultSMs = 40

func (c Config) withDefaults() Config {
	if c.SMs < 1 {
		c.SMs = defaultSMs
	}
	if c.Workers < 1 {
		c.Workers = runtime.GOMAXPROCS(0)
	}
	return c
}

// Info describes the emulator.
func (c Config) Info() device.Info {
	return device.Info{
		ID: device.EmulatorID, Model: "PTX emulator", Arch: 90,
		SMs: c.withDefaults().SMs, SharedPerBlock: memory.MaxSharedPerBlock,
	}
}

// emulator runs each launch in a Context of its own.
type emulator struct {
	config Config
	host   host
}

// New returns an emulator.
func New(config Config) device.Device { return &emulator{config: config.withDefaults()} }

func (e *emulator) Info() device.Info { return e.config.Info() }

func (e *emulator) Close() error { return nil }

func (e *emulator) Run(ctx context.Context, request *device.Launch) (outcome *device.Outcome, err error) {
	defer recoverInternal(&err)
	c := &Context{config: e.config, space: memory.NewSpace(memory.WideGuard), host: &e.host}
	module, err := c.LoadModule(request.Module)
	if err != nil {
		return nil, err
	}
	bound := *request
	bound.Args, err = bindBuffers(c.space, request)
	if err != nil {
		return nil, err
	}
	if err := module.setSymbols(request); err != nil {
		return nil, err
	}
	if outcome, err = module.Launch(ctx, &bound); err != nil {
		return nil, err
	}
	return outcome, nil
}

// setSymbols goes in the module's order, so that addresses do not vary between runs.
func (m *Module) setSymbols(request *device.Launch) error {
	for _, v := range m.source.VariablesOf(request.Entry) {
		data, isGiven := request.Symbols[v]
		if !isGiven {
			continue
		}
		address, err := m.Address(v)
		if err != nil {
			return err
		}
		if err := m.context.space.Write(address, data); err != nil {
			return err
		}
	}
	return nil
}

// bindBuffers maps a launch's buffers, and returns its arguments with their addresses filled in.
func bindBuffers(space *memory.Space, request *device.Launch) ([]device.Arg, error) {
	var addresses []uint64
	for _, b := range request.Buffers {
		address, err := space.Map(b)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	for _, b := range request.Buffers {
		if err := device.Link(b.Data, b.Pointers, addresses); err != nil {
			return nil, err
		}
	}
	args := make([]device.Arg, len(request.Args))
	for i, arg := range request.Args {
		args[i].Bytes = slices.Clone(arg.Bytes)
		if err := device.Link(args[i].Bytes, arg.Pointers, addresses); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// InternalError is a fault of the emulator itself. It ends the launch, never the process.
type InternalError struct {
	Cause any
	Stack string
}

func (e *InternalError) Error() string {
	return fmt.Sprintf("the emulator failed, which is a fault in kspec: %v\n%s", e.Cause, e.Stack)
}

func internalError(cause any) error {
	stack := make([]byte, 4<<10)
	return &InternalError{cause, string(stack[:runtime.Stack(stack, false)])}
}

// recoverInternal, when deferred, turns a panic into an InternalError.
func recoverInternal(err *error) {
	if cause := recover(); cause != nil {
		*err = internalError(cause)
	}
}
