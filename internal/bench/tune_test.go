package bench_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/testenv"
)

func firstCase(t *testing.T, m run.Matrix) *bench.Case {
	t.Helper()
	m.Replay = front.CheckCommand
	cases, err := m.Cases()
	if err != nil {
		t.Fatal(err)
	}
	return cases[0]
}

// MODE 1 is wrong everywhere, 2 only on large inputs, 3 does not compile, and 4 does not claim the shape.
const settings = `// kspec: op=add args=a,b,y,n grid=cdiv(n,64) block=64 dtypes=float32 MODE=0,1,2,3,4 where=MODE<4||n<10
static_assert(MODE != 3);
__global__ void add(const T* a, const T* b, T* y, int n) {
  int i = blockIdx.x * 64 + threadIdx.x;
  if (i < n) y[i] = MODE == 1 || (MODE == 2 && a[i] > 100) ? a[i] : a[i] + b[i];
}`

func TestTuningDropsWhatIsWrong(t *testing.T) {
	testenv.Compiler(t)
	kernels, err := check.ListSource("k.cu", settings, check.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	tune := func(m run.Matrix) result.Case {
		m.Shapes, m.Seed = []fixtures.Shape{{100}}, 1
		return firstCase(t, m).Tune(t.Context(), newFakeGPU(steady), bench.Policy{})
	}
	dev := newFakeGPU(steady)
	beside := run.Matrix{Kernels: kernels[:1], Shipped: []string{"ADD"}, Shapes: []fixtures.Shape{{100}}, Seed: 1}
	passed(t, firstCase(t, beside).Time(t.Context(), dev, bench.Policy{}))
	if !slices.Equal(dev.subjects[0].Launches[0].Buffers, dev.subjects[1].Launches[0].Buffers) {
		t.Error("the user's kernel and the shipped one get different data")
	}

	wantStatuses(t, tune(run.Matrix{Kernels: kernels}), result.Pass, result.Pass, result.Fail, result.Pass, result.Error, result.Skip)
	screened := tune(run.Matrix{Kernels: kernels, Screen: true})
	wantStatuses(t, screened, result.Pass, result.Pass, result.Fail, result.Fail, result.Error, result.Skip)
	if f := screened.Findings[0]; !f.Warning || !strings.HasPrefix(f.Message, "k.cu MODE=1: ") || !strings.Contains(f.Replay, "MODE=1") {
		t.Errorf("got %v", f)
	}
	wantStatuses(t, tune(run.Matrix{Kernels: kernels[1:2]}), result.Fail, result.Fail)
}
