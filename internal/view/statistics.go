package view

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// ErrorSummary sums up several comparisons. A NaN among them makes its column NaN.
type ErrorSummary struct {
	outputs  int
	elements int64
	// P99ULP is the highest of the outputs' own, since percentiles cannot be merged.
	MaxULP, MeanULP, P99ULP, BoundUsed float64
	// notCompared counts, by reason, the elements that were left out.
	notCompared map[string]int64
}

// Summarise sums up the errors of several outputs.
func Summarise(outputs []result.Accuracy) ErrorSummary {
	s := ErrorSummary{outputs: len(outputs), notCompared: map[string]int64{}}
	means, weights := make([]float64, len(outputs)), make([]float64, len(outputs))
	for i, a := range outputs {
		s.elements += a.Elements
		for reason, count := range a.NotCompared {
			s.notCompared[reason] += count
		}
		s.MaxULP = max(s.MaxULP, float64(a.MaxULP))
		s.P99ULP = max(s.P99ULP, float64(a.P99ULP))
		s.BoundUsed = max(s.BoundUsed, float64(a.BoundUsed))
		means[i], weights[i] = float64(a.MeanULP), float64(a.Elements)
	}
	if s.elements > 0 {
		s.MeanULP = stat.Mean(means, weights)
	}
	return s
}

// String gives the errors in a line, as in "max 0.5 ULP, mean 0.25; at most 31% of the bound".
func (s ErrorSummary) String() string {
	if math.IsInf(s.MaxULP, 1) {
		return "wrong by a NaN or an infinity"
	}
	text := fmt.Sprintf("max %s ULP, mean %s", plain.Figure(s.MaxULP), plain.Figure(s.MeanULP))
	if !math.IsInf(s.BoundUsed, 1) {
		text += fmt.Sprintf("; at most %s%% of the bound", plain.Figure(100*s.BoundUsed))
	}
	return text
}

// cells has the maximum, the mean, the 99th percentile and the share of the bound, with a dash for what was not measured.
func (s ErrorSummary) cells() []string {
	cells := []string{plain.Figure(s.MaxULP), plain.Figure(s.MeanULP), plain.Figure(s.P99ULP), plain.Figure(100*s.BoundUsed) + "%"}
	switch {
	case math.IsInf(s.MaxULP, 1):
		return []string{"NaN or inf", "-", "-", "-"}
	case math.IsInf(s.BoundUsed, 1):
		cells[3] = "-"
	}
	return cells
}

// NotCompared says how many elements were left out, and why. It is "" if none was.
func (s ErrorSummary) NotCompared() string {
	var phrases []string
	for _, reason := range slices.Sorted(maps.Keys(s.notCompared)) {
		phrases = append(phrases, fmt.Sprintf("%d (%s)", s.notCompared[reason], reason))
	}
	return strings.Join(phrases, ", ")
}

// errorRow is the errors of one kernel in one dtype on one device.
type errorRow struct {
	errorKey
	ErrorSummary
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
		rows = append(rows, errorRow{key, Summarise(groups[key])})
	}
	return rows
}

// StatisticsTable has a header, and then a row for each kernel, dtype and device.
func StatisticsTable(report *result.Report) [][]string {
	table := [][]string{{"kernel", "dtype", "device", "outputs", "elements", "max ULP", "mean ULP", "p99 ULP", "bound used"}}
	rows := errorRows(report)
	for _, r := range rows {
		row := []string{strings.Join(strings.Fields(r.kernel), " "), r.dtype, r.device, strconv.Itoa(r.outputs), strconv.FormatInt(r.elements, 10)}
		table = append(table, append(row, r.cells()...))
	}
	if slices.ContainsFunc(rows, func(r errorRow) bool { return len(r.notCompared) > 0 }) {
		table[0] = append(table[0], "not compared")
		for i, r := range rows {
			table[i+1] = append(table[i+1], r.NotCompared())
		}
	}
	return table
}
