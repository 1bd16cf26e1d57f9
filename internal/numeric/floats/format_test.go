package floats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func single(encode func([]byte, []float64)) func(float64) uint16 {
	return func(x float64) uint16 {
		var data [2]byte
		encode(data[:], []float64{x})
		return uint16(data[0]) | uint16(data[1])<<8
	}
}

var narrowFormats = map[string]struct {
	format   *Format
	encode   func(float64) uint16
	decode   func(uint16) float64
	infinity uint16
}{
	"float16":  {&Half, single(EncodeHalves), func(bits uint16) float64 { return float64(HalfValues()[bits]) }, 0x7c00},
	"bfloat16": {&BFloat, single(EncodeBFloats), BFloatValue, 0x7f80},
}

func TestKnownHalves(t *testing.T) {
	for bits, want := range map[uint16]float64{1: 0x1p-24, 0x3ff: 0x3ffp-24, 0x400: 0x1p-14, 0x3c00: 1, 0xc100: -2.5, 0x7bff: 65504, 0xfc00: math.Inf(-1)} {
		if got := float64(HalfValues()[bits]); got != want {
			t.Errorf("%#x is %v, want %v", bits, got, want)
		}
	}
}

func TestEveryValueSurvivesARoundTrip(t *testing.T) {
	for name, f := range narrowFormats {
		for i := range 1 << 16 {
			bits := uint16(i)
			x := f.decode(bits)
			if isNaN := bits&0x7fff > f.infinity; isNaN != math.IsNaN(x) || isNaN && !math.IsNaN(f.decode(f.encode(x))) {
				t.Fatalf("%s %#x decodes to %v", name, bits, x)
			} else if !isNaN && (f.encode(x) != bits || math.Float64bits(f.format.Round(x)) != math.Float64bits(x)) {
				t.Fatalf("%s %#x: %v encodes to %#x and rounds to %v", name, bits, x, f.encode(x), f.format.Round(x))
			}
		}
	}
}

// One float64 step beside a tie is what a conversion through float32 gets wrong.
func TestEveryTieAndItsNeighbours(t *testing.T) {
	for name, f := range narrowFormats {
		for below := range f.infinity {
			low := f.decode(below)
			tie := low + f.format.ULP(low)/2
			for x, want := range map[float64]uint16{math.Nextafter(tie, 0): below, tie: below + below&1, math.Nextafter(tie, 1e300): below + 1} {
				if f.encode(x) != want || f.encode(-x) != want|0x8000 || f.format.Round(x) != f.decode(want) {
					t.Fatalf("%s: %x encodes to %#x and rounds to %x, want %#x", name, x, f.encode(x), f.format.Round(x), want)
				}
			}
		}
		if f.encode(math.MaxFloat64) != f.infinity || f.encode(1e-320) != 0 {
			t.Errorf("%s: the ends of float64 do not overflow and underflow", name)
		}
	}
}

func TestRoundAgreesWithTheHardware(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100000 {
		x := math.Ldexp(random.NormFloat64(), random.IntN(300)-160)
		if got, want := Single.Round(x), float64(float32(x)); got != want {
			t.Fatalf("%x rounds to %x, want %x", x, got, want)
		}
	}
}

func TestCeilAndFloor(t *testing.T) {
	for x, want := range map[float64][2]float64{1: {1, 1}, 0.99999: {1 - 0x1p-11, 1}, -1.00001: {-1 - 0x1p-10, -1}, 1e-30: {0, 0x1p-24}} {
		if got := [2]float64{Half.Floor(x), Half.Ceil(x)}; got != want {
			t.Errorf("%v lies in %v, want %v", x, got, want)
		}
	}
}
