//go:build amd64

package simd

import "golang.org/x/sys/cpu"

var available = cpu.X86.HasAVX2

//go:noescape
func mask(predicate *Vector) uint32

//go:noescape
func pattern(lo, hi *Vector, step uint32) (consecutive, equal uint32)

//go:noescape
func fill(v *Vector, value, lanes uint32)

//go:noescape
func differing(v *Vector, value uint32) uint32

//go:noescape
func permute(to, from, sources *Vector)

//go:noescape
func widen(to *Vector, from *[2 * Lanes]byte)

//go:noescape
func narrow(to *[2 * Lanes]byte, from *Vector)
