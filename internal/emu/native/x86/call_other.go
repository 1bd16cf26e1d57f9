//go:build !amd64 || !(unix || windows)

package x86

import (
	"errors"
	"unsafe"
)

// Available is true if this host can run what the Assembler makes.
const Available = false

func mapExecutable([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }

// These are never called, since there is no Code.
var (
	call  func(code *byte, frame unsafe.Pointer) int32
	unmap func(memory []byte)
)
