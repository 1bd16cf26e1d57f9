//go:build !amd64

package simd

const available = false

func addresses() map[string]uintptr { return nil }

func execute(*Vector, *primitive, uint32) {}

var (
	mask      = portableMask
	pattern   = portablePattern
	fill      = portableFill
	differing = portableDiffering
)
