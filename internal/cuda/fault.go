package cuda

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/cuda/wire"
	"github.com/kspec-go/kspec/internal/device"
)

// The values of CUresult that have a meaning of their own here.
const (
	codeNoDevice            = 100
	codeNoBinaryForGPU      = 209
	codeInvalidPTX          = 218
	codePTXTooNew           = 222
	codeIllegalAddress      = 700
	codeOutOfResources      = 701
	codeWatchdog            = 702
	codeAssert              = 710
	codeStackError          = 714
	codeIllegalInstruction  = 715
	codeMisaligned          = 716
	codeInvalidAddressSpace = 717
	codeInvalidPC           = 718
	codeLaunchFailed        = 719
	codeCooperativeTooLarge = 720
	codeInvalidClusterSize  = 912
)

// FaultError is how a Timer tells of a kernel's fault. Run gives the finding in its outcome instead.
type FaultError struct {
	Finding result.Finding
	// Subject is the number of the one to blame.
	Subject int
}

func (e *FaultError) Error() string { return fmt.Sprintf("%s: %s", e.Finding.Kind, e.Finding.Message) }

func blaming(subject int, err error) error {
	if fault, ok := errors.AsType[*FaultError](err); ok {
		fault.Subject = subject
	}
	return err
}

type fault struct {
	stage   wire.Stage
	kind    result.Kind
	message string
}

// faults has the errors that are the kernel's doing. Any other, such as one of the card's memory, leaves the launch unjudged.
var faults = map[int]fault{
	codeIllegalAddress:      {wire.Executing, result.OutOfBounds, "the kernel used an address outside its memory; the emulator can name the line"},
	codeMisaligned:          {wire.Executing, result.Misaligned, "the kernel used an address that is not a multiple of the access's size; the emulator can name the line"},
	codeAssert:              {wire.Executing, result.Assert, "an assertion failed"},
	codeStackError:          {wire.Executing, result.DeviceFault, "the kernel overran or damaged its stack"},
	codeIllegalInstruction:  {wire.Executing, result.DeviceFault, "the kernel ran an illegal instruction"},
	codeInvalidAddressSpace: {wire.Executing, result.DeviceFault, "the kernel gave an instruction an address in the wrong state space"},
	codeInvalidPC:           {wire.Executing, result.DeviceFault, "the kernel jumped outside its code"},
	codeLaunchFailed:        {wire.Executing, result.DeviceFault, "the kernel trapped, or caused an exception on the GPU"},
	codeOutOfResources:      {wire.Launching, result.BadLaunch, "the block needs more registers or other resources than an SM has; use fewer threads"},
	codeCooperativeTooLarge: {wire.Launching, result.BadLaunch, "the cooperative grid has more blocks than the GPU can run at once"},
	codeInvalidClusterSize:  {wire.Launching, result.BadLaunch, "the GPU cannot run a cluster of this size with this much shared memory"},
}

var assertion = regexp.MustCompile("(?m)^(.*?):(\\d+): .*block: \\[(.*?)\\], thread: \\[(.*?)\\] Assertion `(.*)` failed")

// spoils reports whether a failure may have left the worker's context unusable.
func spoils(failure *wire.Failure) bool {
	switch failure.Stage {
	case wire.Loading:
		return failure.Code != codeInvalidPTX && failure.Code != codePTXTooNew && failure.Code != codeNoBinaryForGPU
	case wire.Launching:
		return faults[failure.Code].stage != wire.Launching
	}
	return true
}

// explain turns a worker's failure into an error in the user's terms. complaints is the worker's standard error.
func explain(info device.Info, l *device.Launch, failure *wire.Failure, complaints string) error {
	switch known := faults[failure.Code]; {
	case l == nil:
		return failure
	case known.stage == failure.Stage:
		return &FaultError{Finding: newFinding(l, known, failure, complaints)}
	case failure.Code == codeWatchdog:
		return fmt.Errorf("%w: the display's watchdog stopped it", device.ErrTimeout)
	case failure.Code == codePTXTooNew:
		return &device.UnsupportedError{What: fmt.Sprintf("%s is PTX %s, which is newer than this driver (CUDA %s); "+
			"update the driver, or compile with a toolkit of CUDA %s or older, named by KSPEC_CUDA", l.Module.Name, l.Module.Version, info.Driver, info.Driver)}
	case failure.Code == codeNoBinaryForGPU && l.Module.IsMachineCode:
		return &device.UnsupportedError{What: fmt.Sprintf("%s was built for %s, and this GPU is an sm_%d", l.Module.Name, l.Module.Target, info.Arch)}
	case failure.Code == codeInvalidPTX || failure.Code == codeNoBinaryForGPU:
		return &device.UnsupportedError{What: fmt.Sprintf("the driver cannot compile %s (for %s) for this sm_%d GPU: %s\n%s",
			l.Module.Name, l.Module.Target, info.Arch, failure.Text, failure.Log)}
	}
	return failure
}

// newFinding has no line but for an assertion, as the GPU does not say where a kernel faulted.
func newFinding(l *device.Launch, known fault, failure *wire.Failure, complaints string) result.Finding {
	finding := result.Finding{Kind: known.kind, Message: known.message, Details: []string{"the driver says: " + failure.Text}}
	file, line := l.Module.Origin(l.Entry)
	finding.File = file
	if known.kind == result.BadLaunch {
		finding.Line = line
	}
	if parts := assertion.FindStringSubmatch(complaints); parts != nil && known.kind == result.Assert {
		finding.File, finding.Message = parts[1], "assertion failed: "+parts[5]
		finding.Line, _ = strconv.Atoi(parts[2])
		finding.Details = []string{fmt.Sprintf("block (%s), thread (%s)", parts[3], parts[4])}
	}
	return finding
}
