package bench_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/testenv"
)

func casesOf(t *testing.T, m bench.Matrix) []*bench.Case {
	t.Helper()
	cases, err := m.Cases()
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestTheDefaultIsTheLadder(t *testing.T) {
	cases := casesOf(t, bench.Matrix{})
	if len(cases) != 10 || cases[9].Name() != "softmax [dtype=float16 shape=4096x16384]" || len(cases[0].Providers()) != 9 {
		t.Errorf("got %d cases, from %s", len(cases), cases[0].Name())
	}
}

func TestEveryShippedKernelIsListedUnderItsOperation(t *testing.T) {
	for _, c := range casesOf(t, bench.Matrix{Shipped: bench.ShippedNames(), Shapes: []fixtures.Shape{{3, 40}}}) {
		passed(t, c.Count(t.Context(), emulator()))
	}
}

func TestBadMatrices(t *testing.T) {
	for want, m := range map[string]bench.Matrix{
		"not a shipped kernel":    {Shipped: []string{"quick"}},
		"of the form rows x cols": {Shapes: []fixtures.Shape{{8}}},
		"from 1 to 2^30":          {Shapes: []fixtures.Shape{{1 << 20, 1 << 20}}},
	} {
		if _, err := m.Cases(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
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
	tune := func(m bench.Matrix) result.Case {
		m.Shapes, m.Seed = []fixtures.Shape{{100}}, 1
		return casesOf(t, m)[0].Tune(t.Context(), newFakeGPU(steady), bench.Policy{})
	}
	dev := newFakeGPU(steady)
	beside := bench.Matrix{Kernels: kernels[:1], Shipped: []string{"ADD"}, Shapes: []fixtures.Shape{{100}}, Seed: 1}
	passed(t, casesOf(t, beside)[0].Time(t.Context(), dev, bench.Policy{}))
	if !slices.Equal(dev.subjects[0].Launches[0].Buffers, dev.subjects[1].Launches[0].Buffers) {
		t.Error("the user's kernel and the shipped one get different data")
	}

	wantStatuses(t, tune(bench.Matrix{Kernels: kernels}), result.Pass, result.Pass, result.Fail, result.Pass, result.Error, result.Skip)
	screened := tune(bench.Matrix{Kernels: kernels, Screen: emulator()})
	wantStatuses(t, screened, result.Pass, result.Pass, result.Fail, result.Fail, result.Error, result.Skip)
	if f := screened.Findings[0]; !f.Warning || !strings.HasPrefix(f.Message, "k.cu MODE=1: ") || !strings.Contains(f.Replay, "MODE=1") {
		t.Errorf("got %v", f)
	}
	wantStatuses(t, tune(bench.Matrix{Kernels: kernels[1:2]}), result.Fail, result.Fail)
}
