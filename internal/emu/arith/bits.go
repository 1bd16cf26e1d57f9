package arith

import (
	"math"
	"math/bits"
)

var bitRules = []rule{
	{"and|or|xor|not pred|" + bitTypes, logic},
	{"cnot " + bitTypes, logic},
	{"lop3 b32", lookUpLogic},
	{"shl " + bitTypes, shift},
	{"shr " + bitTypes + "|" + integerTypes, shift},
	{"shf l|r clamp|wrap b32", funnelShift},
	{"popc|clz|brev b32|b64", wholeWord},
	{"bfind [shiftamt] s32|s64|u32|u64", findHighestBit},
	{"fns b32", findNthBit},
	{"bfe s32|s64|u32|u64", extractField},
	{"bfi b32|b64", insertField},
	{"szext clamp|wrap s32|u32", extendField},
	{"bmsk clamp|wrap b32", fieldMask},
	{"prmt b32 [f4e|b4e|rc8|ecl|ecr|rc16]", permuteBytes},
}

// noBit is what a search for a bit gives when there is none.
const noBit = math.MaxUint32

func logic(f form) *Op {
	mask := integerOf(f.types[0]).mask
	switch f.opcode {
	case "and":
		return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) { return a & b, 0 })
	case "or":
		return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) { return a | b, 0 })
	case "xor":
		return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) { return a ^ b, 0 })
	case "not":
		return f.uniform(1, func(a, _, _, _ uint64) (uint64, uint64) { return a ^ mask, 0 })
	}
	return f.uniform(1, func(a, _, _, _ uint64) (uint64, uint64) { return bit(a == 0), 0 })
}

func lookUpLogic(f form) *Op {
	return f.uniform(4, func(a, b, c, table uint64) (uint64, uint64) {
		row := func(n uint) uint64 { return -(table>>(n+1)&1)&c | -(table>>n&1)&^c }
		return (a&(b&row(6)|^b&row(4)) | ^a&(b&row(2)|^b&row(0))) & math.MaxUint32, 0
	})
}

func shift(f form) *Op {
	t := integerOf(f.types[0])
	e := func(a, n, _, _ uint64) (uint64, uint64) { return a >> n, 0 }
	if f.opcode == "shl" {
		e = func(a, n, _, _ uint64) (uint64, uint64) { return a << n & t.mask, 0 }
	} else if t.signed {
		e = func(a, n, _, _ uint64) (uint64, uint64) { return uint64(int64(t.extend(a))>>n) & t.mask, 0 }
	}
	return newOp(f.types[0], e, f.types[0], "u32")
}

// limitCount brings a bit count into the range 0 to 32.
func limitCount(n uint64, clamp bool) uint64 {
	if clamp {
		return min(n, 32)
	}
	return n & 31
}

func funnelShift(f form) *Op {
	left, clamp := f.has("l"), f.has("clamp")
	return newOp("b32", func(low, high, n, _ uint64) (uint64, uint64) {
		n = limitCount(n, clamp)
		if left {
			n = 32 - n
		}
		return (high<<32 | low) >> n & math.MaxUint32, 0
	}, "b32", "b32", "u32")
}

func wholeWord(f form) *Op {
	width := f.types[0].Bits()
	switch f.opcode {
	case "popc":
		return newOp("u32", func(a, _, _, _ uint64) (uint64, uint64) { return uint64(bits.OnesCount64(a)), 0 }, f.types[0])
	case "clz":
		return newOp("u32", func(a, _, _, _ uint64) (uint64, uint64) { return uint64(width - bits.Len64(a)), 0 }, f.types[0])
	}
	return f.uniform(1, func(a, _, _, _ uint64) (uint64, uint64) { return bits.Reverse64(a) >> (64 - width), 0 })
}

func findHighestBit(f form) *Op {
	t, asShift := integerOf(f.types[0]), f.has("shiftamt")
	return newOp("u32", func(a, _, _, _ uint64) (uint64, uint64) {
		if t.negative(a) {
			a ^= t.mask
		}
		switch length := uint64(bits.Len64(a)); {
		case length == 0:
			return noBit, 0
		case asShift:
			return uint64(t.width) - length, 0
		default:
			return length - 1, 0
		}
	}, f.types[0])
}

