package judge_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	f "github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/judge"
)

func TestWhatUsersMayExpect(t *testing.T) {
	thirds := f.FromFloat64s(f.Float16, []float64{1. / 3, 1. / 3, 1. / 3, 1. / 3}, 2, 2)
	third, huge := 1./3, f.FromBytes(f.Int64, []byte{0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f}, 1)
	const near = "all 4 compared elements are within torch's tolerance (max 0.333 ULP"
	for _, test := range []struct {
		got  *f.Tensor
		want any
		text string
	}{
		{thirds, f.FromFloat64s(f.Float64, []float64{third, third, third, third}, 2, 2), near},
		{thirds, []float64{third, third, third, third}, near},
		{thirds, [][2]float32{{1. / 3, 1. / 3}, {1. / 3, 1. / 3}}, near},
		{thirds, third, near},
		{thirds, []float64{third, third, 0.334, third}, "output[1,0] is 0.33325, but should be 0.334"},
		{vector(f.Float16, math.Inf(1)), 1e6, "all 1 compared elements are equal"},
		{vector(f.Int32, 1, 2), []int{1, 3}, "output[1] is 2, but should be 3"},
		{vector(f.Int32, 1), 1.5, "output[0] is 1, but should be 1.5"},
		{huge, []int64{math.MaxInt64}, "should be 9223372036854775807"},
		{thirds, []float64{1, 2, 3}, "got shape 2x2, but want 3"},
		{thirds, [][]float64{{1, 2, 3, 4}}, "got shape 2x2, but want 1x4"},
		{thirds, [][]float64{{1, 2}, {3}}, "the length 2, and another 1"},
		{thirds, [][]float64{}, "got shape 2x2, but want 0"},
		{thirds, f.Zeros(f.Float32, 2, 2), "pass its Float64s()"},
		{thirds, f.Empty(f.Float64, 2, 2), "is blank"},
		{thirds, []string{"1"}, "a slice of numbers"},
		{thirds, nil, "a slice of numbers"},
		{nil, 1, "the tensor is nil"},
	} {
		c, err := judge.CompareWith(test.got, test.want, judge.Rule{})
		text := fmt.Sprint(err)
		if err == nil {
			text = c.String()
		}
		if !strings.Contains(text, test.text) {
			t.Errorf("%v: got %s, want %s", test.want, text, test.text)
		}
	}
}
