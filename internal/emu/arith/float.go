package arith

import "math"

const (
	roundings = "rn|rz|rm|rp"
	f16Types  = "f16|f16x2"
	bf16Types = "bf16|bf16x2"
)

var floatRules = []rule{
	{"add|sub|mul [" + roundings + "] [ftz] [sat] f32", singleArithmetic},
	{"fma|mad " + roundings + " [ftz] [sat] f32", singleArithmetic},
	{"div|rcp|sqrt " + roundings + " [ftz] f32", singleArithmetic},
	{"add|sub|mul [" + roundings + "] f64", doubleArithmetic},
	{"fma|mad|div|rcp|sqrt " + roundings + " f64", doubleArithmetic},
	{"rcp " + roundings + " ftz f64", doubleArithmetic},
	{"add|sub|mul [rn] [ftz] [sat] " + f16Types, narrowArithmetic},
	{"add|sub|mul [rn] " + bf16Types, narrowArithmetic},
	{"fma rn [ftz] [sat|relu] " + f16Types, narrowArithmetic},
	// ptxas also takes directed roundings here, but the manual has none, and the hardware computes nonsense.
	{"fma rn [relu] " + bf16Types, narrowArithmetic},
	{"abs|neg [ftz] f32|" + f16Types, changeSign},
	{"abs|neg f64|" + bf16Types, changeSign},
	{"copysign f32|f64", copySign},
	{"min|max [ftz] [NaN] [xorsign] [abs] f32|" + f16Types, extremeFloat},
	{"min|max [NaN] [xorsign] [abs] " + bf16Types, extremeFloat},
	{"min|max f64", extremeFloat},
	{"testp finite|infinite|number|notanumber|normal|subnormal f32|f64", testProperty},
}

// narrowArithmetic works in float64, where products of narrower numbers are exact, and where
// quotients and roots have enough spare bits to round a second time without harm.
func narrowArithmetic(f form) *Op {
	t, r, ftz := formatOf(f.types[0]), f.rounding(), f.has("ftz")
	read, write := t.reader(ftz), t.writer(f, ftz)
	sources, e := 2, eval(nil)
	switch f.opcode {
	case "add":
		e = func(a, b, _, _ uint64) (uint64, uint64) { return write(oddSum(read(a), read(b), r)), 0 }
	case "sub":
		e = func(a, b, _, _ uint64) (uint64, uint64) { return write(oddSum(read(a), -read(b), r)), 0 }
	case "mul":
		e = func(a, b, _, _ uint64) (uint64, uint64) { return write(read(a) * read(b)), 0 }
	case "div":
		e = func(a, b, _, _ uint64) (uint64, uint64) { return write(read(a) / read(b)), 0 }
	case "rcp":
		sources, e = 1, func(a, _, _, _ uint64) (uint64, uint64) { return write(1 / read(a)), 0 }
	case "sqrt":
		sources, e = 1, func(a, _, _, _ uint64) (uint64, uint64) { return write(math.Sqrt(read(a))), 0 }
	default:
		sources, e = 3, func(a, b, c, _ uint64) (uint64, uint64) { return write(oddSum(read(a)*read(b), read(c), r)), 0 }
	}
	return f.uniform(sources, paired(f.types[0], e))
}

// singleArithmetic gives the commonest forms to the CPU's own float32 instructions.
func singleArithmetic(f form) *Op {
	op := narrowArithmetic(f)
	native, general := nativeSingle(f.opcode), op.Eval
	switch {
	case native == nil || f.rounding() != nearestEven || f.has("sat"):
	case f.has("ftz"):
		op.Eval = func(a, b, c, _ uint64) (uint64, uint64) {
			result, _ := native(f32.flush(a), f32.flush(b), f32.flush(c), 0)
			if result&^f32.sign == 1<<f32.fraction {
				return general(a, b, c, 0)
			}
			return f32.flush(result), 0
		}
	default:
		op.Eval = native
	}
	return op
}

func nativeSingle(opcode string) eval {
	switch opcode {
	case "add":
		return func(a, b, _, _ uint64) (uint64, uint64) { return singleBits(single(a) + single(b)), 0 }
	case "sub":
		return func(a, b, _, _ uint64) (uint64, uint64) { return singleBits(single(a) - single(b)), 0 }
	case "mul":
		return func(a, b, _, _ uint64) (uint64, uint64) { return singleBits(single(a) * single(b)), 0 }
	case "div":
		return func(a, b, _, _ uint64) (uint64, uint64) { return singleBits(single(a) / single(b)), 0 }
	case "fma", "mad":
		return func(a, b, c, _ uint64) (uint64, uint64) {
			return singleBits(singleFMA(single(a), single(b), single(c))), 0
		}
	}
	return nil
}

func singleFMA(x, y, z float32) float32 {
	exact := float64(x) * float64(y)
	// A sum with any of these bits set is no tie in float32, so a second rounding does no harm.
	if sum := exact + float64(z); math.Float64bits(sum)&(1<<28-1) != 0 {
		return float32(sum)
	}
	return float32(oddSum(exact, float64(z), nearestEven))
}

func changeSign(f form) *Op {
	t, ftz := formatOf(f.types[0]), f.has("ftz")
	flip, drop := t.sign*bit(f.opcode == "neg"), t.sign*bit(f.opcode == "abs")
	return f.uniform(1, paired(f.types[0], func(a, _, _, _ uint64) (uint64, uint64) {
		switch {
		case t.isNaN(a):
			return t.nanFrom(a, a), 0
		case ftz:
			a = t.flush(a)
		}
		return a&^drop ^ flip, 0
	}))
}

func copySign(f form) *Op {
	sign := formatOf(f.types[0]).sign
	return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) { return a&sign | b&^sign, 0 })
}

// rank maps numbers to integers of the same order, with -0 below +0.
func (f *format) rank(a uint64) int64 {
	if a&f.sign != 0 {
		return ^int64(a &^ f.sign)
	}
	return int64(a)
}

func extremeFloat(f form) *Op {
	if f.has("xorsign") != f.has("abs") {
		return nil
	}
	t, greatest, ftz, keepNaN := formatOf(f.types[0]), f.opcode == "max", f.has("ftz"), f.has("NaN")
	xorSign := t.sign * bit(f.has("xorsign"))
	return f.uniform(2, paired(f.types[0], func(a, b, _, _ uint64) (uint64, uint64) {
		if ftz {
			a, b = t.flush(a), t.flush(b)
		}
		sign := (a ^ b) & xorSign
		a, b = a&^xorSign, b&^xorSign
		switch aNaN, bNaN := t.isNaN(a), t.isNaN(b); {
		case aNaN && bNaN || keepNaN && (aNaN || bNaN):
			return t.nanFrom(b, a), 0
		case aNaN || !bNaN && (t.rank(a) < t.rank(b)) == greatest:
			return b | sign, 0
		}
		return a | sign, 0
	}))
}

func testProperty(f form) *Op {
	t := formatOf(f.types[0])
	normal := uint64(1) << t.fraction
	magnitudes := map[string][2]uint64{
		"finite": {0, t.infinity - 1}, "infinite": {t.infinity, t.infinity},
		"number": {0, t.infinity}, "notanumber": {t.infinity + 1, t.nan()},
		"normal": {normal, t.infinity - 1}, "subnormal": {1, normal - 1},
	}[f.modifiers[0]]
	zeroPasses := f.has("normal")
	return newOp("pred", func(a, _, _, _ uint64) (uint64, uint64) {
		a &^= t.sign
		return bit(magnitudes[0] <= a && a <= magnitudes[1] || a == 0 && zeroPasses), 0
	}, f.types[0])
}
