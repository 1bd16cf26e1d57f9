package tensor

import "math"

// mostDepth is the most products in one sum of floats.
const mostDepth = 32

// These exponents stand for zero, which has no say in a block's alignment, and for infinity and NaN, which outweigh zero.
const (
	zeroExponent    = -1000
	specialExponent = 4000
)

// panel is eight lines of floats, decoded. The lines are in the order of a square's columns: the even, then the odd.
type panel [mostDepth]struct {
	values [Lines]float32
	// exponents has the format's least for a subnormal.
	exponents [Lines]int32
}

// slot is where a panel has a line.
func slot(line int) int { return line/2 + line%2*Lines/2 }

func (t *Type) bias() int { return 1<<(t.exponentBits-1) - 1 }

// firstSpecial is the least magnitude that is not finite.
func (t *Type) firstSpecial() uint32 {
	if t.noInfinity {
		return 1<<(t.exponentBits+t.fractionBits) - 1
	}
	return (1<<t.exponentBits - 1) << t.fractionBits
}

// decode takes an element of up to 32 bits from the low bits of a word.
func (t *Type) decode(word uint32) (value float32, exponent int32) {
	width := t.exponentBits + t.fractionBits
	magnitude := word >> (t.Bits - 1 - width) & (1<<width - 1)
	field := int(magnitude >> t.fractionBits)
	switch {
	case magnitude == 0:
		exponent = zeroExponent
	case magnitude < t.firstSpecial():
		normal := max(field, 1)
		significand := magnitude - uint32(normal-1)<<t.fractionBits
		value = float32(float64(significand) * powerOfTwo(normal-t.bias()-t.fractionBits))
		exponent = int32(normal - t.bias())
	case magnitude == t.firstSpecial() && !t.noInfinity:
		value, exponent = float32(math.Inf(1)), specialExponent
	default:
		value, exponent = float32(math.NaN()), specialExponent
	}
	if word>>(t.Bits-1)&1 != 0 {
		value = -value
	}
	return value, exponent
}

// fill decodes a tile to the depths from first on.
func (p *panel) fill(first int, t *Type, tile *Tile, negate bool) {
	perWord := 32 / t.Bits
	for lane, word := range tile {
		line := slot(lane / lineWords)
		for i := range perWord {
			value, exponent := t.decode(word >> (i * t.Bits))
			if negate {
				value = -value
			}
			at := &p[first+lane%lineWords*perWord+i]
			at.values[line], at.exponents[line] = value, exponent
		}
	}
}

// powerOfTwo is 2^n for n from -1022 to 1023.
func powerOfTwo(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }
