// Package emu runs PTX on the processor, a warp at a time, and finds the faults that hardware hides.
//
// Package program decodes a kernel into steps. A launch deals clusters of blocks out to machines, one for each core.
// A machine runs the warps of a cluster in turn, each until it must wait. Every access is checked against the bounds of
// its variable (region.go), against the accesses that are not ordered before it (race.go, order.go), and for bits that
// nothing wrote (undefined.go). A launch whose blocks turn out to affect each other starts again on one machine,
// so that its findings never depend on the host's timing.
package emu

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Config shapes an emulator. The zero value is an sm_90 with 40 SMs, on every core.
type Config struct {
	SMs     int
	Workers int
	// Portable turns off the processor's vector instructions.
	Portable bool
}

const (
	defaultSMs     = 40
	sharedPerBlock = 227 << 10
	mostPrograms   = 256
)

type emulator struct {
	config   Config
	mu       sync.Mutex
	programs map[programKey]func() (*program.Program, error)
}

type programKey struct {
	entry *ptx.Function
	cover bool
}

// New returns an emulator.
func New(config Config) device.Device {
	if config.SMs < 1 {
		config.SMs = defaultSMs
	}
	if config.Workers < 1 {
		config.Workers = runtime.GOMAXPROCS(0)
	}
	return &emulator{config: config, programs: map[programKey]func() (*program.Program, error){}}
}

func (e *emulator) Info() device.Info {
	return device.Info{ID: "emu", Model: "PTX emulator", Arch: 90, SMs: e.config.SMs, SharedPerBlock: sharedPerBlock}
}

func (e *emulator) Close() error { return nil }

func (e *emulator) Run(ctx context.Context, request *device.Launch) (outcome *device.Outcome, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			outcome, err = nil, internalError(failure)
		}
	}()
	if request.Module.IsMachineCode {
		return nil, &device.UnsupportedError{What: request.Module.Name + " is a cubin, which only a GPU can run; give the emulator its .cu or .ptx file"}
	}
	if refusal := device.Refusal(e.Info(), request); refusal != nil {
		return request.EndedBy(*refusal), nil
	}
	decoded, err := e.decode(request)
	if err != nil {
		return nil, err
	}
	timeout := request.Timeout
	if timeout == 0 {
		timeout = device.DefaultTimeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w: the emulator stopped it after %v", device.ErrTimeout, timeout))
	defer cancel()
	l, err := newLaunch(ctx, e.config, request, decoded)
	if err != nil {
		return nil, err
	}
	return l.run()
}

func (e *emulator) decode(l *device.Launch) (*program.Program, error) {
	key, module := programKey{l.Entry, l.Emulation.Cover}, l.Module
	e.mu.Lock()
	decode := e.programs[key]
	if decode == nil {
		if len(e.programs) == mostPrograms {
			clear(e.programs)
		}
		decode = sync.OnceValues(func() (*program.Program, error) {
			return program.Decode(module, key.entry, program.Options{Cover: key.cover, Portable: e.config.Portable})
		})
		e.programs[key] = decode
	}
	e.mu.Unlock()
	return decode()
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
