package view

import (
	"fmt"
	"math"
	"strconv"

	"github.com/kspec-go/kspec/fixtures"
)

// Tensor shows a tensor as a matrix whose rows lie along its last axis: the values at its edges, and a picture of all.
func Tensor(name string, t *fixtures.Tensor) View {
	title := fmt.Sprintf("%s: %v %v", name, t.DType, t.Shape)
	values := t.Float64s()
	if len(values) == 0 {
		return Text(title)
	}
	cols := t.Shape.Cols()
	rows := len(values) / cols

	table := [][]string{{name}}
	for _, col := range edges(cols, 4) {
		table[0] = append(table[0], indexLabel(col))
	}
	for _, row := range edges(rows, 3) {
		line := []string{indexLabel(row)}
		for _, col := range edges(cols, 4) {
			if row == elided || col == elided {
				line = append(line, "…")
			} else {
				line = append(line, valueLabel(values[row*cols+col], t.DType))
			}
		}
		table = append(table, line)
	}
	return Beside(valuePicture(title, values, rows, cols), Tabulate(table))
}

const elided = -1

// edges lists the first and last few indices of an extent.
func edges(extent, few int) (indices []int) {
	for i := 0; i < extent; i++ {
		if i == few && extent > 2*few+1 {
			indices, i = append(indices, elided), extent-few
		}
		indices = append(indices, i)
	}
	return indices
}

func indexLabel(index int) string {
	if index == elided {
		return "…"
	}
	return strconv.Itoa(index)
}

func valueLabel(value float64, dtype fixtures.DType) string {
	if !dtype.IsFloat() {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

// valuePicture gives each cell the value that stands out most in it, so that one NaN or peak is never averaged away.
func valuePicture(title string, values []float64, rows, cols int) View {
	down, across := min(rows, 16), min(cols, 64)
	peaks := make([]float64, down*across)
	least, greatest, odd := math.Inf(1), math.Inf(-1), 0
	for i, value := range values {
		peak := &peaks[i/cols*down/rows*across+i%cols*across/cols]
		if math.IsNaN(value) || math.Abs(value) > math.Abs(*peak) {
			*peak = value
		}
		if finite(value) {
			least, greatest = min(least, value), max(greatest, value)
		} else {
			odd++
		}
	}
	p := picture{Title: title, Bottom: int64(rows - 1), Right: int64(cols - 1), Legend: "no finite value"}
	if odd < len(values) {
		p.Legend = fmt.Sprintf("from %.4g to %.4g", least, greatest)
	}
	if odd > 0 {
		p.Legend += fmt.Sprintf("; %d NaN or infinite", odd)
	}
	for y := range down {
		row := make([]patch, across)
		for x := range row {
			row[x] = valuePatch(peaks[y*across+x], max(-least, greatest))
		}
		p.add(row)
	}
	text := title + ", " + p.Legend
	if odd > 0 {
		p.Legend += " (red or grey)"
	}
	return draw("picture", &p, text)
}

func valuePatch(value, scale float64) patch {
	switch {
	case math.IsNaN(value):
		return patch{Ink: "wrong", Opacity: 1}
	case math.IsInf(value, 0):
		return patch{Ink: "infinite", Opacity: 0.5}
	case value == 0:
		return patch{Ink: "positive"}
	}
	opacity := math.Ceil(16*(math.Abs(value)/scale)) / 16
	if value < 0 {
		return patch{Ink: "negative", Opacity: opacity}
	}
	return patch{Ink: "positive", Opacity: opacity}
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
