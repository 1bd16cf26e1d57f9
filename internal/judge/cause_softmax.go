package judge

import (
	"fmt"
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"gonum.org/v1/gonum/floats"
)

// wrongRows returns a few rows of t, whose first element is at the flat position start: the worst element's row,
// then those of other examples. Rows that t holds only in part are left out.
func (ev *evidence) wrongRows(t *fixtures.Tensor, start int) (rows [][]float64) {
	const mostRows = 16
	cols, values := ev.want.Shape.Cols(), fixtures.Values(t)
	var seen []int
	for _, e := range slices.Backward(ev.examples) {
		first := e.Flat/cols*cols - start
		if len(seen) == mostRows || slices.Contains(seen, first) || first < 0 || first+cols > t.Len() || values.Err() != nil {
			continue
		}
		row := fixtures.Expected{Value: make([]float64, cols)}
		values.Eval(first, row)
		seen, rows = append(seen, first), append(rows, row.Value)
	}
	return rows
}

// rowTraits are the inputs that make careless softmax kernels give NaN, and why.
var rowTraits = []struct {
	holds func(row []float64) bool
	cause string
}{
	{
		func(row []float64) bool { return math.IsInf(row[0], -1) },
		"the row starts with -inf; a running maximum of -inf gives exp(-inf - -inf)",
	},
	{
		func(row []float64) bool { return math.IsInf(slices.Min(row), -1) },
		"the row holds -inf; a partial maximum of -inf gives exp(-inf - -inf)",
	},
	{
		func(row []float64) bool { return slices.Max(row) < -87 },
		"the row is far below zero; exp underflows if the maximum is not subtracted, or starts at 0 and not at -inf",
	},
	{
		func(row []float64) bool { return slices.Max(row) > 80 },
		"the row has large values; exp overflows if the maximum is not subtracted, or misses an element",
	},
}

func softmaxNonFinite(ev *evidence) string {
	if finite(ev.worst.Got) || !ev.hasInputs(1) {
		return ""
	}
	rows := ev.wrongRows(ev.want.Inputs[0], 0)
	for _, trait := range rowTraits {
		if len(rows) > 0 && !slices.ContainsFunc(rows, func(row []float64) bool { return !trait.holds(row) }) {
			return trait.cause
		}
	}
	return ""
}

func softmaxRowSum(ev *evidence) string {
	var sums []float64
	for _, row := range ev.wrongRows(ev.got, ev.start) {
		sums = append(sums, floats.Sum(row))
	}
	if len(sums) == 0 {
		return ""
	}
	// A wrong denominator moves the sum by as much as it moves each element. Smaller changes are only rounding.
	low, high := slices.Min(sums), slices.Max(sums)
	if !finite(high-low) || low == 0 && high == 0 || !(math.Abs(sums[0]-1) > 0.5*ev.worst.Error/ev.worst.Want) {
		return ""
	}
	text := apartFromOne(low)
	if apartFromOne(high) != text {
		text = fmt.Sprintf("between %s and %s", text, apartFromOne(high))
	}
	return fmt.Sprintf("rows sum to %s; the denominator is wrong", text)
}
