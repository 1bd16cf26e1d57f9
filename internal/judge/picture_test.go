package judge_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	f "github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
)

func TestTheErrorMapMarksJustTheCellsWithWrongElements(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		rows, cols := 1+random.IntN(70), 1+random.IntN(700)
		values := make([]float64, rows*cols)
		want := f.FromFloat64s(f.Float32, values, rows, cols)
		down, across := min(rows, 16), min(cols, 64)
		marked := map[[2]int]bool{}
		for range 1 + random.IntN(20) {
			row, col := random.IntN(rows), random.IntN(cols)
			values[row*cols+col], marked[[2]int{row * down / rows, col * across / cols}] = 1, true
		}
		c, err := judge.CompareTensors(f.FromFloat64s(f.Float32, values, rows, cols), want, judge.Rule{})
		if err != nil {
			t.Fatal(err)
		}
		cells := c.Findings("y")[0].Errors.Cells
		for y := range down {
			for x := range across {
				if digit := cells[y][x]; (digit != '0') != marked[[2]int{y, x}] || digit > '9' {
					t.Fatalf("%dx%d: cell %d,%d is %c", rows, cols, y, x, digit)
				}
			}
		}
	}
}

func TestTheHistogramIncludesEachUpperEdge(t *testing.T) {
	var got []float64
	for _, ulps := range []float64{0, 1, 2, 3, 4, 5, 1 << 20, math.NaN()} {
		got = append(got, 1+ulps*0x1p-23)
	}
	want := f.FromFloat64s(f.Float32, slices.Repeat([]float64{1}, len(got)), len(got))
	c, err := judge.CompareTensors(f.FromFloat64s(f.Float32, got, len(got)), want, judge.Rule{})
	if err != nil {
		t.Fatal(err)
	}
	if counts := c.Accuracy().ULPs; !slices.Equal(counts, result.Histogram{1, 1, 1, 2, 1, 0, 0, 0, 0, 0, 1, 1}) {
		t.Errorf("got %v", counts)
	}
}
