package differential

import (
	"math/bits"
	"math/rand/v2"

	"github.com/kspec-go/kspec/internal/ptx"
)

func ones(n uint64) uint64 { return 1<<n - 1 }

// jitter is -1, 0 or 1.
func jitter(r *rand.Rand) uint64 { return r.Uint64N(3) - 1 }

// patterned is random bits that often end in a tie, in a run of zeros or ones, or next to one of those.
func patterned(r *rand.Rand, width uint64) uint64 {
	x, tail := r.Uint64(), r.Uint64N(width+1)
	switch r.Uint64N(6) {
	case 0, 1:
		x = x&^ones(tail) | 1<<tail>>1 + jitter(r)
	case 2:
		x = ^ones(tail) + jitter(r)
	case 3:
		x &= ones(tail)
	}
	return x & ones(width)
}

// integers is the domain of integers of so many bits.
type integers uint64

func (w integers) edges() []uint64 {
	if w == 1 {
		return []uint64{0, 1}
	}
	all, top := ones(uint64(w)), uint64(1)<<(w-1)
	edges := []uint64{0, 1, all, top, top - 1, 32, 31, 2, 64, 33, 63, all - 1, top + 1, 16, 15, 255, 256, 257, 8, 127, 128, 65, 17}
	for _, power := range []uint64{1 << 15, 1 << 16, 1 << 23, 1 << 24, 1 << 31, 1 << 32, 1 << 53, 1 << 7, 65520} {
		if power < top {
			edges = append(edges, power, power-1, power+1, -power&all, (-power-1)&all)
		}
	}
	return edges
}

func (w integers) random(r *rand.Rand) uint64 {
	var x uint64
	switch r.Uint64N(4) {
	case 0:
		x = r.Uint64N(70)
	case 1:
		x = patterned(r, 1+r.Uint64N(uint64(w)))
	default:
		x = patterned(r, uint64(w))
	}
	if r.Uint64N(4) == 0 {
		x = -x
	}
	return x & ones(uint64(w))
}

func (w integers) relate(r *rand.Rand, operands *row, n int) {
	switch choice := r.Uint64N(16); {
	case n > 1 && choice == 0:
		operands[1] = (operands[0] + jitter(r)) & ones(uint64(w))
	case n > 1 && choice == 1:
		operands[1] = (-operands[0] + jitter(r)) & ones(uint64(w))
	case n > 2 && choice == 2:
		operands[2] = (-operands[0]*operands[1] + jitter(r)) & ones(uint64(w))
	}
}

// float is the domain of a floating-point format.
type float struct {
	fraction uint64
	bias     int
}

var floats = map[ptx.Type]float{"f16": {10, 15}, "bf16": {7, 127}, "f32": {23, 127}, "f64": {52, 1023}}

func (f float) sign() uint64 { return uint64(2*f.bias+2) << f.fraction }

func (f float) infinity() uint64 { return uint64(2*f.bias+1) << f.fraction }

func (f float) isNaN(a uint64) bool { return a&(f.sign()-1) > f.infinity() }

// number is 1.fraction * 2^exponent, cut down to a subnormal or to the largest exponent if need be.
func (f float) number(exponent int, fraction uint64) uint64 {
	fraction &= ones(f.fraction)
	if biased := min(exponent, f.bias) + f.bias; biased > 0 {
		return uint64(biased)<<f.fraction | fraction
	}
	return (1<<f.fraction | fraction) >> (1 - f.bias - exponent)
}

func (f float) parts(a uint64) (exponent int, significand uint64) {
	return int(a&^f.sign()>>f.fraction) - f.bias, a&ones(f.fraction) | 1<<f.fraction
}

// landmarks are the exponents at which a narrower format or an integer type ends.
var landmarks = []int{
	-150, -149, -137, -136, -134, -133, -127, -126, -25, -24, -17, -16, -15, -14, -10, -9, -7, -6,
	-1, 0, 1, 6, 7, 8, 14, 15, 16, 22, 23, 24, 30, 31, 32, 51, 52, 53, 62, 63, 64, 126, 127, 128,
}

