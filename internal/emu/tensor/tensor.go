// Package tensor computes what the tensor cores of an H100 compute, bit for bit.
//
// Operands come as tiles, which is how both registers and shared memory hold them. A Product says how many there are
// and of which types, and Core.Multiply adds the product to the sums. block.go has the floating-point model, and a test
// holds the AVX2 routines equal to it.
package tensor

import "github.com/kspec-go/kspec/internal/emu/simd"

// Tile is eight lines of 16 bytes, where a line is part of a row of A or of a column of B. In a register, lanes 4i to
// 4i+3 hold line i. A tile of float64 takes two, the lower halves first, and has four elements in a line.
type Tile = simd.Vector

// The extents of a Tile.
const (
	Lines     = 8
	LineBytes = 4 * lineWords
	lineWords = 4
)

// Type is the type of a matrix's elements.
type Type struct {
	Name string
	Bits int
	// Signed is for integers.
	Signed bool
	// exponentBits is 0 for integers. Below the fraction, tf32 has bits that do not count.
	exponentBits, fractionBits int
	// noInfinity is true if only the largest magnitude is special, and that is NaN.
	noInfinity bool
}

// The types.
var (
	F64  = &Type{Name: "f64", Bits: 64, exponentBits: 11, fractionBits: 52}
	F32  = &Type{Name: "f32", Bits: 32, exponentBits: 8, fractionBits: 23}
	TF32 = &Type{Name: "tf32", Bits: 32, exponentBits: 8, fractionBits: 10}
	F16  = &Type{Name: "f16", Bits: 16, exponentBits: 5, fractionBits: 10}
	BF16 = &Type{Name: "bf16", Bits: 16, exponentBits: 8, fractionBits: 7}
	E4M3 = &Type{Name: "e4m3", Bits: 8, exponentBits: 4, fractionBits: 3, noInfinity: true}
	E5M2 = &Type{Name: "e5m2", Bits: 8, exponentBits: 5, fractionBits: 2}
	S32  = &Type{Name: "s32", Bits: 32, Signed: true}
	S8   = &Type{Name: "s8", Bits: 8, Signed: true}
	U8   = &Type{Name: "u8", Bits: 8}
	S4   = &Type{Name: "s4", Bits: 4, Signed: true}
	U4   = &Type{Name: "u4", Bits: 4}
	B1   = &Type{Name: "b1", Bits: 1}
)

// TypeNamed returns the type of a PTX name, or nil.
func TypeNamed(name string) *Type {
	for _, t := range [...]*Type{F64, F32, TF32, F16, BF16, E4M3, E5M2, S32, S8, U8, S4, U4, B1} {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// IsFloat reports whether it is a floating-point type.
func (t *Type) IsFloat() bool { return t.exponentBits != 0 }

// PerLine is how many elements a line of a tile holds.
func (t *Type) PerLine() int { return max(8*LineBytes/t.Bits, lineWords) }

// words is how many registers of 32 bits make one of this type.
func (t *Type) words() int { return max(t.Bits/32, 1) }

// Product is the shape and types of one step of a tensor core, which adds A times B to the sums.
//
// The tiles are in the order of PTX's operands. A has them by depth and then by rows, and B by columns and then by depth.
// The sums go by columns and then by rows, in squares of 8 by 8 where lane 4i+j has the columns 2j and 2j+1 of row i.
type Product struct {
	A, B, Sum *Type
	// Rows, which is 1 or 2, and Columns count groups of eight. Depth counts the tiles along K: up to 2, or 4 for F64.
	Rows, Columns, Depth int
	// Negate changes the sign of each floating-point product.
	Negate bool
	// Saturate clamps an integer sum, which otherwise wraps.
	Saturate bool
	// Xor makes a product of B1 count the bits that differ, and not those that both have.
	Xor bool
	// Fused is what a product of F64 is a chain of.
	Fused FusedMultiplyAdd
}

// Sizes returns how many 32-bit registers hold each operand.
func (p *Product) Sizes() (a, b, sums int) {
	perGroup := p.Depth * p.A.words()
	return p.Rows * perGroup, p.Columns * perGroup, p.Rows * p.Columns * p.squareSize()
}

// Work is about how many ordinary warp instructions take as long to emulate.
func (p *Product) Work() int64 {
	perTilePair := 2
	if p.A == F64 || !p.A.IsFloat() {
		perTilePair = 16
	}
	return int64(p.Rows * p.Columns * p.Depth * perTilePair)
}

// squareSize is how many registers hold a square of sums.
func (p *Product) squareSize() int { return p.Sum.Bits / 16 }

func (p *Product) square(sums []Tile, row, column int) []Tile {
	return sums[(column*p.Rows+row)*p.squareSize():][:p.squareSize()]
}

// Core has the room that multiplying takes.
type Core struct {
	// Portable leaves out the vector routines.
	Portable bool
	a        [2]panel
	b        panel
}

// Multiply adds the product of a and b to the sums.
func (c *Core) Multiply(p *Product, sums, a, b []Tile) {
	switch {
	case p.A == F64:
		p.multiplyDoubles(sums, a, b)
	case p.A.IsFloat():
		c.multiplyFloats(p, sums, a, b)
	default:
		p.multiplyIntegers(sums, a, b)
	}
}
