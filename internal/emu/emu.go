// Package emu runs PTX on the processor, a warp at a time, and finds the faults that hardware hides.
//
// Package program decodes a kernel into steps, package memory holds what they work on, and package race orders their
// accesses. This package runs the steps. docs/emulator-internals.md shows how the parts fit.
package emu

import (
	"context"
	"encoding/binary"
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
	// Portable turns off the processor's vector instructions.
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

func (c Config) info() device.Info {
	return device.Info{ID: device.EmulatorID, Model: "PTX emulator", Arch: 90, SMs: c.SMs, SharedPerBlock: memory.MaxSharedPerBlock}
}

// emulator runs each launch in a Context of its own.
type emulator struct {
	config   Config
	programs programCache
}

// New returns an emulator.
func New(config Config) device.Device { return &emulator{config: config.withDefaults()} }

func (e *emulator) Info() device.Info { return e.config.info() }

func (e *emulator) Close() error { return nil }

func (e *emulator) Run(ctx context.Context, request *device.Launch) (outcome *device.Outcome, err error) {
	defer recoverInternal(&err)
	c := &Context{config: e.config, space: memory.NewSpace(memory.WideGuard), programs: &e.programs}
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
	return module.Launch(ctx, &bound)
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
	args := make([]device.Arg, len(request.Args))
	for i, arg := range request.Args {
		args[i].Bytes = slices.Clone(arg.Bytes)
		for _, p := range arg.Pointers {
			binary.LittleEndian.PutUint64(args[i].Bytes[p.At:], addresses[p.Buffer]+uint64(p.Offset))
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
