package render

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/kspec-go/kspec/framework/result"
)

// errorSummary sums up several comparisons. A NaN among them makes its column NaN.
type errorSummary struct {
	outputs  int
	elements int64
	// p99ULP is the highest of the outputs' own, since percentiles cannot be merged.
	maxULP, meanULP, p99ULP, boundUsed float64
}

func summarise(outputs []result.Accuracy) errorSummary {
	s := errorSummary{outputs: len(outputs)}
	means, weights := make([]float64, len(outputs)), make([]float64, len(outputs))
	for i, a := range outputs {
		s.elements += a.Elements
		s.maxULP = max(s.maxULP, float64(a.MaxULP))
		s.p99ULP = max(s.p99ULP, float64(a.P99ULP))
		s.boundUsed = max(s.boundUsed, float64(a.BoundUsed))
		means[i], weights[i] = float64(a.MeanULP), float64(a.Elements)
	}
	if s.elements > 0 {
		s.meanULP = stat.Mean(means, weights)
	}
	return s
}

// errorRow is the errors of one kernel in one dtype on one device.
type errorRow struct {
	errorKey
	errorSummary
}

type errorKey struct{ device, kernel, dtype string }

func errorRows(report *result.Report) []errorRow {
	groups := map[errorKey][]result.Accuracy{}
	for i := range report.Cases {
		c := &report.Cases[i]
		for _, a := range c.Accuracy {
			key := errorKey{c.Column(), c.Kernel, a.DType}
			groups[key] = append(groups[key], a)
		}
	}
	var rows []errorRow
	for _, key := range slices.SortedFunc(maps.Keys(groups), func(a, b errorKey) int {
		return cmp.Or(cmp.Compare(a.kernel, b.kernel), cmp.Compare(a.dtype, b.dtype), cmp.Compare(a.device, b.device))
	}) {
		rows = append(rows, errorRow{key, summarise(groups[key])})
	}
	return rows
}

// statisticsTable has a header, and then the rows as text.
func statisticsTable(rows []errorRow) [][]string {
	table := [][]string{{"kernel", "dtype", "device", "outputs", "elements", "max ULP", "mean ULP", "p99 ULP", "bound used"}}
	for _, r := range rows {
		table = append(table, []string{strings.Join(strings.Fields(r.kernel), " "), r.dtype, r.device, strconv.Itoa(r.outputs),
			strconv.FormatInt(r.elements, 10), figure(r.maxULP), figure(r.meanULP), figure(r.p99ULP), figure(100*r.boundUsed) + "%"})
	}
	return table
}

// figure has three digits, and no exponent at the sizes that are common.
func figure(x float64) string {
	if size := math.Abs(x); size >= 100 && size < 1e7 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}
