package floats

import (
	"math"

	"github.com/kspec-go/kspec/internal/numeric/avx"
)

// Total is a sum whose own error does not grow with the number of terms.
type Total struct{ sum, lost float64 }

// Add adds a term.
func (t *Total) Add(x float64) {
	exact := Sum(t.sum, x)
	t.sum, t.lost = exact.Hi, t.lost+exact.Lo
}

// Value is the sum so far.
func (t *Total) Value() float64 { return t.sum + t.lost }

// Part is what a sum takes from each element: its distance from a centre, or the square of that.
type Part struct {
	Centre  float64
	Squared bool
}

// Of returns the term of one element.
func (p Part) Of(x float64) float64 {
	x -= p.Centre
	if p.Squared {
		return x * x
	}
	return x
}

// Sum returns the Total of a row's terms, and the sum of their sizes.
func (p Part) Sum(row []float64) (sum, size float64) {
	var lanes avx.Totals
	row = row[avx.Total(&lanes, row, p.Centre, p.Squared):]
	total, size := Total{lost: lanes.Lost.Sum()}, lanes.Sizes.Sum()
	for _, x := range lanes.Sums {
		total.Add(x)
	}
	for _, x := range row {
		total.Add(p.Of(x))
		size += math.Abs(p.Of(x))
	}
	return total.Value(), size
}

// Dot returns the sum of the products, and that of their sizes.
func Dot(row, column []float64) (sum, size float64) {
	var lanes avx.Products
	done := avx.Dot(&lanes, row, column)
	sum, size = lanes.Sums.Sum(), lanes.Sizes.Sum()
	for k := done; k < len(row); k++ {
		term := row[k] * column[k]
		sum, size = sum+term, size+math.Abs(term)
	}
	return sum, size
}

// Traits is what the bound of a sum needs to know of the values other than 0.
type Traits struct {
	// Count is how many they are, and Least the smallest size.
	Count, Least float64
	// Whole says that all are whole numbers, and Bits has each bit that is set in any.
	Whole bool
	Bits  uint64
}

// Describe finds the traits of values.
func Describe(values []float64) Traits {
	var lanes avx.Traits
	done := avx.Describe(&lanes, values)
	t := Traits{Count: lanes.Count.Sum(), Least: math.Inf(1), Whole: lanes.Fractions.Sum() == 0}
	for lane := range min(done, len(lanes.Bits)) {
		t.Least, t.Bits = min(t.Least, lanes.Least[lane]), t.Bits|lanes.Bits[lane]
	}
	for _, x := range values[done:] {
		if x == 0 {
			continue
		}
		t.Count++
		if size := math.Abs(x); size < t.Least {
			t.Least = size
		}
		t.Whole = t.Whole && x == math.Trunc(x)
		t.Bits |= math.Float64bits(x)
	}
	return t
}
