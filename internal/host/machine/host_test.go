package machine_test

import (
	"os"

	"github.com/kspec-go/kspec/internal/host/machine"
)

// fakeHost has some pageable memory, and reaches shared memory through its files.
type fakeHost struct {
	memory     []byte
	files      map[uint64]*os.File
	protection map[uint64]machine.Protection
}

func newFakeHost() *fakeHost {
	return &fakeHost{memory: make([]byte, 1<<16), files: map[uint64]*os.File{}, protection: map[uint64]machine.Protection{}}
}

func (h *fakeHost) Read(address uint64, into []byte) error {
	copy(into, h.memory[address-pageable:])
	return nil
}

func (h *fakeHost) Write(address uint64, data []byte) error {
	copy(h.memory[address-pageable:], data)
	return nil
}

func (h *fakeHost) Map(address uint64, _ int64, path string) (err error) {
	h.files[address], err = os.OpenFile(path, os.O_RDWR, 0)
	return err
}

func (h *fakeHost) Unmap(address uint64, _ int64) error { return h.files[address].Close() }

func (h *fakeHost) Protect(address uint64, size int64, protection machine.Protection) error {
	for end := address + uint64(size); address < end; address += uint64(os.Getpagesize()) {
		h.protection[address] = protection
	}
	return nil
}

func (h *fakeHost) Print(string) error { return nil }

func pageOf(address uint64) uint64 { return address &^ uint64(os.Getpagesize()-1) }

// store writes to a shared allocation as the host's code would, unseen.
func (h *fakeHost) store(allocation uint64, offset int64, data []byte) error {
	_, err := h.files[pageOf(allocation)].WriteAt(data, int64(allocation-pageOf(allocation))+offset)
	return err
}
