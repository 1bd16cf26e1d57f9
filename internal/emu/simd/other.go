//go:build !amd64

package simd

// Nothing below is called: available guards every use.
const available = false

var (
	mask      func(predicate *Vector) uint32
	pattern   func(lo, hi *Vector, step uint32) (consecutive, equal uint32)
	fill      func(v *Vector, value, lanes uint32)
	differing func(v *Vector, value uint32) uint32
	permute   func(to, from, sources *Vector)
	widen     func(to *Vector, from *[2 * Lanes]byte)
	narrow    func(to *[2 * Lanes]byte, from *Vector)
)
