package tensor

import (
	"math"
	"math/bits"
)

// FusedMultiplyAdd computes a*b+c on the bits of float64 values, as arith.Op.Eval does.
type FusedMultiplyAdd = func(a, b, c, _ uint64) (uint64, uint64)

// multiplyDoubles is a chain of fused multiply-adds along K.
func (p *Product) multiplyDoubles(sums, a, b []Tile) {
	element := func(tiles []Tile, tile, lane int) uint64 {
		return uint64(tiles[2*tile+1][lane])<<32 | uint64(tiles[2*tile][lane])
	}
	p.eachSum(func(row, column, tile, lane int) {
		sum := element(sums, tile, lane)
		for k := range p.Depth * lineWords {
			depth, word := k/lineWords, k%lineWords
			x := element(a, depth*p.Rows+row/Lines, row%Lines*lineWords+word)
			y := element(b, column/Lines*p.Depth+depth, column%Lines*lineWords+word)
			sum, _ = p.Fused(x, y, sum, 0)
		}
		sums[2*tile][lane], sums[2*tile+1][lane] = uint32(sum), uint32(sum>>32)
	})
}

// eachSum visits the sums. Tile counts as if each sum had a register to itself.
func (p *Product) eachSum(visit func(row, column, tile, lane int)) {
	for tile := range 2 * p.Rows * p.Columns {
		firstRow, firstColumn := tile/2%p.Rows*Lines, tile/2/p.Rows*Lines
		for lane := range len(Tile{}) {
			visit(firstRow+lane/lineWords, firstColumn+lane%lineWords*2+tile%2, tile, lane)
		}
	}
}

// integerLine is the words of one line along the whole depth, and for types wider than a bit their elements.
type integerLine struct {
	words    [2 * lineWords]uint32
	elements [2 * 2 * LineBytes]int16
}

// fill takes a line from tiles that lie stride apart.
func (l *integerLine) fill(t *Type, tiles []Tile, line, depth, stride int) {
	for i := range depth {
		copy(l.words[i*lineWords:], tiles[i*stride][line*lineWords:][:lineWords])
	}
	if t == B1 {
		return
	}
	perWord := 32 / t.Bits
	for i := range depth * t.PerLine() {
		top := l.words[i/perWord] << (32 - t.Bits - i%perWord*t.Bits)
		l.elements[i] = int16(top >> (32 - t.Bits))
		if t.Signed {
			l.elements[i] = int16(int32(top) >> (32 - t.Bits))
		}
	}
}

func (p *Product) multiplyIntegers(sums, a, b []Tile) {
	var rows [2 * Lines]integerLine
	for row := range p.Rows * Lines {
		rows[row].fill(p.A, a[row/Lines:], row%Lines, p.Depth, p.Rows)
	}
	var line integerLine
	for column := range p.Columns * Lines {
		line.fill(p.B, b[column/Lines*p.Depth:], column%Lines, p.Depth, 1)
		for row := range p.Rows * Lines {
			sum := &p.square(sums, row/Lines, column/Lines)[column%2][row%Lines*lineWords+column%Lines/2]
			total := int64(int32(*sum)) + int64(p.dot(&rows[row], &line))
			if p.Saturate {
				total = min(max(total, math.MinInt32), math.MaxInt32)
			}
			*sum = uint32(total)
		}
	}
}

func (p *Product) dot(a, b *integerLine) (sum int) {
	if p.A != B1 {
		for i, x := range a.elements[:p.Depth*p.A.PerLine()] {
			sum += int(x) * int(b.elements[i])
		}
		return sum
	}
	for i, word := range a.words {
		if p.Xor {
			sum += bits.OnesCount32(word ^ b.words[i])
		} else {
			sum += bits.OnesCount32(word & b.words[i])
		}
	}
	return sum
}
