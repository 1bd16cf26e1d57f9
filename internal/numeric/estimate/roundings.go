package estimate

import (
	"math"

	"github.com/kspec-go/kspec/internal/numeric/avx"
	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// shortRow is the longest sum that is allowed the worst case.
const shortRow = 256

// UnbiasedRoundings is what n roundings cost if they go either way by chance: 12 standard deviations.
func UnbiasedRoundings(n int) float64 { return 4 * math.Sqrt(float64(n)) }

// SumRoundings is how many roundings of Σ|t| it can cost to add these terms, in any order.
//
// In a long row the worst case, one for each term, would hide a fault such as dividing by cols-1. It comes about only
// where the terms all round the same way, so that is measured, at the three coarsest steps that a partial sum can have.
func (a *Arithmetic) SumRoundings(row []float64, of floats.Part) float64 {
	worst := float64(len(row))
	if len(row) <= shortRow || a.Summed == 0 || a.Accumulator.Epsilon > floats.Single.Epsilon {
		return worst
	}
	_, size := of.Sum(row)
	perStep := 1 / a.Accumulator.ULP(size)
	var lanes avx.RoundOffs
	done := avx.RoundOff(&lanes, row, of.Centre, of.Squared, perStep)
	coarse, middle, fine := lanes.Coarse.Sum(), lanes.Middle.Sum(), lanes.Fine.Sum()
	small, ties := lanes.Small.Sum(), lanes.Ties.Sum()
	for _, x := range row[done:] {
		t := of.Of(x) * perStep
		if t != 0 && math.Abs(t) < 1 {
			// A term this small may be lost whole.
			small++
		}
		atCoarse, atMiddle, atFine := roundOff(t), roundOff(2*t), roundOff(4*t)
		coarse, middle, fine = coarse+atCoarse, middle+atMiddle, fine+atFine
		// A tie goes the way of the partial sum's last bit, which regular terms can keep the same.
		if math.Abs(atCoarse) == 0.5 {
			ties += 0.5
		} else if math.Abs(atMiddle) == 0.5 {
			ties += 0.25
		}
	}
	// A step is at most two roundings, and the bias of a part of the row can be twice that of the whole.
	bias := 4*math.Abs(coarse) + 2*math.Abs(middle) + math.Abs(fine)
	roundings := UnbiasedRoundings(len(row)) + small + bias + ties
	if roundings < worst {
		return roundings
	}
	return worst
}

// roundOff is what rounding to a whole number adds to x.
func roundOff(x float64) float64 { return math.RoundToEven(x) - x }
