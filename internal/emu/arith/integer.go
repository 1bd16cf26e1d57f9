package arith

import (
	"math"
	"math/bits"

	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	signedTypes   = "s16|s32|s64"
	unsignedTypes = "u16|u32|u64"
	integerTypes  = signedTypes + "|" + unsignedTypes
	bitTypes      = "b16|b32|b64"
)

var integerRules = []rule{
	{"add " + integerTypes + "|u16x2|s16x2", addIntegers},
	{"sub " + integerTypes, subtractIntegers},
	{"add|sub sat s32", addSaturated},
	{"mul|mad lo|hi " + integerTypes, multiplyIntegers},
	{"mul|mad wide s16|s32|u16|u32", multiplyWide},
	{"mul24|mad24 lo|hi s32|u32", multiplyIntegers},
	{"mad|mad24 hi sat s32", multiplyAddSaturated},
	{"sad " + integerTypes, addAbsoluteDifference},
	{"div|rem " + integerTypes, divideIntegers},
	{"abs|neg " + signedTypes, negateInteger},
	{"min|max " + integerTypes + "|u16x2|s16x2", extremeInteger},
	{"min|max relu s32|s16x2", extremeInteger},
	{"dp4a s32|u32 s32|u32", dotProduct},
	{"dp2a lo|hi s32|u32 s32|u32", dotProduct},
}

// integer is the width and signedness of an integer type.
type integer struct {
	width  uint
	mask   uint64
	signed bool
	// sign is the sign bit, or 0 for an unsigned type.
	sign uint64
}

func integerOf(t ptx.Type) integer {
	t = element(t)
	return newInteger(uint(t.Bits()), t.Signed())
}

func newInteger(width uint, signed bool) integer {
	return integer{width: width, mask: ones(uint64(width)), signed: signed, sign: bit(signed) << (width - 1)}
}

// ones has its n lowest bits set.
func ones(n uint64) uint64 { return 1<<n - 1 }

// extend widens a value to 64 bits.
func (t integer) extend(a uint64) uint64 { return a ^ t.sign - t.sign }

func (t integer) negative(a uint64) bool { return a&t.sign != 0 }

func (t integer) less(a, b uint64) bool { return a^t.sign < b^t.sign }

func (t integer) largest() uint64 { return t.mask &^ t.sign }

// clamp returns the value of the type that is nearest to v.
func (t integer) clamp(v int64) uint64 {
	if v < 0 {
		return uint64(max(v, -int64(t.sign))) & t.mask
	}
	return min(uint64(v), t.largest())
}

func addIntegers(f form) *Op {
	mask := integerOf(f.types[0]).mask
	return f.uniform(2, paired(f.types[0], func(a, b, _, _ uint64) (uint64, uint64) { return (a + b) & mask, 0 }))
}

func subtractIntegers(f form) *Op {
	mask := integerOf(f.types[0]).mask
	return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) { return (a - b) & mask, 0 })
}

func addSaturated(f form) *Op {
	t, direction := integerOf("s32"), int64(1)
	if f.opcode == "sub" {
		direction = -1
	}
	return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) {
		return t.clamp(int64(int32(a)) + direction*int64(int32(b))), 0
	})
}

// product returns the part of a product that the form keeps, in the low bits of its result.
func product(f form) func(a, b uint64) uint64 {
	t := integerOf(f.types[0])
	switch {
	case f.opcode == "mul24" || f.opcode == "mad24":
		t, shift := newInteger(24, t.signed), 16*bit(f.has("hi"))
		return func(a, b uint64) uint64 { return t.extend(a&t.mask) * t.extend(b&t.mask) >> shift }
	case f.has("lo"):
		return func(a, b uint64) uint64 { return a * b }
	case t.width < 64:
		return func(a, b uint64) uint64 { return t.extend(a) * t.extend(b) >> t.width }
	}
	return func(a, b uint64) uint64 {
		high, _ := bits.Mul64(a, b)
		return high - bit(t.negative(a))*b - bit(t.negative(b))*a
	}
}

