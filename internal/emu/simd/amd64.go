//go:build amd64

package simd

import (
	"strings"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/kspec-go/kspec/internal/emu/arith"
)

// Every processor with AVX2 and FMA also has F16C.
var available = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// directory is filled by the assembly.
var directory [96]struct {
	address uintptr
	name    [24]byte
}

var addresses = sync.OnceValue(func() map[string]uintptr {
	copy(exp2Constants[:], arith.Exp2Coefficients[:])
	exp2Constants[7], exp2Constants[8] = arith.Exp2Limit, -arith.Exp2Limit
	byName := map[string]uintptr{}
	for _, entry := range directory {
		byName[strings.TrimRight(string(entry.name[:]), "\x00")] = entry.address
	}
	return byName
})

var exp2Constants [9]float32

//go:noescape
func execute(registers *Vector, code *primitive, lanes uint32)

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
