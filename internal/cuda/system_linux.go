package cuda

import (
	"fmt"
	"os"
	"syscall"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// anonymousFile returns a file in memory, which has no name to leave behind.
func anonymousFile(label string, appending bool) (*os.File, error) {
	fd, err := unix.MemfdCreate("kspec-"+label, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), label)
	if appending {
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_APPEND); err != nil {
			file.Close()
			return nil, os.NewSyscallError("fcntl", err)
		}
	}
	return file, nil
}

func mapShared(file *os.File, size int64) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

// unmap and freePages fail only for bytes that are not whole pages of a mapping.
func unmap(bytes []byte) { _ = unix.Munmap(bytes) }

func freePages(bytes []byte) { _ = unix.Madvise(bytes, unix.MADV_REMOVE) }

// childAttributes end the worker with the thread that starts it, and leave Ctrl-C to the parent.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

func countGPUs() (int, error) {
	driver, err := purego.Dlopen("libcuda.so.1", purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return 0, fmt.Errorf("%w: the NVIDIA driver (libcuda.so.1) is not installed", ErrNoGPU)
	}
	var (
		start func(flags uint32) int32
		count func(n *int32) int32
		n     int32
	)
	purego.RegisterLibFunc(&start, driver, "cuInit")
	purego.RegisterLibFunc(&count, driver, "cuDeviceGetCount")
	code := start(0)
	if code == 0 {
		code = count(&n)
	}
	switch {
	case code == codeNoDevice || code == 0 && n == 0:
		return 0, fmt.Errorf("%w: the NVIDIA driver sees none", ErrNoGPU)
	case code != 0:
		return 0, fmt.Errorf("%w: the NVIDIA driver does not start (CUDA error %d)", ErrNoGPU, code)
	}
	return int(n), nil
}