func multiplyIntegers(f form) *Op {
	mask, part := integerOf(f.types[0]).mask, product(f)
	switch {
	case f.opcode == "mul" && f.has("lo"):
		return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) { return a * b & mask, 0 })
	case f.opcode == "mad" && f.has("lo"):
		return f.uniform(3, func(a, b, c, _ uint64) (uint64, uint64) { return (a*b + c) & mask, 0 })
	case f.opcode == "mul" || f.opcode == "mul24":
		return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) { return part(a, b) & mask, 0 })
	}
	return f.uniform(3, func(a, b, c, _ uint64) (uint64, uint64) { return (part(a, b) + c) & mask, 0 })
}

func multiplyWide(f form) *Op {
	narrow := f.types[0]
	wide := map[ptx.Type]ptx.Type{"s16": "s32", "u16": "u32", "s32": "s64", "u32": "u64"}[narrow]
	t, mask := integerOf(narrow), integerOf(wide).mask
	if f.opcode == "mul" {
		return newOp(wide, func(a, b, _, _ uint64) (uint64, uint64) {
			return t.extend(a) * t.extend(b) & mask, 0
		}, narrow, narrow)
	}
	return newOp(wide, func(a, b, c, _ uint64) (uint64, uint64) {
		return (t.extend(a)*t.extend(b) + c) & mask, 0
	}, narrow, narrow, wide)
}

func multiplyAddSaturated(f form) *Op {
	t, part := integerOf("s32"), product(f)
	return f.uniform(3, func(a, b, c, _ uint64) (uint64, uint64) {
		return t.clamp(int64(int32(part(a, b))) + int64(int32(c))), 0
	})
}

func addAbsoluteDifference(f form) *Op {
	t := integerOf(f.types[0])
	return f.uniform(3, func(a, b, c, _ uint64) (uint64, uint64) {
		if t.less(a, b) {
			a, b = b, a
		}
		return (c + a - b) & t.mask, 0
	})
}

func divideIntegers(f form) *Op {
	t, remainder := integerOf(f.types[0]), f.opcode == "rem"
	return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) {
		var quotient uint64
		switch {
		case b == 0:
			return t.mask, 0
		case t.signed:
			quotient = uint64(int64(t.extend(a)) / int64(t.extend(b)))
		default:
			quotient = a / b
		}
		if remainder {
			return (a - quotient*b) & t.mask, 0
		}
		return quotient & t.mask, 0
	})
}

func negateInteger(f form) *Op {
	t, always := integerOf(f.types[0]), f.opcode == "neg"
	return f.uniform(1, func(a, _, _, _ uint64) (uint64, uint64) {
		if always || t.negative(a) {
			return -a & t.mask, 0
		}
		return a, 0
	})
}

func extremeInteger(f form) *Op {
	t, greatest, relu := integerOf(f.types[0]), f.opcode == "max", f.has("relu")
	return f.uniform(2, paired(f.types[0], func(a, b, _, _ uint64) (uint64, uint64) {
		if t.less(a, b) == greatest {
			a = b
		}
		if relu && t.negative(a) {
			return 0, 0
		}
		return a, 0
	}))
}

func dotProduct(f form) *Op {
	width, skip := uint(8), 16*bit(f.has("hi"))
	if f.opcode == "dp2a" {
		width = 16
	}
	left, right := newInteger(width, f.types[0].Signed()), newInteger(8, f.types[1].Signed())
	sum := ptx.Type("u32")
	if left.signed || right.signed {
		sum = "s32"
	}
	return newOp(sum, func(a, b, c, _ uint64) (uint64, uint64) {
		for b >>= skip; a != 0; a, b = a>>width, b>>8 {
			c += left.extend(a&left.mask) * right.extend(b&right.mask)
		}
		return c & math.MaxUint32, 0
	}, f.types[0], f.types[1], sum)
}
