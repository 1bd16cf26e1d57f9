package arith

import (
	"math"
	"math/bits"
)

const (
	everyInteger   = "s8|u8|" + integerTypes
	everyFloat     = "f16|bf16|f32|f64"
	wholeRoundings = "rni|rzi|rmi|rpi"
	eightBitPairs  = "e4m3x2|e5m2x2"
)

var convertRules = []rule{
	{"cvt [sat] " + everyInteger + " " + everyInteger, convertInteger},
	{"cvt [" + roundings + "|" + wholeRoundings + "] [ftz] [sat] " + everyFloat + " " + everyFloat, convertFloat},
	{"cvt " + roundings + " [ftz] [sat] " + everyFloat + " " + everyInteger, integerToFloat},
	{"cvt " + wholeRoundings + " [ftz] [sat] " + everyInteger + " " + everyFloat, floatToInteger},
	{"cvt rn|rz relu [satfinite] f16|bf16 f32", convertFloat},
	{"cvt rn|rz satfinite f16|bf16 f32", convertFloat},
	{"cvt rn|rz [relu] [satfinite] f16x2|bf16x2 f32", packFloats},
	{"cvt rna [satfinite] tf32 f32", toTensorFloat},
	{"cvt rn|rz [relu] tf32 f32", toTensorFloat},
	{"cvt rn satfinite [relu] " + eightBitPairs + " f32", packFloats},
	{"cvt rn satfinite [relu] " + eightBitPairs + " f16x2", convertPair},
	{"cvt rn [relu] f16x2 " + eightBitPairs, convertPair},
	{"cvt pack sat u16|s16 s32", packIntegers},
	{"cvt pack sat u8|s8|u4|s4|u2|s2 s32 b32", packIntegers},
}

func convertInteger(f form) *Op {
	to, from := integerOf(f.types[0]), integerOf(f.types[1])
	if !f.has("sat") {
		return newOp(f.types[0], func(a, _, _, _ uint64) (uint64, uint64) { return from.extend(a) & to.mask, 0 }, f.types[1])
	}
	if to.largest() >= from.largest() && to.sign >= from.sign {
		return nil
	}
	return newOp(f.types[0], func(a, _, _, _ uint64) (uint64, uint64) {
		if from.signed {
			return to.clamp(int64(from.extend(a))), 0
		}
		return min(a, to.largest()), 0
	}, f.types[1])
}

// floatModifiersFit reports whether the types of a conversion go together, and allow its ftz and sat.
func floatModifiersFit(f form) bool {
	involves := func(t *format) bool { return formatOf(f.types[0]) == t || formatOf(f.types[1]) == t }
	if involves(bf16) && (f.has("sat") || f.types[0].Bits() == 8 || f.types[1].Bits() == 8) {
		return false
	}
	return !f.has("ftz") || involves(f32)
}

func (f form) roundsBy(choices string) bool {
	return len(f.modifiers) > 0 && offers(choices, f.modifiers[0])
}

// floatConversion returns the conversion of one number between the form's formats.
func floatConversion(f form) func(uint64) uint64 {
	to, from, ftz := formatOf(f.types[0]), formatOf(f.types[1]), f.has("ftz")
	// Despite the manual, the hardware does not flush on the way to f16.
	read, write := from.reader(ftz && from == f32 && to != f16), to.writer(f, ftz && to == f32)
	if f.roundsBy(wholeRoundings) {
		whole := f.rounding().integral()
		return func(a uint64) uint64 { return write(whole(read(a))) }
	}
	return func(a uint64) uint64 { return write(read(a)) }
}

// floatRoundingFits reports whether a conversion between floats has the kind of rounding that its types call for.
func floatRoundingFits(f form) bool {
	to, from := f.types[0], f.types[1]
	switch narrows := to.Bits() < from.Bits(); {
	case f.roundsBy(wholeRoundings):
		return to == from
	case f.roundsBy(roundings):
		return narrows || to != from && (to == "bf16" || from == "bf16")
	default:
		return !narrows
	}
}

func convertFloat(f form) *Op {
	if !floatModifiersFit(f) || !floatRoundingFits(f) {
		return nil
	}
	to, from, ftz, sat := formatOf(f.types[0]), formatOf(f.types[1]), f.has("ftz"), f.has("sat")
	// These two only move bits, so a NaN keeps its own.
	if to == from && len(f.modifiers) == 0 && to.sign >= f32.sign || to == f32 && from == bf16 && !ftz {
		shift := to.fraction - from.fraction
		return newOp(f.types[0], func(a, _, _, _ uint64) (uint64, uint64) { return a << shift, 0 }, f.types[1])
	}
	if e := commonConversion(f); e != nil {
		return newOp(f.types[0], e, f.types[1])
	}
	convert := floatConversion(f)
	return newOp(f.types[0], func(a, _, _, _ uint64) (uint64, uint64) {
		if sat || !from.isNaN(a) {
			return convert(a), 0
		}
		if ftz && from == f32 {
			a = f32.nan()
		}
		return convertNaN(a, to, from), 0
	}, f.types[1])
}

