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
	"github.com/kspec-go/kspec/internal/bench/compare"
	"github.com/kspec-go/kspec/internal/bench/stats"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/kernels"
)

// BenchmarkGate measures how often a comparison errs at 4096x4096. Each round compares two new runs with the last round's
// fast softmax: the same again, and the same made 3% slower. Each run has a worker, a CUDA context and memory of its own.
//
//	go test ./internal/bench -run '^$' -bench Gate -benchtime 20x
func BenchmarkGate(b *testing.B) {
	want := fixtures.Softmax(fixtures.MakeTensor(fixtures.Float16, fixtures.Shape{4096, 4096}, fixtures.From(fixtures.Normal)))
	slowed := &delayed{cycles: 1440}
	providers := caseOf(want, kernels.Fast(), slowed).Providers()
	run := func(policy bench.Policy, providers ...bench.Provider) *result.Report {
		dev := testenv.GPU(b)
		defer dev.Close()
		c := caseOf(want)
		c.Providers = func() []bench.Provider { return providers }
		return &result.Report{Devices: []result.Device{dev.Info()}, Cases: []result.Case{passed(b, c.Time(b.Context(), dev, policy))}}
	}
	slowdown := slowed.calibrate(b, 0.03, func() float64 {
		both := run(bench.Policy{Samples: 400}, providers...).Cases[0].Benchmark.Providers
		return stats.Summarise(both[1].Samples).Median/stats.Summarise(both[0].Samples).Median - 1
	})
	providers[1].Name = providers[0].Name
	trends, changes := [2]map[result.Trend]int{{}, {}}, [2][]string{}
	baseline := run(bench.Policy{}, providers[0])
	for b.Loop() {
		runs := [2]*result.Report{run(bench.Policy{}, providers[0]), run(bench.Policy{}, providers[1])}
		for i, report := range runs {
			compared, err := compare.Reports(baseline, report, compare.Defaults())
			if err != nil {
				b.Fatal(err)
			}
			c := compared.Cases[0].Comparison
			trends[i][c.Trend]++
			changes[i] = append(changes[i], fmt.Sprintf("%+.1f%%", 100*(c.New/c.Old-1)))
		}
		baseline = runs[0]
	}
	b.Logf("itself: %v %v", trends[0], changes[0])
	b.Logf("slowed: %v %v", trends[1], changes[1])
	b.ReportMetric(100*slowdown, "%-slowdown")
	b.ReportMetric(float64(trends[0][result.Slower]), "false-alarms")
	b.ReportMetric(float64(trends[1][result.Slower]), "caught")
}

// delayed is the fast softmax, in which each thread first idles for some cycles.
type delayed struct{ cycles int }

const idling = `{
.reg .b64 %%end, %%now;
.reg .pred %%idle;
mov.u64 %%end, %%clock64;
add.u64 %%end, %%end, %d;
IDLE:
mov.u64 %%now, %%clock64;
setp.lt.u64 %%idle, %%now, %%end;
@%%idle bra IDLE;
`

func (d *delayed) String() string { return "delayed" }

func (d *delayed) Forward(ctx context.Context, dev *gpu.Device, x ...*fixtures.Tensor) (*fixtures.Tensor, error) {
	plan, err := kernels.Fast().Plan(dev.Info(), x[0].DType, x[0].Shape...)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile("../../kernels/" + plan.File)
	if err != nil {
		return nil, err
	}
	head, body, _ := strings.Cut(string(text), "\n{\n")
	y := fixtures.EmptyLike(x[0])
	return y, dev.Launch(ctx, gpu.FromPTX("delayed.ptx", head+"\n"+fmt.Sprintf(idling, d.cycles)+body), plan.Args(y, x...)...)
}

// calibrate bisects the delay until its slowdown, timed in turns with the shipped kernel, is within a twentieth of the target.
func (d *delayed) calibrate(b *testing.B, target float64, slowdown func() float64) float64 {
	var tried []string
	for low, high := d.cycles/2, d.cycles*3/2; len(tried) < 10; d.cycles = (low + high) / 2 {
		share := slowdown()
		tried = append(tried, fmt.Sprintf("%d cycles: %.2f%%", d.cycles, 100*share))
		switch {
		case math.Abs(share-target) <= target/20:
			b.Log(tried)
			return share
		case share < target:
			low, high = d.cycles, max(high, d.cycles*5/4)
		default:
			high = d.cycles
		}
	}
	b.Fatalf("no delay gives %g%%: %v", 100*target, tried)
	return 0
}

// The gate's benchmark needs a GPU, so this keeps its kernel from going stale unseen.
func TestTheDelayedKernelIsASoftmaxThatDoesMore(t *testing.T) {
	want := fixtures.Softmax(fixtures.MakeTensor(fixtures.Float16, fixtures.Shape{2, 4096}))
	both := passed(t, caseOf(want, kernels.Fast(), &delayed{}).Count(t.Context(), emulator())).Benchmark.Providers
	if both[1].Total().Instructions <= both[0].Total().Instructions {
		t.Errorf("got %+v and %+v", both[0].Total(), both[1].Total())
	}
}
