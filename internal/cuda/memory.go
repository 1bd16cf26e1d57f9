package cuda

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/kspec-go/kspec/internal/device"
)

// keptBytes is how much shared memory stays allocated between requests, since fresh pages are slow.
const keptBytes = 512 << 20

// sharedMemory is where buffers pass to and from each worker of a GPU. Launches fill and empty their parts side by side.
type sharedMemory struct {
	file *os.File

	mu sync.Mutex
	// bytes maps the file, which has pages only where they were used.
	bytes []byte
	// lent is in ascending order.
	lent   []*window
	closed bool
}

// window is a part of the shared memory.
type window struct {
	offset int64
	bytes  []byte
}

func (w *window) end() int64 { return w.offset + int64(len(w.bytes)) }

// reserve makes room for all that a GPU of that many bytes can hold.
func (m *sharedMemory) reserve(gpuBytes int64) (err error) {
	size := gpuBytes + keptBytes
	if err = m.file.Truncate(size); err == nil {
		m.bytes, err = mapShared(m.file, size)
	}
	if err != nil {
		return fmt.Errorf("sharing memory with the CUDA worker: %w", err)
	}
	return nil
}

// lend takes the first gap that is large enough.
func (m *sharedMemory) lend(size int64) (*window, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var offset int64
	at := 0
	for ; at < len(m.lent) && m.lent[at].offset < offset+size; at++ {
		offset = m.lent[at].end()
	}
	switch {
	case m.closed:
		return nil, errClosed
	case offset+size > int64(len(m.bytes)):
		return nil, fmt.Errorf("%w: the GPU has no room for %d bytes", device.ErrTooLarge, size)
	}
	w := &window{offset, m.bytes[offset : offset+size]}
	m.lent = slices.Insert(m.lent, at, w)
	return w, nil
}

func (m *sharedMemory) takeBack(w *window) {
	if w.end() > keptBytes {
		freePages(w.bytes[max(keptBytes-w.offset, 0):])
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lent = slices.DeleteFunc(m.lent, func(other *window) bool { return other == w })
	m.unmapIfDone()
}

// close leaves the memory mapped for as long as any window is lent.
func (m *sharedMemory) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.file.Close()
	m.unmapIfDone()
}

func (m *sharedMemory) unmapIfDone() {
	if m.closed && len(m.lent) == 0 && m.bytes != nil {
		unmap(m.bytes)
		m.bytes = nil
	}
}
