package arith

import "math"

var approximateRules = []rule{
	{"ex2|lg2|rcp|sqrt|rsqrt|sin|cos approx [ftz] f32", approximateFunction},
	{"tanh approx f32|" + f16Types + "|" + bf16Types, approximateFunction},
	{"ex2 approx " + f16Types, approximateFunction},
	{"ex2 approx ftz " + bf16Types, approximateFunction},
	{"div full [ftz] f32", singleArithmetic},
	{"div approx [ftz] f32", divideByReciprocal},
	{"rcp|rsqrt approx ftz f64", upperWordFunction},
	{"rsqrt approx f64", doubleReciprocalRoot},
}

// Exp2Coefficients is the polynomial, constant term first, that stands for 2^f from -0.5 to 0.5 in ex2.approx.
var Exp2Coefficients = [7]float32{1, 0.693147182, 0.240226448, 0.0555035919, 0.00961884111, 0.00133911369, 0.00015238006}

// Exp2Limit is the magnitude to which ex2.approx clamps its argument. Any from 151 to 250 gives the same results.
const Exp2Limit = 160

func exp2(x float32) float32 {
	if x != x {
		return x
	}
	x = min(max(x, -Exp2Limit), Exp2Limit)
	n := int(math.RoundToEven(float64(x)))
	f, p := x-float32(n), Exp2Coefficients[6]
	for i := 5; i >= 0; i-- {
		p = singleFMA(p, f, Exp2Coefficients[i])
	}
	return float32(p*float32(powerOfTwo(n>>1))) * float32(powerOfTwo(n-n>>1))
}

func reciprocal(x float64) float64 { return 1 / x }

func reciprocalRoot(x float64) float64 { return 1 / math.Sqrt(x) }

func approximation(opcode string) func(float64) float64 {
	switch opcode {
	case "ex2":
		return func(x float64) float64 { return float64(exp2(float32(x))) }
	case "rcp":
		return reciprocal
	case "sqrt":
		return math.Sqrt
	case "rsqrt":
		return reciprocalRoot
	case "lg2":
		return coarseLog2
	case "sin":
		return coarseSin
	case "cos":
		return coarseCos
	}
	return coarseTanh
}

func approximateFunction(f form) *Op {
	t, ftz, function := formatOf(f.types[0]), f.has("ftz"), approximation(f.opcode)
	if t == f32 && f.opcode == "ex2" {
		return f.uniform(1, func(a, _, _, _ uint64) (uint64, uint64) {
			a = singleBits(exp2(single(a)))
			if ftz {
				return t.flush(a), 0
			}
			return a, 0
		})
	}
	read, write := t.reader(ftz), t.writer(f, ftz)
	if t != f32 || f.opcode == "lg2" {
		write = truncatingWriter(t, ftz)
	}
	return f.uniform(1, paired(f.types[0], func(a, _, _, _ uint64) (uint64, uint64) { return write(function(read(a))), 0 }))
}

// truncatingWriter cuts a result short, as the hardware does for logarithms and 16-bit results, but lets it overflow.
func truncatingWriter(t *format, ftz bool) func(float64) uint64 {
	return func(x float64) uint64 {
		if x >= powerOfTwo(t.bias+1) {
			return t.infinity
		}
		if ftz {
			return t.roundFlushed(x, towardZero)
		}
		return t.round(x, towardZero)
	}
}

// divideByReciprocal gives 0 for a divisor above 2^126, as the hardware does.
func divideByReciprocal(f form) *Op {
	ftz := f.has("ftz")
	read, write := f32.reader(ftz), f32.writer(f, ftz)
	return f.uniform(2, func(a, b, _, _ uint64) (uint64, uint64) {
		inverse := f32.flush(singleBits(1 / float32(read(b))))
		return write(read(a) * f32.value(inverse)), 0
	})
}

// upperWordFunction reads and writes only the upper 32 bits of an f64.
func upperWordFunction(f form) *Op {
	const upper = math.MaxUint32 << 32
	function := approximation(f.opcode)
	return f.uniform(1, func(a, _, _, _ uint64) (uint64, uint64) {
		x := function(double(f64.flush(a & upper)))
		if x != x {
			return f64.nan() & upper, 0
		}
		return f64.flush(math.Float64bits(x)) & upper, 0
	})
}

func doubleReciprocalRoot(f form) *Op {
	return f.uniform(1, func(a, _, _, _ uint64) (uint64, uint64) {
		x := double(a)
		y := reciprocalRoot(x)
		if y != 0 && finite(y) {
			// One step of Newton's method, on a residual that loses nothing, mends the two roundings.
			root := float64(x * y)
			residual := math.FMA(-math.FMA(x, y, -root), y, math.FMA(-root, y, 1))
			y = math.FMA(residual, y/2, y)
		}
		return doubleBits(y, a, a), 0
	})
}
