//go:build !amd64

package tensor

// Nothing below is called: hasVectors guards every use.
const hasVectors = false

var (
	decodeTile func(to *float32, tile *Tile, how *decoding) bool
	addSquare  func(square *Tile, a, b *panel, how *adding) uint8
)
