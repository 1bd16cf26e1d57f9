//go:build unix || windows

package x86

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Available is true if this host can run what the Assembler makes. Every processor with these also has F16C.
var Available = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1

//go:noescape
func call(code *byte, frame unsafe.Pointer) int32
