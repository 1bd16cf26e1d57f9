package machine

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/kspec-go/kspec/internal/emu/memory"
)

// leastMapped is the size from which an allocation is kept out of Go's heap, so that freeing it takes effect at once.
const leastMapped = 1 << 20

func newStorage(size int64, shared bool) (storage, error) {
	switch {
	case shared:
		return newSharedStorage(size)
	case size < leastMapped:
		return storage{data: make([]byte, size)}, nil
	}
	const flags = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
	mapping, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, flags)
	return storage{data: mapping, mapping: mapping}, err
}

// newSharedStorage uses a file in memory, which has no name and so cannot be left behind.
func newSharedStorage(size int64) (storage, error) {
	descriptor, err := unix.MemfdCreate("kspec", unix.MFD_CLOEXEC)
	if err != nil {
		return storage{}, err
	}
	s := storage{file: os.NewFile(uintptr(descriptor), "kspec"), path: fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), descriptor)}
	length := (memory.AllocationAlignment + size + hostPage - 1) / hostPage * hostPage
	if err = s.file.Truncate(length); err == nil {
		s.mapping, err = unix.Mmap(descriptor, 0, int(length), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		s.closeFile()
		return storage{}, err
	}
	s.data = s.mapping[memory.AllocationAlignment:][:size]
	return s, nil
}

func (s storage) free() {
	if s.mapping != nil {
		_ = unix.Munmap(s.mapping) // It fails only for what is not mapped.
	}
}
