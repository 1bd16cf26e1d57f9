package tensor

import "unsafe"

// Place is a byte among some registers of a warp.
type Place struct{ Register, Lane, Byte int }

const tileBits = 8 * LineBytes * Lines

func (p Place) bit() uint16 { return uint16(p.Register*tileBits + p.Lane*32 + p.Byte*8) }

// Arrangement moves elements of 1, 2 or 4 bytes among the lanes and registers of a warp.
type Arrangement struct {
	bits int
	// from has the first bit of each element's source.
	from []uint16
}

// Arrange returns the arrangement that fills so many registers, each element from its source.
func Arrange(registers, size int, source func(Place) Place) *Arrangement {
	a := &Arrangement{bits: 8 * size, from: make([]uint16, 0, registers*tileBits/8/size)}
	for at := 0; at < registers*tileBits/8; at += size {
		a.from = append(a.from, source(Place{at / (tileBits / 8), at / 4 % len(Tile{}), at % 4}).bit())
	}
	return a.widened()
}

// widened moves whole words where neighbours stay together, which is faster.
func (a *Arrangement) widened() *Arrangement {
	wide, perWord := &Arrangement{bits: 32}, 32/a.bits
	for i, from := range a.from {
		if i%perWord == 0 {
			wide.from = append(wide.from, from&^31)
		}
		if int(from) != int(wide.from[i/perWord])+i%perWord*a.bits {
			return a
		}
	}
	return wide
}

// Inverse returns the arrangement that puts the elements back into so many registers. The rest of those mean nothing.
func (a *Arrangement) Inverse(registers int) *Arrangement {
	inverse := &Arrangement{bits: a.bits, from: make([]uint16, registers*tileBits/a.bits)}
	for i, from := range a.from {
		inverse.from[int(from)/a.bits] = uint16(i * a.bits)
	}
	return inverse
}

// Apply fills to, which must not overlap from.
func (a *Arrangement) Apply(to, from []Tile) {
	sources, words := wordsOf(from), wordsOf(to)
	at := func(bit uint16) uint32 { return sources[bit/32] >> (bit % 32) }
	switch a.bits {
	case 32:
		for i, bit := range a.from[:len(words)] {
			words[i] = sources[bit/32]
		}
	case 16:
		for i := range words {
			pair := (*[2]uint16)(a.from[2*i:])
			words[i] = at(pair[0])&0xffff | at(pair[1])<<16
		}
	default:
		for i := range words {
			four := (*[4]uint16)(a.from[4*i:])
			words[i] = at(four[0])&0xff | at(four[1])&0xff<<8 | at(four[2])&0xff<<16 | at(four[3])<<24
		}
	}
}

func wordsOf(tiles []Tile) []uint32 { return unsafe.Slice(&tiles[0][0], len(tiles)*len(Tile{})) }

// Position returns where a byte of a register lies in its tile: in which line, and at which byte of that.
func (p Place) Position() (line, offset int) { return p.Lane / lineWords, p.Lane%lineWords*4 + p.Byte }

// Transposed is the place that mirrors this one in a tile of 16-bit elements.
func (p Place) Transposed() Place {
	line, offset := p.Position()
	return Place{p.Register, offset/2*lineWords + line/2, line % 2 * 2}
}

// Transposition transposes one tile of 16-bit elements.
var Transposition = Arrange(1, 2, Place.Transposed)
