package bench_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/compare"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/stats"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/kernels"
)

// BenchmarkGate measures how often a comparison errs at 4096x4096. Each round has three runs, each with a worker, a CUDA
// context and memory of its own: the fast softmax, the same again, and the same made 3% slower.
//
//	go test ./internal/bench -run '^$' -bench Gate -benchtime 20x
func BenchmarkGate(b *testing.B) {
	want := fixtures.Softmax(fixtures.MakeTensor(fixtures.Float16, fixtures.Shape{4096, 4096}, fixtures.From(fixtures.Normal)))
	slowed, slowdown := calibrate(b, want, 0.03)
	alone := func(f bench.Function) *result.Report {
		dev := testenv.GPU(b)
		defer dev.Close()
		c := measure(b, dev, want, bench.Policy{}, f)
		c.Benchmark.Providers[0].Provider = "fast"
		return &result.Report{Devices: []result.Device{result.Device(dev.Info())}, Cases: []result.Case{c}}
	}
	trends, changes := [2]map[result.Trend]int{{}, {}}, [2][]string{}
	for b.Loop() {
		baseline := alone(kernels.Fast())
		for i, f := range []bench.Function{kernels.Fast(), slowed} {
			compared, err := compare.Reports(baseline, alone(f), compare.Defaults())
			if err != nil {
				b.Fatal(err)
			}
			c := compared.Cases[0].Comparison
			trends[i][c.Trend]++
			changes[i] = append(changes[i], fmt.Sprintf("%+.1f%%", 100*(c.New/c.Old-1)))
		}
	}
	b.Logf("itself: %v %v", trends[0], changes[0])
	b.Logf("slowed: %v %v", trends[1], changes[1])
	b.ReportMetric(100*slowdown, "%-slowdown")
	b.ReportMetric(float64(trends[0][result.Slower]), "false-alarms")
	b.ReportMetric(float64(trends[1][result.Slower]), "caught")
}

func measure(tb testing.TB, dev device.Device, want *fixtures.Reference, policy bench.Policy, functions ...bench.Function) result.Case {
	tb.Helper()
	c := caseOf(want, functions...).Time(tb.Context(), dev, policy)
	if c.Status != result.Pass {
		tb.Fatal(c.Status, c.Reason, c.Findings)
	}
	return c
}

// calibrate finds the delay that is nearest to a slowdown, by timing it in turns with the kernel that is shipped.
func calibrate(b *testing.B, want *fixtures.Reference, target float64) (best delayed, slowdown float64) {
	dev, kernel := testenv.GPU(b), delayedKernel(b)
	defer dev.Close()
	for low, high := 0, 8192; high-low > 16; {
		trial := delayed{kernel, (low + high) / 2}
		measured := measure(b, dev, want, bench.Policy{Samples: 500}, kernels.Fast(), trial).Benchmark.Providers
		share := stats.Summarise(measured[1].Samples).Median/stats.Summarise(measured[0].Samples).Median - 1
		if math.Abs(share-target) < math.Abs(slowdown-target) {
			best, slowdown = trial, share
		}
		if share < target {
			low = trial.cycles
		} else {
			high = trial.cycles
		}
	}
	if math.Abs(slowdown-target) > target/10 {
		b.Fatalf("the nearest slowdown is %.2f%%", 100*slowdown)
	}
	return best, slowdown
}

// delayed is the fast softmax for long rows, in which each block first idles for some cycles.
type delayed struct {
	kernel *gpu.Kernel
	cycles int
}

func delayedKernel(tb testing.TB) *gpu.Kernel {
	testenv.Compiler(tb)
	const folder = "../../kernels/cuda"
	source, err := os.ReadFile(folder + "/softmax_fast_shared.cu")
	if err != nil {
		tb.Fatal(err)
	}
	idling := strings.Replace(string(source), "int cols) {", "int cols, int cycles) { for (long long end = clock64() + cycles; clock64() < end;) {}", 1)
	return gpu.FromSource("delayed.cu", idling).Include(folder).Of(fixtures.Float16).Define("CLUSTER", 1)
}

func (d delayed) String() string { return "delayed" }

func (d delayed) Forward(ctx context.Context, dev *gpu.Device, x ...*fixtures.Tensor) (*fixtures.Tensor, error) {
	plan, err := kernels.Fast().Plan(dev.Info(), x[0].DType, x[0].Shape...)
	if err != nil {
		return nil, err
	}
	y := fixtures.EmptyLike(x[0])
	return y, dev.Launch(ctx, d.kernel, append(plan.Args(y, x...), d.cycles)...)
}

// The gate's benchmark needs a GPU, so this keeps its kernel from going stale unseen.
func TestTheDelayedKernelIsStillASoftmax(t *testing.T) {
	want := fixtures.Softmax(fixtures.MakeTensor(fixtures.Float16, fixtures.Shape{2, 4096}))
	if c := caseOf(want, delayed{delayedKernel(t), 0}).Count(t.Context(), emulator()); c.Status != result.Pass {
		t.Error(c.Status, c.Reason, c.Findings)
	}
}
