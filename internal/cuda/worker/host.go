//go:build cuda

package worker

import (
	"errors"
	"syscall"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/kspec-go/kspec/internal/cuda/wire"
)

// hostMemory maps the file in which the client puts buffers. The client sets the file's size.
type hostMemory struct{ bytes []byte }

func (h *hostMemory) upload(spans []wire.Span, buffers []cu.DevicePtr) error {
	return h.each(spans, func(i int, host unsafe.Pointer) error {
		if err := link(h.bytes[spans[i].Offset:], spans[i].Pointers, buffers); err != nil {
			return err
		}
		return cu.MemcpyHtoD(buffers[i], host, spans[i].Size)
	})
}

func (h *hostMemory) download(spans []wire.Span, buffers []cu.DevicePtr) error {
	return h.each(spans, func(i int, host unsafe.Pointer) error { return cu.MemcpyDtoH(host, buffers[i], spans[i].Size) })
}

func (h *hostMemory) each(spans []wire.Span, move func(i int, host unsafe.Pointer) error) error {
	for i, span := range spans {
		if span.Size == 0 {
			continue
		}
		err := h.reach(span.Offset + span.Size)
		if err == nil {
			err = move(i, unsafe.Pointer(&h.bytes[span.Offset]))
		}
		if err != nil {
			return at(wire.Copying, err)
		}
	}
	return nil
}

// reach maps twice what is asked, so that it seldom has to map again.
func (h *hostMemory) reach(size int64) (err error) {
	if size <= int64(len(h.bytes)) {
		return nil
	}
	if h.bytes != nil {
		_ = syscall.Munmap(h.bytes)
	}
	if h.bytes, err = syscall.Mmap(wire.MemoryFD, 0, int(2*size), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED); err != nil {
		return errors.New("mapping the shared memory: " + err.Error()) // An errno must not pass for a CUresult.
	}
	return nil
}
