package tensor

import "math"

// block is how a tensor core adds the products of one row and one column to a sum.
//
// The products are exact, and each has the sum of its factors' exponents, though it may then be as large as 4.
// Every term, the old sum too, is cut toward zero at so many bits below the largest exponent. The terms are then added
// exactly. A float32 result is cut toward zero, and a float16 result is rounded to nearest. Either may
// overflow to infinity, and a zero is always positive.
type block struct {
	sum *Type
	// depth is the number of products.
	depth int
	// termBits are those that a term keeps, and resultBits the fraction bits that a float32 result keeps.
	termBits, resultBits int
	// leastExponent is the lowest that the terms are aligned to.
	leastExponent int
}

func (p *Product) block() block {
	b := block{sum: p.Sum, depth: p.Depth * p.A.PerLine(), termBits: 25, resultBits: 23, leastExponent: -133}
	if p.A.Bits == 8 {
		b.termBits, b.resultBits = 13, 13
	}
	if p.Sum == F16 {
		b.leastExponent = -21
	}
	return b
}

func (c *Core) multiplyFloats(p *Product, sums, a, b []Tile) {
	block, vectors := p.block(), hasVectors && !c.Portable
	fill := func(to *panel, depth int, t *Type, tile *Tile, negate bool) {
		if first := depth * t.PerLine(); !vectors || !to.fillByVectors(first, t, tile, negate) {
			to.fill(first, t, tile, negate)
		}
	}
	for i := range a {
		fill(&c.a[i%p.Rows], i/p.Rows, p.A, &a[i], p.Negate)
	}
	for column := range p.Columns {
		for depth := range p.Depth {
			fill(&c.b, depth, p.B, &b[column*p.Depth+depth], false)
		}
		for row := range p.Rows {
			square, rows := p.square(sums, row, column), uint8(math.MaxUint8)
			if vectors {
				rows = block.addByVectors(square, &c.a[row], &c.b)
			}
			if rows != 0 {
				block.addRows(square, &c.a[row], &c.b, rows)
			}
		}
	}
}

// addRows updates the rows of a square that have a bit in rows.
func (k *block) addRows(square []Tile, a, b *panel, rows uint8) {
	for lane := range square[0] {
		row, column := lane/lineWords, lane%lineWords*2
		if rows>>row&1 == 0 {
			continue
		}
		if k.sum == F16 {
			pair := &square[0][lane]
			*pair = k.add(*pair, a, b, row, column) | k.add(*pair>>16, a, b, row, column+1)<<16
			continue
		}
		for i := range square {
			square[i][lane] = k.add(square[i][lane], a, b, row, column+i)
		}
	}
}

func (k *block) add(sum uint32, a, b *panel, row, column int) uint32 {
	i, j := slot(row), slot(column)
	old, exponent := k.sum.decode(sum)
	for depth := range k.depth {
		exponent = max(exponent, a[depth].exponents[i]+b[depth].exponents[j])
	}
	if exponent >= specialExponent+zeroExponent {
		total := float64(old)
		for depth := range k.depth {
			total += float64(a[depth].values[i]) * float64(b[depth].values[j])
		}
		return k.encode(total)
	}
	unit := max(int(exponent), k.leastExponent) - k.termBits
	scale := powerOfTwo(-unit)
	total := int64(float64(old) * scale)
	for depth := range k.depth {
		total += int64(float64(a[depth].values[i]) * float64(b[depth].values[j]) * scale)
	}
	return k.encode(float64(total) * powerOfTwo(unit))
}

func (k *block) encode(x float64) uint32 {
	t := k.sum
	sign := uint32(math.Float64bits(x)>>63) << (t.Bits - 1)
	exponent := max(int(math.Float64bits(x)<<1>>53)-1023, 1-t.bias())
	switch {
	case math.IsNaN(x):
		return 1<<(t.Bits-1) - 1
	case exponent > t.bias():
		return sign | t.firstSpecial()
	}
	significand := math.Abs(x) * powerOfTwo(t.fractionBits-exponent)
	if t == F16 {
		significand = math.RoundToEven(significand)
	}
	magnitude := (uint32(exponent+t.bias()-1)<<t.fractionBits + uint32(significand)) & k.resultMask()
	if magnitude == 0 {
		return 0
	}
	return sign | magnitude
}

func (k *block) resultMask() uint32 {
	return math.MaxUint32 << max(k.sum.fractionBits-k.resultBits, 0)
}
