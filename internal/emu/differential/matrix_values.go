package differential

import (
	"math"
	"math/rand/v2"
)

// element is a type of a matrix's elements. The probes keep their own account of these, apart from the emulator's.
type element struct {
	name string
	// exponentBits is 0 for integers.
	bits, exponentBits int
}

var elements = map[string]element{
	"f64": {"f64", 64, 11}, "f32": {"f32", 32, 8}, "tf32": {"tf32", 32, 8}, "f16": {"f16", 16, 5}, "bf16": {"bf16", 16, 8},
	"e4m3": {"e4m3", 8, 4}, "e5m2": {"e5m2", 8, 5},
	"s32": {"s32", 32, 0}, "s8": {"s8", 8, 0}, "u8": {"u8", 8, 0},
	"s4": {"s4", 4, 0}, "u4": {"u4", 4, 0}, "b1": {"b1", 1, 0},
}

func (e element) bias() int { return 1<<(e.exponentBits-1) - 1 }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func around(r *rand.Rand, centre, spread int) int { return centre - spread + r.IntN(2*spread+1) }

// population is what the elements of one operand are like in one trial.
type population struct {
	element
	exponent, spread int
	// These are chances.
	negative, zero, special float64
	// A fraction has the bits of set, and random ones where varied has a bit. Both start at the top of a word.
	set, varied uint64
}

func (p population) draw(r *rand.Rand) uint64 {
	fractionBits, top := p.bits-1-p.exponentBits, 1<<p.exponentBits-1
	field := min(max(around(r, p.exponent+p.bias(), p.spread), 0), top-1)
	fraction := (p.set | r.Uint64()&p.varied) >> (64 - fractionBits)
	switch {
	case r.Float64() < p.special:
		field, fraction = top, pick(r, 0, 0, 1, fraction, 1<<fractionBits-1)
	case r.Float64() < p.zero:
		field, fraction = 0, 0
	}
	if r.Float64() < p.negative {
		field |= top + 1
	}
	return uint64(field)<<fractionBits | fraction
}

// words fills so many registers of each thread. A float64 takes two, its lower half first.
func (p population) words(r *rand.Rand, registers, threads int) []uint32 {
	words := make([]uint32, registers*threads)
	for i := range words {
		switch {
		case p.name == "s32":
			anything, large := r.Uint32(), uint32(around(r, math.MaxInt32-1<<16, 1<<16))
			words[i] = pick(r, anything, large, uint32(around(r, 0, 99)), 1<<31+r.Uint32N(999))
		case p.exponentBits == 0:
			words[i] = r.Uint32()
		case p.bits < 64:
			for shift := 0; shift < 32; shift += p.bits {
				words[i] |= uint32(p.draw(r)) << shift
			}
		case i/threads%2 == 1:
			bits := p.draw(r)
			words[i-threads], words[i] = uint32(bits), uint32(bits>>32)
		}
	}
	return words
}

// populations chooses those of one trial. The products are often near either end of the sum's range, and the trials
// range from ordinary values to lone products, exact cancellations, signed zeros, infinities and NaN.
func populations(r *rand.Rand, a, b, sum element) [3]population {
	if sum.exponentBits == 0 {
		return [...]population{{element: a}, {element: b}, {element: sum}}
	}
	const all = math.MaxUint64
	least, subnormal := 1-sum.bias(), sum.bits-1-sum.exponentBits
	ordinary, anywhere := around(r, 0, 8), around(r, 0, sum.bias())
	product := pick(r, ordinary, anywhere, least-r.IntN(subnormal+8), least-r.IntN(12), sum.bias()-r.IntN(6))
	common := population{
		spread: pick(r, 0, 1, 2, 4, 12), negative: pick(r, 0.5, 0.5, 0.5, 0, 1),
		zero: pick(r, 0, 0, 0, 0.2, 0.7, 0.9), special: pick(r, 0, 0, 0, 0, 0, 0.03),
	}
	fraction := pick(r, [2]uint64{0, all}, [2]uint64{0, all}, [2]uint64{0, all}, [2]uint64{0, 1 << 63}, [2]uint64{all, 0})
	common.set, common.varied = fraction[0], fraction[1]
	three := [...]population{common, common, common}
	three[0].element, three[1].element, three[2].element = a, b, sum
	three[0].exponent = pick(r, product/2, around(r, product/2, a.bias()), -a.bias())
	three[0].exponent = min(max(three[0].exponent, -a.bias()), a.bias())
	three[1].exponent = min(max(product-three[0].exponent, -b.bias()), b.bias())
	three[1].negative = pick(r, common.negative, 0)
	three[2].exponent = three[0].exponent + three[1].exponent + pick(r, 0, 3, around(r, 0, 28))
	three[2].zero = pick(r, common.zero, common.zero, 1)
	return three
}

func randomWords(r *rand.Rand, count int) []uint32 {
	return population{}.words(r, count, 1)
}

// tieFactors returns count words of float16 factors, with zeros after those that are filled. In the product of two such,
// a sum is half the least subnormal and one far smaller term, so its rounding shows whether that term was kept.
func tieFactors(r *rand.Rand, first uint32, filled, count int) []uint32 {
	words := make([]uint32, count)
	for i := 0; i < filled; i += 4 {
		words[i] = first | 1<<(16+r.IntN(4))
	}
	return words
}

// The float16 values 2^-12 and 2^-13.
const tieOfA, tieOfB = 0x0c00, 0x0800
