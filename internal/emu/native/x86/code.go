package x86

import (
	"runtime"
	"unsafe"
)

// Code is machine code in memory that may be executed and not written. The garbage collector frees it.
type Code struct{ memory []byte }

// NewCode copies code to such memory. Only a processor for which Available holds can run it.
func NewCode(code []byte) (*Code, error) {
	memory, err := mapExecutable(code)
	if err != nil {
		return nil, err
	}
	c := &Code{memory}
	runtime.AddCleanup(c, unmap, memory)
	return c, nil
}

// Call runs the code with its own address in AX and frame in SI, and returns its AX.
// It must return soon, since Go can neither preempt it nor collect garbage meanwhile.
func (c *Code) Call(frame unsafe.Pointer) int32 {
	result := call(&c.memory[0], frame)
	runtime.KeepAlive(c)
	return result
}
