package bench_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/kernels"
)

const statefulSource = `
__device__ int launches;
extern "C" __global__ void tiring(const float* a, const float* b, float* y, int* ticket) {
    if (atomicAdd(&launches, 1) < 3 * 32) y[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}
extern "C" __global__ void ticketed(const float* a, const float* b, float* y, int* ticket) {
    const int i = atomicAdd(ticket, 1);
    if (i >= 32) __trap();
    y[i] = a[i] + b[i];
}`

func TestOnAGPUScratchIsResetAndAKernelThatTiresIsCaught(t *testing.T) {
	dev := testenv.GPU(t)
	testenv.Compiler(t)
	stateful := func(name string) function {
		return function{name, func(ctx context.Context, dev *gpu.Device, x ...*fixtures.Tensor) (*fixtures.Tensor, error) {
			y, ticket := fixtures.EmptyLike(x[0]), fixtures.FromFloat64s(fixtures.Int32, []float64{0})
			kernel := gpu.FromSource("stateful.cu", statefulSource).Named(name)
			return y, dev.Launch(ctx, kernel, gpu.Grid(1), gpu.Block(32), x[0], x[1], y, gpu.Scratch(ticket))
		}}
	}
	x := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{32})
	want := fixtures.Add(x, fixtures.MakeTensor(x.DType, x.Shape, fixtures.Position(1)))
	for _, hot := range []bool{false, true} {
		c := caseOf(want, stateful("tiring"), stateful("ticketed"), kernels.Add(256)).Time(t.Context(), dev, bench.Policy{Hot: hot})
		wantStatuses(t, c, result.Fail, result.Fail, result.Pass, result.Pass)
		if c.Findings[0].Kind != result.UnwrittenOutput || c.Benchmark.Bandwidth <= 0 {
			t.Errorf("got %v and a bandwidth of %d", c.Findings, c.Benchmark.Bandwidth)
		}
	}
}

func TestOnAGPUOneBenchmarkRunsAtATime(t *testing.T) {
	release, err := testenv.GPU(t).(cuda.Timer).Reserve(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	other := testenv.GPU(t)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := other.(cuda.Timer).Reserve(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second reservation gives %v", err)
	}
	release()
	measure(t, other, small(), bench.Policy{}, kernels.Fast())
}
