// Package device is the one interface behind which the emulator and the CUDA worker run PTX.
package device

import (
	"context"
	"errors"
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
)

// Device runs kernels. Its methods may be called from several goroutines.
type Device interface {
	Info() Info
	// Run executes one launch on fresh memory and leaves the results in the launch's buffers.
	// Faults of the kernel are findings, after which the buffers mean nothing unless all are warnings
	// and the outcome is not CutShort.
	// An error means that the launch was not judged.
	Run(ctx context.Context, launch *Launch) (*Outcome, error)
	Close() error
}

// Info describes a device.
type Info = result.Device

// Outcome is what a launch showed.
type Outcome struct {
	Findings []result.Finding
	// CutShort is set if a tolerated fault ended the launch all the same, as a hang does. The buffers then mean nothing.
	CutShort bool
	// Accumulates is set if the emulator ran an atomic on an output, and the kernel did not use what it returned.
	// What a sample of the blocks leaves there is then only part of the result.
	Accumulates bool
	// Hint names a freedom of the hardware that the emulator took, which may explain a wrong result.
	Hint string
	// Printed is the output of device printf.
	Printed string
	// Work counts the warp instructions that the emulator ran. Without a failing finding it is the same on every machine.
	Work int64
	// Coverage is set by the emulator on request.
	Coverage *Coverage
	// Sketch is set by the emulator on request.
	Sketch *Sketch
	// Counts is set by the emulator on request, in order of file and line.
	Counts []result.LineCounts
}

// Failed reports whether any finding is more than a warning.
func (o *Outcome) Failed() bool {
	for _, f := range o.Findings {
		if !f.Warning {
			return true
		}
	}
	return false
}

// The limits past which a launch is not judged. Its error wraps one of them.
var (
	// ErrTimeout is that of the clock, so it depends on the host.
	ErrTimeout = errors.New("the kernel did not finish in time")
	// ErrWorkLimit is Emulation.MaxWork, which is the same on every host.
	ErrWorkLimit = errors.New("the kernel did too much work")
	// ErrTooLarge is for more blocks or memory than the device takes.
	ErrTooLarge = errors.New("the launch is too large")
	// ErrNoSample is for a sample of blocks that may wait for the others.
	ErrNoSample = fmt.Errorf("%w to run whole, and its blocks communicate through global memory", ErrTooLarge)
)

// UnsupportedError says that a device cannot run something that the kernel needs.
type UnsupportedError struct {
	What string
	File string
	Line int
}

func (e *UnsupportedError) Error() string {
	if e.Line == 0 {
		return "not supported: " + e.What
	}
	return fmt.Sprintf("%s:%d: not supported: %s", e.File, e.Line, e.What)
}

// EmulatorID is the ID of the emulator.
const EmulatorID = "emu"

// Emulates reports whether a device honours a launch's Emulation, and so sees races, counts work and can run a sample of blocks.
func Emulates(d Device) bool { return d.Info().ID == EmulatorID }
