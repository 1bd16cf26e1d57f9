package cudart

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/host/machine"
)

// status is a cudaError_t. A handler's error is either one, which the program gets, or else ends the run as not judged.
// The driver's codes are the same wherever kspec gives one.
type status uint32

const (
	success                 status = 0
	invalidValue            status = 1
	outOfMemory             status = 2
	initializationError     status = 3
	invalidPitch            status = 12
	invalidSymbol           status = 13
	invalidDirection        status = 21
	deviceUnavailable       status = 46
	invalidDeviceFunction   status = 98
	noDevice                status = 100
	invalidDevice           status = 101
	peerUnsupported         status = 217
	invalidHandle           status = 400
	illegalState            status = 401
	illegalAddress          status = 700
	launchTimeout           status = 702
	assertFailed            status = 710
	alreadyRegistered       status = 712
	notRegistered           status = 713
	misalignedAddress       status = 716
	launchFailure           status = 719
	cooperativeLaunchTooBig status = 720
	notPermitted            status = 800
	captureUnsupported      status = 900
	captureInvalidated      status = 901
	captureMerge            status = 902
	captureUnmatched        status = 903
	captureUnjoined         status = 904
	captureIsolation        status = 905
	captureImplicit         status = 906
	capturedEvent           status = 907
	graphUpdateFailure      status = 910
	invalidClusterSize      status = 912
)

func (s status) Error() string { return recorded().errorText(s).name }

// statusOf returns what the program is to get for an error, and any error that is not the program's.
func statusOf(err error) (status, error) {
	if s, isStatus := errors.AsType[status](err); isStatus {
		return s, nil
	}
	switch {
	case errors.Is(err, machine.ErrOverlap):
		return alreadyRegistered, nil
	case errors.Is(err, machine.ErrInvalid):
		return invalidValue, nil
	case errors.Is(err, machine.ErrOutOfMemory):
		return outOfMemory, nil
	}
	return success, err
}

// faultOf is the lasting error that a launch would leave on a GPU, or success.
func faultOf(outcome *machine.Outcome) status {
	// The emulator goes on after a misaligned access, but a GPU does not.
	isMisaligned := func(f result.Finding) bool { return f.Kind == result.Misaligned && !f.Warning }
	switch {
	case slices.ContainsFunc(outcome.Findings, isMisaligned):
		return misalignedAddress
	case outcome.Ended == "":
		return success
	case outcome.Ended == result.Assert:
		return assertFailed
	case outcome.Ended == result.OutOfBounds:
		return illegalAddress
	case outcome.Ended == result.Hang:
		return launchTimeout
	}
	return launchFailure
}

// blame records a finding for a call whose work CUDA refuses, since a program that ignores the error goes on without it.
func (c *call) blame(err error, format string, args ...any) error {
	message := fmt.Sprintf("%s %s, and fails with %v", c.name, fmt.Sprintf(format, args...), err)
	c.machine.Report(result.Finding{Kind: result.BadCall, Message: message})
	return err
}

var errorFunctions = map[string]any{
	"cudaDriverGetVersion":  getVersion,
	"cudaRuntimeGetVersion": getVersion,
	"cudaGetLastError": func(c *call) (uint64, error) {
		last := c.thread.lastError
		c.thread.lastError = success
		return uint64(last), nil
	},
	"cudaPeekAtLastError": func(c *call) (uint64, error) { return uint64(c.thread.lastError), nil },
	"cudaGetErrorName":    func(c *call, s status) (uint64, error) { return c.keep(recorded().errorText(s).name) },
	"cudaGetErrorString":  func(c *call, s status) (uint64, error) { return c.keep(recorded().errorText(s).message) },
}
