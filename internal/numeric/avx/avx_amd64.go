package avx

import "golang.org/x/sys/cpu"

// Every processor with AVX2 also has F16C.
var available = cpu.X86.HasAVX2 //nolint:unused // The assembly reads it.

// DecodeSingles reads float32 values.
//
//go:noescape
func DecodeSingles(dst []float64, src []byte) int

// DecodeHalves reads float16 values.
//
//go:noescape
func DecodeHalves(dst []float64, src []byte) int

// DecodeBFloats reads bfloat16 values.
//
//go:noescape
func DecodeBFloats(dst []float64, src []byte) int

// EncodeSingles rounds values to float32.
//
//go:noescape
func EncodeSingles(dst []byte, src []float64) int

// EncodeNarrow rounds values to a format of 16 bits, of which mantissa hold the fraction.
//
//go:noescape
func EncodeNarrow(dst []byte, src []float64, mantissa, bias uint64) int

// Normals turns the members of SplitMix64 from state on into normal values, by the intercepts and slopes of package fixtures.
//
//go:noescape
func Normals(dst []float64, state uint64, segments *[2048][2]float64) int

// Dot multiplies a by b, element by element.
//
//go:noescape
func Dot(out *Products, a, b []float64) int

// Total adds each value's distance from a centre, or the square of that.
//
//go:noescape
func Total(out *Totals, values []float64, centre float64, squared bool) int

// Describe finds the traits of values.
//
//go:noescape
func Describe(out *Traits, values []float64) int

// RoundOff takes the terms of Total, times scale.
//
//go:noescape
func RoundOff(out *RoundOffs, values []float64, centre float64, squared bool, scale float64) int

// Measure adds the errors of gots to a histogram and to e. It stops before a vector in which one uses more than its share of
// a bound, or has no finite bound. wants and bounds must be as long as gots.
//
//go:noescape
func Measure(e *Errors, bins *Bins, gots, wants, bounds []float64) int

// Exponentials replaces each value by floats.Exp of its distance below top, and writes that distance. From farthest on both
// become 0. The sums are of the exponentials, and of each times its distance.
//
//go:noescape
func Exponentials(sums *[2]Lanes, values, distances []float64, top, farthest float64, powers *[256]uint64) int

// AddRounding adds to each error half an ULP of the greatest size that it allows. It stops before a vector in which one
// is not above 0, or a size is not finite.
//
//go:noescape
func AddRounding(errors, values []float64, epsilon, minStep float64) int
