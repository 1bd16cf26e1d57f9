package tensor

// decoding is a Type as the assembly needs it. An element is first moved to the top of its word.
type decoding struct {
	bits, toFloat uint64
	// magnitude masks an element, and lastFinite is the largest, once their fields are where a float32 has its own.
	magnitude, lastFinite uint32
	// rebias is the float32 that such a magnitude is multiplied by.
	rebias, bias, negate uint32
}

// fillByVectors is fill for a tile whose elements are all finite, and reports whether they were.
func (p *panel) fillByVectors(first int, t *Type, tile *Tile, negate bool) bool {
	spare := F32.fractionBits - t.fractionBits
	how := decoding{
		bits: uint64(t.Bits), toFloat: uint64(F32.exponentBits - t.exponentBits),
		magnitude: (1<<(t.exponentBits+t.fractionBits) - 1) << spare, lastFinite: (t.firstSpecial() - 1) << spare,
		rebias: uint32(2*F32.bias()-t.bias()) << F32.fractionBits, bias: uint32(t.bias()),
	}
	if negate {
		how.negate = 1 << 31
	}
	return decodeTile(&p[first : first+t.PerLine()][0].values[0], tile, &how)
}

// adding is a block as the assembly needs it.
type adding struct {
	depth, halves uint64
	// leastOwn is the exponent of a subnormal sum.
	leastOwn, leastExponent, termBits int32
	// A result is cut with resultMask. It is rounded to odd if sticky is 1, so that it can be rounded again.
	resultMask, sticky uint32
}

// addByVectors is addRows where float32 and int32 hold every step exactly. It returns the rows that it has left out.
func (k *block) addByVectors(square []Tile, a, b *panel) uint8 {
	how := adding{
		depth: uint64(k.depth), leastOwn: int32(1 - k.sum.bias()), leastExponent: int32(k.leastExponent),
		termBits: int32(k.termBits), resultMask: k.resultMask(),
	}
	if k.sum == F16 {
		how.halves, how.sticky = 1, 1
	}
	return addSquare(&square[0], a, b, &how)
}
