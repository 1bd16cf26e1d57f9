package tensor

import "golang.org/x/sys/cpu"

// Every processor with AVX2 also has F16C.
var hasVectors = cpu.X86.HasAVX2

//go:noescape
func decodeTile(to *float32, tile *Tile, how *decoding) bool

//go:noescape
func addSquare(square *Tile, a, b *panel, how *adding) uint8
