// Package avx does the start of the loops that a check spends most on, with AVX2.
//
// Each function handles as many whole vectors as its slices hold, and returns how many elements that is. Without AVX2 it
// is none. The caller's own loop does the rest, and so defines the result: conversions give the same bits, and sums
// differ only in their order.
package avx

// Lanes has a result for each element of a vector.
type Lanes [4]float64

// Sum adds the lanes.
func (l *Lanes) Sum() float64 { return l[0] + l[1] + l[2] + l[3] }

// Products has the sums of products, and of their sizes.
type Products struct{ Sums, Sizes Lanes }

// Totals has sums of terms, what rounding took from those sums, and the sums of the terms' sizes.
type Totals struct{ Sums, Lost, Sizes Lanes }

// Traits describes the values other than 0.
type Traits struct {
	// Count has how many they are, Least their smallest size or +Inf, and Fractions how many are not whole.
	Count, Least, Fractions Lanes
	// Bits has each bit that is set in any.
	Bits [4]uint64
}

// Errors measures how far results are off.
type Errors struct {
	// Epsilon and MinStep give the format's ULP.
	Epsilon, MinStep float64
	// Share is how much of its bound an error may use.
	Share float64
	// Sums and Greatest are in ULPs.
	Sums, Greatest Lanes
}

// Bins says how a histogram counts errors: by their top 16 bits, rounded up, from First on.
type Bins struct {
	Counts []int
	First  int
}

// RoundOffs has the sums of what rounding to a whole number adds to a term, to twice the term and to four times.
type RoundOffs struct {
	Coarse, Middle, Fine Lanes
	// Small counts the terms between 0 and ±1. Ties has 1/2 for each odd number of halves, and 1/4 for one of quarters.
	Small, Ties Lanes
}
