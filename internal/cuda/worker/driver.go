//go:build cuda

package worker

// #include <stdio.h>
// #include <cuda.h>
import "C"

import (
	"errors"
	"fmt"
	"reflect"

	"gorgonia.org/cu"

	"github.com/kspec-go/kspec/internal/cuda/wire"
)

// Attributes that gorgonia.org/cu does not name.
const (
	sharedPerBlockOptIn  = cu.DeviceAttribute(C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
	managesVirtualMemory = cu.DeviceAttribute(C.CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)
)

// status is the CUresult of a call that gorgonia.org/cu lacks.
type status int

func (s status) Error() string {
	var name, meaning *C.char
	C.cuGetErrorName(C.CUresult(s), &name)      //nolint:gocritic // It flags what cgo generates.
	C.cuGetErrorString(C.CUresult(s), &meaning) //nolint:gocritic // It flags what cgo generates.
	return fmt.Sprintf("%s (%s, %d)", C.GoString(meaning), C.GoString(name), int(s))
}

func check(result C.CUresult) error {
	if result == C.CUDA_SUCCESS {
		return nil
	}
	return status(result)
}

// failure describes an error for the client. One that has a stage already keeps it.
func failure(stage wire.Stage, err error) *wire.Failure {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*wire.Failure](err); ok {
		return known
	}
	// The errors of gorgonia.org/cu are integers of a type that it does not export.
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if code := reflect.ValueOf(cause); code.CanInt() {
			return &wire.Failure{Stage: stage, Code: int(code.Int()), Text: status(code.Int()).Error()}
		}
	}
	return &wire.Failure{Stage: stage, Text: err.Error()}
}

// at is failure as an error.
func at(stage wire.Stage, err error) error {
	if err == nil {
		return nil
	}
	return failure(stage, err)
}

// flushPrinted hands the client what the driver wrote to C's streams for printf and assert.
func flushPrinted() { C.fflush(nil) }
