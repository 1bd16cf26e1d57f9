package tensor

import "math"

// Operand is the tiles of A or B, and which of their bits are undefined.
type Operand struct{ Values, Undefined []Tile }

// lineUse has a bit for each byte along K, modulo 32.
type lineUse struct {
	undefined uint32
	// counts are the bytes that let the other factor matter. A float always does, since NaN times zero is NaN.
	counts uint32
}

// SpreadUndefined takes the undefined bits of the sums, and makes each sum wholly undefined if any of its own are,
// or any in its row of A or its column of B. It counts the sums that were defined, and that each factor spoils.
func (p *Product) SpreadUndefined(sums []Tile, a, b Operand) (byA, byB int) {
	const mostColumns = 256
	var rows [2 * Lines]lineUse
	var columns [mostColumns]lineUse
	words := p.A.words()
	for i := range a.Values {
		p.noteTile(rows[i/words%p.Rows*Lines:], a, i, i/words/p.Rows)
	}
	for i := range b.Values {
		p.noteTile(columns[i/words/p.Depth*Lines:], b, i, i/words%p.Depth)
	}
	p.eachSum(func(row, column, tile, lane int) {
		own, mask := sums[tile*p.Sum.words()/max(32/p.Sum.Bits, 1):][:p.Sum.words()], uint32(math.MaxUint32)
		if p.Sum == F16 {
			mask = math.MaxUint16 << (tile % 2 * 16)
		}
		low, high := &own[0][lane], &own[len(own)-1][lane]
		if (*low|*high)&mask == 0 {
			inRow := min(rows[row].undefined&columns[column].counts, 1)
			inColumn := min(columns[column].undefined&rows[row].counts, 1)
			byA, byB = byA+int(inRow), byB+int(inColumn)
			mask *= inRow | inColumn
		}
		*low |= mask
		*high |= mask
	})
	return byA, byB
}

func (p *Product) noteTile(lines []lineUse, o Operand, tile, depth int) {
	zeroHides := !p.A.IsFloat() && !p.Xor
	for lane, undefined := range &o.Undefined[tile] {
		line, first := &lines[lane/lineWords], (depth*LineBytes+lane%lineWords*4)%32
		line.undefined |= nonzeroBytes(undefined) << first
		if zeroHides {
			line.counts |= nonzeroBytes(undefined|o.Values[tile][lane]) << first
		} else {
			line.counts = math.MaxUint32
		}
	}
}

func nonzeroBytes(word uint32) (set uint32) {
	for i := 0; word != 0; i, word = i+1, word>>8 {
		set |= min(word&0xff, 1) << i
	}
	return set
}
