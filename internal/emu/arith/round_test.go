package arith_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestKnownAnswers(t *testing.T) {
	for _, c := range []struct {
		reason, form string
		sources      []uint64
		want         uint64
	}{
		{"rounding through float64 would make a tie", "fma.rn.f32", []uint64{0x3f800800, 0x3f800800, 0x21800000}, 0x3f801001},
		{"rounding through float32 would make a tie", "cvt.rn.f16.f64", []uint64{0x3ff0020000000001}, 0x3c01},
		{"rounding through float64 would make a tie", "cvt.rn.f32.u64", []uint64{1<<63 | 1<<39 | 1}, 0x5f000001},
		{"it rounds up to a normal number", "mul.f32", []uint64{0x3f7fffff, 0x00800000}, 0x00800000},
		{"it is subnormal at full precision", "mul.ftz.f32", []uint64{0x3f7fffff, 0x00800000}, 0},
		{"terms that cancel give -0 downward", "sub.rm.f64", []uint64{0x3ff << 52, 0x3ff << 52}, 1 << 63},
		{"overflow stops at the largest number", "add.rz.f32", []uint64{0x7f7fffff, 0x7f7fffff}, 0x7f7fffff},
		{"NaN loses its payload", "add.f32", []uint64{0xffc00005, 0}, 0x7fffffff},
		{"a number beats NaN", "max.f32", []uint64{0x7fc00000, 0xbf800000}, 0xbf800000},
		{"division by zero does not trap", "div.s32", []uint64{7, 0}, 0xffffffff},
		{"nor does a quotient that overflows", "div.s64", []uint64{1 << 63, math.MaxUint64}, 1 << 63},
		{"the reciprocal of a huge divisor is flushed", "div.approx.f32", []uint64{0x7f000000, 0x7f000000}, 0},
		{"2^0 is exact", "ex2.approx.ftz.f32", []uint64{0}, 0x3f800000},
		{"the sine of a tiny angle is lost", "sin.approx.f32", []uint64{0x33800000}, 0},
	} {
		var in [4]uint64
		copy(in[:], c.sources)
		if got, _ := lookup(t, c.form, len(c.sources)).Eval(in[0], in[1], in[2], in[3]); got != c.want {
			t.Errorf("%s of %#x is %#x, want %#x: %s", c.form, c.sources, got, c.want, c.reason)
		}
	}
}

// TestRoundingIsCorrect takes math/big as a witness that is independent of the recorded hardware.
func TestRoundingIsCorrect(t *testing.T) {
	modes := map[string]big.RoundingMode{"rn": big.ToNearestEven, "rz": big.ToZero, "rm": big.ToNegativeInf, "rp": big.ToPositiveInf}
	operations := map[string]func(z *big.Float, x []*big.Float){
		"add": func(z *big.Float, x []*big.Float) { z.Add(x[0], x[1]) },
		"mul": func(z *big.Float, x []*big.Float) { z.Mul(x[0], x[1]) },
		"div": func(z *big.Float, x []*big.Float) { z.Quo(x[0], x[1]) },
		"fma": func(z *big.Float, x []*big.Float) { z.Add(new(big.Float).SetPrec(106).Mul(x[0], x[1]), x[2]) },
	}
	for typ, precision := range map[string]uint{"f32": 24, "f64": 53} {
		for name, mode := range modes {
			for opcode, operation := range operations {
				sources := 2
				if opcode == "fma" {
					sources = 3
				}
				op, r := lookup(t, opcode+"."+name+"."+typ, sources), rand.New(rand.NewPCG(3, 4))
				for range 3000 {
					x := []*big.Float{randomNumber(r, precision), randomNumber(r, precision), randomNumber(r, precision)}
					want := new(big.Float).SetPrec(precision).SetMode(mode)
					operation(want, x)
					if got, _ := op.Eval(encode(x[0]), encode(x[1]), encode(x[2]), 0); got != encode(want) {
						t.Fatalf("%s of %x is %#x, want %#x", op.Form, x, got, encode(want))
					}
				}
			}
		}
	}
}

// randomNumber often has few bits, so that results tie or are exact.
func randomNumber(r *rand.Rand, precision uint) *big.Float {
	significand := (r.Uint64() | 1<<63) >> (63 - r.UintN(precision))
	x := math.Ldexp(float64(significand), -r.IntN(int(precision)+8)) * float64(1-2*r.IntN(2))
	return big.NewFloat(x).SetPrec(precision)
}

func encode(x *big.Float) uint64 {
	value, _ := x.Float64()
	if x.Prec() == 24 {
		return uint64(math.Float32bits(float32(value)))
	}
	return math.Float64bits(value)
}