func (f float) edges() []uint64 {
	one, normal, half := f.number(0, 0), uint64(1)<<f.fraction, uint64(1)<<(f.fraction-1)
	magnitudes := []uint64{
		0, one, f.infinity(), f.infinity() | half | 5, 1, f.infinity() - 1, normal, one - 1, f.infinity() | 3,
		normal - 1, one + 1, f.number(-1, 0), f.number(1, half), f.sign() - 1, normal + 1, f.number(-int(f.fraction)-1, 0),
		f.number(1, 0), half, f.infinity() | half, f.number(f.bias, 0), f.number(f.bias-1, 0), f.number(f.bias-1, 1),
	}
	for _, exponent := range landmarks {
		for _, kept := range []uint64{0, 1, 2, 3, 4, 7, 8, 10, 11, 23, 24} {
			if kept <= f.fraction {
				start := f.number(exponent, ^ones(f.fraction-kept))
				magnitudes = append(magnitudes, start, start+1, max(start, 1)-1)
			}
		}
	}
	var edges []uint64
	for _, magnitude := range magnitudes {
		edges = append(edges, magnitude, magnitude|f.sign())
	}
	return edges
}

func (f float) random(r *rand.Rand) uint64 {
	var exponent int
	switch r.Uint64N(8) {
	case 0, 1:
		return r.Uint64() & (2*f.sign() - 1)
	case 2:
		exponent = landmarks[r.Uint64N(uint64(len(landmarks)))]
	case 3:
		exponent = 2 - f.bias - int(r.Uint64N(f.fraction+2))
	case 4:
		exponent = int(r.Uint64N(4)) - 2
	default:
		span := min(26, f.bias)
		exponent = int(r.Uint64N(uint64(span+11))) - span
	}
	return f.number(exponent, patterned(r, f.fraction)) | r.Uint64()&f.sign()
}

func (f float) relate(r *rand.Rand, operands *row, n int) {
	exponent, significand := f.parts(operands[0])
	sign, limit := r.Uint64()&f.sign(), []int{1 - f.bias, f.bias + 1}[r.Uint64N(4)/3]
	switch choice := r.Uint64N(8); {
	case n == 1:
		return
	case choice == 0:
		operands[1] = (operands[0]+jitter(r))&(f.sign()-1) | sign
	case choice == 1:
		operands[1] = f.number(exponent-int(r.Uint64N(f.fraction+4)), patterned(r, f.fraction)) | sign
	case choice == 2: // The product is next to the smallest normal number, or to overflow.
		high, low := bits.Mul64(2<<f.fraction, 1<<f.fraction)
		inverse, _ := bits.Div64(high, low, significand)
		operands[1] = f.number(limit-exponent-1, inverse+r.Uint64N(2)) | sign
	case choice == 3: // Likewise the quotient.
		operands[1] = f.number(exponent-limit, significand+jitter(r)) | sign
	}
	if n > 2 {
		f.relateAddend(r, operands)
	}
}

// relateAddend makes the third operand cancel the product of the first two, or only just disturb it.
func (f float) relateAddend(r *rand.Rand, operands *row) {
	xExponent, x := f.parts(operands[0])
	yExponent, y := f.parts(operands[1])
	product, _ := bits.Mul64(x<<(63-f.fraction), y<<(63-f.fraction))
	exponent, sign := xExponent+yExponent+int(product>>63), r.Uint64()&f.sign()
	switch r.Uint64N(4) {
	case 0:
		operands[2] = f.number(exponent, product>>(uint64(bits.Len64(product))-1-f.fraction)+jitter(r)) | sign
	case 1:
		operands[2] = f.number(exponent-int(r.Uint64N(4*f.fraction)), patterned(r, f.fraction)) | sign
	}
}
