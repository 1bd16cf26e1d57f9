package judge

import (
	"math"

	"github.com/kspec-go/kspec/framework/result"
)

// The most bands of an error map.
const mapRows, mapCols = 16, 64

// errorMap shrinks the places of the mismatches to a picture.
func (j *job) errorMap(tallies []tally) *result.ErrorMap {
	cols := j.want.Shape.Cols()
	firstRow := j.start / cols
	rows := (j.start+j.got.Len()-1)/cols - firstRow + 1
	down, across := bands{rows, min(rows, mapRows)}, bands{cols, min(cols, mapCols)}

	wrong := make([]int, down.count*across.count)
	cell, cellEnd := 0, 0
	for flat := range wrongPositions(tallies) {
		if flat >= cellEnd {
			band := across.of(flat % cols)
			cell, cellEnd = down.of(flat/cols-firstRow)*across.count+band, flat-flat%cols+across.start(band+1)
		}
		wrong[cell]++
	}

	picture := &result.ErrorMap{FirstRow: int64(firstRow), Rows: int64(rows), Cols: int64(cols)}
	digits := make([]byte, across.count)
	for y := range down.count {
		for x := range digits {
			size := down.size(y) * across.size(x)
			digits[x] = '0' + byte((9*wrong[y*across.count+x]+size-1)/size)
		}
		picture.Cells = append(picture.Cells, string(digits))
	}
	return picture
}

// bands cuts an extent into count nearly equal parts.
type bands struct{ extent, count int }

func (b bands) of(index int) int   { return index * b.count / b.extent }
func (b bands) start(band int) int { return (band*b.extent + b.count - 1) / b.count }
func (b bands) size(band int) int  { return b.start(band+1) - b.start(band) }

func (c *Comparison) picture(name string) *result.ErrorMap {
	if c.errorMap == nil {
		return nil
	}
	picture := *c.errorMap
	if picture.Tensor = name; c.DType.IsFloat() {
		picture.ULPs = c.ulps
	}
	return &picture
}

// coarse gathers the bins into those of a result. It needs the greatest error, beyond which they are empty.
func (h *histogram) coarse(greatest float64) (counts result.Histogram) {
	for bin, count := range h[:binOf(greatest)+1] {
		if count == 0 {
			continue
		}
		for len(counts) == 0 || upperEdge(bin) > ULPEdge(len(counts)-1) {
			counts = append(counts, 0)
		}
		counts[len(counts)-1] += int64(count)
	}
	return counts
}

var ulpEdges = [...]float64{0.5, 1, 2, 4, 8, 16, 64, 256, 1 << 10, 1 << 15, 1 << 20}

// ULPEdge is the upper edge of a bin of a result.Histogram.
func ULPEdge(bin int) float64 {
	if bin < len(ulpEdges) {
		return ulpEdges[bin]
	}
	return math.Inf(1)
}
