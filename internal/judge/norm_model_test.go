package judge_test

import (
	"math"
	"testing"

	f "github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/judge"
)

// moments is a float32 model of how a kernel finds a row's mean and variance, with that many threads.
type moments func(row []float32, threads int) (mean, variance float32)

// strided gives each thread every so-manyth term, and joins their results in a tree.
func strided[T any](row []float32, threads int, add func(T, float32) T, join func(T, T) T) T {
	partial := make([]T, threads)
	for i, x := range row {
		partial[i%threads] = add(partial[i%threads], x)
	}
	for half := threads / 2; half > 0; half /= 2 {
		for i := range half {
			partial[i] = join(partial[i], partial[i+half])
		}
	}
	return partial[0]
}

func plus(a, b float32) float32 { return a + b }

func meanSquare(row []float32, threads int, centre float32) float32 {
	add := func(sum, x float32) float32 { return sum + float32((x-centre)*(x-centre)) }
	return strided(row, threads, add, plus) / float32(len(row))
}

func meanLess(row []float32, threads int, centre float32) float32 {
	return strided(row, threads, func(sum, x float32) float32 { return sum + (x - centre) }, plus) * (1 / float32(len(row)))
}

func twoPass(row []float32, threads int) (mean, variance float32) {
	mean = meanLess(row, threads, 0)
	return mean, meanSquare(row, threads, mean)
}

func onePassAbout(centre float32, row []float32, threads int) (mean, variance float32) {
	mean = meanLess(row, threads, centre)
	return centre + mean, max(meanSquare(row, threads, centre)-float32(mean*mean), 0)
}

func onePass(row []float32, threads int) (mean, variance float32) {
	return onePassAbout(0, row, threads)
}

func shiftedPass(row []float32, threads int) (mean, variance float32) {
	return onePassAbout(row[0], row, threads)
}

func welford(row []float32, threads int) (mean, variance float32) {
	type state struct{ count, mean, squares float32 }
	all := strided(row, threads, func(s state, x float32) state {
		step := x - s.mean
		s.count++
		s.mean += step / s.count
		s.squares += float32(step * (x - s.mean))
		return s
	}, func(a, b state) state {
		count, step := a.count+b.count, b.mean-a.mean
		if b.count == 0 {
			return a
		}
		share := 1 / count
		mean := float32(a.count*share*a.mean) + float32(b.count*share*b.mean)
		return state{count, mean, a.squares + b.squares + float32(step*step*a.count*b.count*share)}
	})
	return all.mean, all.squares / all.count
}

func besselCorrected(row []float32, threads int) (mean, variance float32) {
	mean, variance = twoPass(row, threads)
	return mean, variance * float32(len(row)) / float32(len(row)-1)
}

// judgeLayerNorm returns the comparisons of y, mean and rstd.
func judgeLayerNorm(t *testing.T, model moments, threads int, x *f.Tensor) (all []*judge.Comparison) {
	const eps = 1e-5
	var outputs [3][]float64
	row := make([]float32, x.Shape.Cols())
	for r := range x.Shape[0] {
		for i, value := range x.Row(r) {
			row[i] = float32(value)
		}
		mean, variance := model(row, threads)
		rstd := float32(1 / math.Sqrt(float64(variance+eps)))
		for _, value := range row {
			outputs[0] = append(outputs[0], float64((value-mean)*rstd))
		}
		outputs[1], outputs[2] = append(outputs[1], float64(mean)), append(outputs[2], float64(rstd))
	}
	y, mean, rstd := f.LayerNorm(x, nil, nil, eps)
	for i, want := range []*f.Reference{y, mean, rstd} {
		got := f.FromFloat64s(want.DType, outputs[i], want.Shape...)
		all = append(all, compare(t, got, want.For(f.Arithmetic{Wide: true}), judge.Rule{}))
	}
	return all
}

var normShapes = []f.Shape{{64, 1}, {64, 3}, {16, 300}, {2, 5000}}

func TestStableVariancesPassInAnyOrder(t *testing.T) {
	op, _ := f.ParseOperation("layernorm")
	for name, model := range map[string]moments{"two passes": twoPass, "Welford": welford, "a shifted pass": shiftedPass} {
		used := 0.0
		for i, family := range op.Families {
			for _, shape := range normShapes {
				for _, threads := range []int{1, 32} {
					if name == "a shifted pass" && threads == 1 {
						// It is stable only while the row's first element is no outlier, or the sums are short.
						continue
					}
					x := f.MakeTensor(f.Floats[(i+threads)%len(f.Floats)], shape, f.From(family))
					for _, c := range judgeLayerNorm(t, model, threads, x) {
						if used = max(used, c.Stats.BoundUsed); !c.OK() {
							t.Errorf("%s, %d threads, %s: %v", name, threads, family, c)
						}
					}
				}
			}
		}
		t.Log(name, used)
	}
}

func TestWrongVariancesFailInLongRowsToo(t *testing.T) {
	for name, test := range map[string]struct {
		model  moments
		family f.Family
	}{"one pass": {onePass, "shifted_rows"}, "cols-1": {besselCorrected, f.Normal}} {
		for _, cols := range []int{8, 768, 4096, 8192} {
			x := f.MakeTensor(f.Float32, f.Shape{8, cols}, f.From(test.family))
			if c := judgeLayerNorm(t, test.model, 256, x)[0]; c.OK() {
				t.Errorf("%s: %v", name, c)
			}
		}
	}
}