// commonConversion is a short cut for loading and storing 16-bit tensors, and nil for other conversions.
func commonConversion(f form) eval {
	to, from := formatOf(f.types[0]), formatOf(f.types[1])
	switch {
	case to == f32 && from == f16 && len(f.modifiers) == 0:
		return func(a, _, _, _ uint64) (uint64, uint64) { return singleBits(float32(f16.value(a))), 0 }
	case from == f32 && len(f.modifiers) == 1 && f.has("rn"):
		return func(a, _, _, _ uint64) (uint64, uint64) { return to.round(float64(single(a)), nearestEven), 0 }
	}
	return nil
}

// convertNaN keeps the sign and the top of the payload only on the way to or from f64.
func convertNaN(a uint64, to, from *format) uint64 {
	if to != f64 && from != f64 {
		return to.nan()
	}
	payload := (a&ones(uint64(from.fraction))<<(52-from.fraction) | quietBit) >> (52 - to.fraction)
	return bit(a&from.sign != 0)*to.sign | to.infinity | payload
}

func toTensorFloat(f form) *Op {
	convert, unused := floatConversion(f), f32.fraction-tf32.fraction
	byBits, finite := f.has("rna"), bit(f.has("satfinite"))
	return newOp("tf32", func(a, _, _, _ uint64) (uint64, uint64) {
		if byBits && f32.isNaN(a) {
			// rna is done with integer instructions, which cut a NaN short and step it down like an infinity.
			return (a>>unused - finite) << unused, 0
		}
		return convert(a) << unused, 0
	}, "f32")
}

func packFloats(f form) *Op {
	convert, half := floatConversion(f), f.types[0].Bits()/2
	return newOp(f.types[0], func(a, b, _, _ uint64) (uint64, uint64) { return convert(a)<<half | convert(b), 0 }, "f32", "f32")
}

func convertPair(f form) *Op {
	convert, to, from := floatConversion(f), f.types[0].Bits()/2, uint64(f.types[1].Bits()/2)
	return newOp(f.types[0], func(a, _, _, _ uint64) (uint64, uint64) {
		return convert(a>>from)<<to | convert(a&ones(from)), 0
	}, f.types[1])
}

func integerToFloat(f form) *Op {
	if !floatModifiersFit(f) {
		return nil
	}
	to, from, r := formatOf(f.types[0]), integerOf(f.types[1]), f.rounding()
	write := to.writer(f, false)
	return newOp(f.types[0], func(a, _, _, _ uint64) (uint64, uint64) {
		negative, scale := from.negative(a), 1.0
		if negative {
			a, scale = -from.extend(a), -1
		}
		if excess := bits.Len64(a) - int(to.fraction) - 1; excess > 0 {
			a, scale = r.shift(a, uint(excess), negative), scale*powerOfTwo(excess)
		}
		return write(float64(int64(a)) * scale), 0
	}, f.types[1])
}

func floatToInteger(f form) *Op {
	if !floatModifiersFit(f) {
		return nil
	}
	to, from := integerOf(f.types[0]), formatOf(f.types[1])
	read, whole := from.reader(f.has("ftz")), f.rounding().integral()
	nan := bit(from == f64 || to.width == 64) << (to.width - 1)
	lowest, beyond := -float64(to.sign), powerOfTwo(bits.Len64(to.largest()))
	return newOp(f.types[0], func(a, _, _, _ uint64) (uint64, uint64) {
		switch x := whole(read(a)); {
		case x != x:
			return nan, 0
		case x >= beyond:
			return to.largest(), 0
		case x < 0:
			return uint64(int64(max(x, lowest))) & to.mask, 0
		default:
			return uint64(x), 0
		}
	}, f.types[1])
}

func packIntegers(f form) *Op {
	var to integer
	if tiny := f.modifiers[len(f.modifiers)-1]; tiny != "sat" {
		to = newInteger(uint(tiny[1]-'0'), tiny[0] == 's')
	} else {
		to = integerOf(f.types[0])
	}
	op := newOp("u32", func(a, b, c, _ uint64) (uint64, uint64) {
		return ((c<<to.width|to.clamp(int64(int32(a))))<<to.width | to.clamp(int64(int32(b)))) & math.MaxUint32, 0
	}, "s32", "s32")
	if to.width < 16 {
		op.Sources = append(op.Sources, "b32")
	}
	return op
}
