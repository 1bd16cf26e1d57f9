package search

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for them in the part of the heap that trials will grow into. A short check otherwise spends a twentieth
// of its time on first touching small pages. The advice outlasts the allocation, and costs no memory until that is used.
func preferHugePages() {
	const bytes = 192 << 20
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // A system without them is only slower.
	runtime.GC()
}
