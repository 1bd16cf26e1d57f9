package tensor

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
	return a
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
	rest := a.from
	next := func(i int) uint32 { return from[rest[i]/tileBits][rest[i]/32%32] >> (rest[i] % 32) }
	for i := range to {
		for lane := range &to[i] {
			switch a.bits {
			case 32:
				to[i][lane], rest = next(0), rest[1:]
			case 16:
				to[i][lane], rest = next(0)&0xffff|next(1)<<16, rest[2:]
			default:
				to[i][lane], rest = next(0)&0xff|next(1)&0xff<<8|next(2)&0xff<<16|next(3)<<24, rest[4:]
			}
		}
	}
}

// Position returns where a byte of a register lies in its tile: in which line, and at which byte of that.
func (p Place) Position() (line, offset int) { return p.Lane / lineWords, p.Lane%lineWords*4 + p.Byte }

// Transposed is the place that mirrors this one in a tile of 16-bit elements.
func (p Place) Transposed() Place {
	line, offset := p.Position()
	return Place{p.Register, offset/2*lineWords + line/2, line % 2 * 2}
}

// Transposition transposes one tile of 16-bit elements.
var Transposition = Arrange(1, 2, Place.Transposed)
