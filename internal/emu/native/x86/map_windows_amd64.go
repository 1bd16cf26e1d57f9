package x86

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapExecutable(code []byte) ([]byte, error) {
	size := uintptr(len(code))
	address, err := windows.VirtualAlloc(0, size, windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	memory := unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
	copy(memory, code)
	if err := windows.VirtualProtect(address, size, windows.PAGE_EXECUTE_READ, new(uint32)); err != nil {
		unmap(memory)
		return nil, err
	}
	return memory, nil
}

func unmap(memory []byte) {
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&memory[0])), 0, windows.MEM_RELEASE)
}
