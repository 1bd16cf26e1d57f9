//go:build unix

package speed

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
)

// workload is a launch of a kernel of testdata/kernels.cu, and what it must compute.
type workload struct {
	kernel      string
	grid, block device.Dim3
	// inputs is the length of x.
	n, inputs int
	want      func(x []float32, n int) []float32
}

const (
	gemmSide = 512
	bins     = 256
)

func line(count int64) device.Dim3  { return device.Dim3{count, 1, 1} }
func square(side int64) device.Dim3 { return device.Dim3{side, side, 1} }

var workloads = []workload{
	{"gemm", square(gemmSide / 16), square(16), gemmSide, 2 * gemmSide * gemmSide, product},
	{"softmax", line(2048), line(256), 2000, 2048 * 2000, softmax},
	{"reduction", line(8192), line(256), 8192 * 512, 8192 * 512, inPieces(func(x []float32) []float32 { return []float32{sum(x)} })},
	{"scan", line(2048), line(256), 2048 * 512, 2048 * 512, inPieces(scan)},
	{"histogram", line(256), line(256), 1 << 22, 1 << 22, histogram},
	{"attention", line(16), line(64), 1024, 3 * 1024 * headWidth, attention},
	{"stencil", square(96), square(16), 1536, 1536 * 1536, stencil},
	{"sort", line(256), line(512), 256 * 512, 256 * 512, inPieces(func(x []float32) []float32 { return slices.Sorted(slices.Values(x)) })},
	{"transpose", square(64), device.Dim3{32, 8, 1}, 2048, 2048 * 2048, transpose},
	{"gelu", line(4096), line(256), 1 << 22, 1 << 22, gelu},
	{"named_barriers", square(16), square(16), 256, 2 * 256 * 256, product},
	{"grid_sync", line(128), line(256), 128 * 256, 128 * 256, smooth},
}

// atomics are launches of testdata/atomics.cu.
var atomics = []workload{
	{"total", line(1024), line(256), 1 << 24, 1 << 24, total},
	{"last_block", line(1024), line(256), 1 << 24, 1 << 24, total},
	{"shared_bins", line(1024), line(256), 1 << 23, 1 << 23, histogram},
	{"global_bins", line(1 << 14), line(256), 1 << 22, 1 << 22, histogram},
	{"tickets", line(1 << 14), line(256), 1 << 22, 1 << 22, same},
	{"scatter", line(1 << 13), line(256), 1 << 21, 1 << 21, same},
	{"tile_queue", line(80), line(256), 1 << 22, 1 << 22, same},
	{"compaction", line(1 << 11), line(256), 1 << 21, 1 << 21, belowHalf},
	{"look_back", line(1 << 10), line(256), 1 << 22, 1 << 22, countsBelowHalf},
	{"cooperative", line(64), line(256), 1 << 18, 1 << 18, smooth},
	{"lock", line(1024), line(256), 1 << 24, 1 << 24, total},
	{"append", line(1 << 12), line(256), 1 << 20, 1 << 20, belowHalf},
}

func same(x []float32, _ int) []float32 { return x }

func belowHalf(x []float32, _ int) []float32 {
	return slices.DeleteFunc(slices.Clone(x), func(v float32) bool { return v >= 0.5 })
}

func countsBelowHalf(x []float32, _ int) (y []float32) {
	count := 0
	for piece := range slices.Chunk(x, 4096) {
		count += len(belowHalf(piece, 0))
		y = append(y, float32(count))
	}
	return y
}

func tabulate(count int, at func(i int) float32) []float32 {
	y := make([]float32, count)
	for i := range y {
		y[i] = at(i)
	}
	return y
}

func sum(x []float32) (total float32) {
	for _, v := range x {
		total += v
	}
	return total
}

func inPieces(each func([]float32) []float32) func([]float32, int) []float32 {
	return func(x []float32, _ int) (y []float32) {
		for piece := range slices.Chunk(x, 512) {
			y = append(y, each(piece)...)
		}
		return y
	}
}

func product(x []float32, n int) []float32 {
	y := make([]float32, n*n)
	for i, a := range x[:n*n] {
		row := y[i/n*n:][:n]
		for col, b := range x[(n+i%n)*n:][:n] {
			row[col] += a * b
		}
	}
	return y
}

func softmax(x []float32, n int) []float32 {
	y := tabulate(len(x), func(i int) float32 { return float32(math.Exp(float64(x[i]))) })
	for row := range slices.Chunk(y, n) {
		total := sum(row)
		for i := range row {
			row[i] /= total
		}
	}
	return y
}

func scan(x []float32) []float32 {
	y := make([]float32, len(x))
	for i := range x[1:] {
		y[i+1] = y[i] + x[i]
	}
	return y
}

func histogram(x []float32, _ int) []float32 {
	y := make([]float32, bins)
	for _, v := range x {
		y[int(v*bins)]++
	}
	return y
}

func total(x []float32, _ int) []float32 {
	var all float64
	for _, v := range x {
		all += math.Exp(-float64(v))
	}
	return []float32{float32(all)}
}

const headWidth = 32

func attention(x []float32, n int) []float32 {
	rows, y := slices.Collect(slices.Chunk(x, headWidth)), make([]float32, n*headWidth)
	for i, query := range rows[:n] {
		scores := tabulate(n, func(key int) (score float32) {
			for d, q := range query {
				score += q * rows[n+key][d]
			}
			return score
		})
		for key, weight := range softmax(scores, n) {
			for d, v := range rows[2*n+key] {
				y[i*headWidth+d] += weight * v
			}
		}
	}
	return y
}

func stencil(x []float32, n int) []float32 {
	inside := func(i int) int { return min(max(i, 0), n-1) }
	return tabulate(n*n, func(i int) (total float32) {
		for near := range 9 {
			total += x[inside(i/n+near/3-1)*n+inside(i%n+near%3-1)]
		}
		return total / 9
	})
}

func transpose(x []float32, n int) []float32 {
	return tabulate(n*n, func(i int) float32 { return x[i%n*n+i/n] })
}

func gelu(x []float32, n int) []float32 {
	return tabulate(n, func(i int) float32 {
		v := float64(x[i])
		return float32(v / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(v+0.044715*v*v*v))))
	})
}

func smooth(x []float32, n int) []float32 {
	for range 32 {
		before := x
		x = tabulate(n, func(i int) float32 { return (before[i] + before[(i+1)%n]) / 2 })
	}
	return x
}