func findNthBit(form) *Op {
	return newOp("b32", func(mask, base, offset, _ uint64) (uint64, uint64) {
		count, step := int64(int32(offset)), int64(1)
		switch {
		case count == 0 && mask>>base&1 == 1:
			return base, 0
		case count == math.MinInt32: // The hardware's answer, as the offset has no absolute value.
			return 0, 0
		case count < 0:
			count, step = -count, -1
		}
		for at := int64(base); at >= 0 && at < 32 && count > 0; at += step {
			count -= int64(mask >> at & 1)
			if count == 0 {
				return uint64(at), 0
			}
		}
		return noBit, 0
	}, "b32", "u32", "s32")
}

// lowField extends the n lowest bits of a to the whole type.
func (t integer) lowField(a, n uint64) uint64 {
	if t.signed {
		return uint64(int64(a<<(64-n))>>(64-n)) & t.mask
	}
	return a & ones(n)
}

// fieldLimit masks a field's position and length. The manual says 8 bits, but 64-bit forms read all 32 on hardware.
func (t integer) fieldLimit() uint64 {
	if t.width == 64 {
		return math.MaxUint32
	}
	return math.MaxUint8
}

func extractField(f form) *Op {
	t := integerOf(f.types[0])
	limit := t.fieldLimit()
	return newOp(f.types[0], func(a, at, length, _ uint64) (uint64, uint64) {
		if t.signed {
			a = uint64(int64(t.extend(a)) >> (at & limit))
		} else {
			a >>= at & limit
		}
		return t.lowField(a, min(length&limit, 64)), 0
	}, f.types[0], "u32", "u32")
}

func insertField(f form) *Op {
	t := integerOf(f.types[0])
	limit := t.fieldLimit()
	return newOp(f.types[0], func(field, base, at, length uint64) (uint64, uint64) {
		place := ones(length&limit) << (at & limit) & t.mask
		return base&^place | field<<(at&limit)&place, 0
	}, f.types[0], f.types[0], "u32", "u32")
}

func extendField(f form) *Op {
	t, clamp := integerOf(f.types[0]), f.has("clamp")
	return newOp(f.types[0], func(a, n, _, _ uint64) (uint64, uint64) {
		return t.lowField(a, limitCount(n, clamp)), 0
	}, f.types[0], "u32")
}

func fieldMask(f form) *Op {
	clamp := f.has("clamp")
	return newOp("b32", func(at, length, _, _ uint64) (uint64, uint64) {
		return ones(limitCount(length, clamp)) << limitCount(at, clamp) & math.MaxUint32, 0
	}, "u32", "u32")
}

func permuteBytes(f form) *Op {
	if len(f.modifiers) == 0 {
		return f.uniform(3, func(a, b, c, _ uint64) (uint64, uint64) { return pickBytes(b<<32|a, c), 0 })
	}
	selectors := map[string][4]uint64{
		"f4e":  {0x3210, 0x4321, 0x5432, 0x6543},
		"b4e":  {0x5670, 0x6701, 0x7012, 0x0123},
		"rc8":  {0x0000, 0x1111, 0x2222, 0x3333},
		"ecl":  {0x3210, 0x3211, 0x3222, 0x3333},
		"ecr":  {0x0000, 0x1110, 0x2210, 0x3210},
		"rc16": {0x1010, 0x3232, 0x1010, 0x3232},
	}[f.modifiers[0]]
	return f.uniform(3, func(a, b, c, _ uint64) (uint64, uint64) { return pickBytes(b<<32|a, selectors[c&3]), 0 })
}

// pickBytes takes one byte for each of four nibbles. A nibble's top bit asks for the byte's sign instead.
func pickBytes(source, selector uint64) (picked uint64) {
	for i := range 4 {
		nibble := selector >> (4 * i)
		b := source >> (nibble & 7 * 8) & 0xff
		if nibble&8 != 0 {
			b = b >> 7 * 0xff
		}
		picked |= b << (8 * i)
	}
	return picked
}
