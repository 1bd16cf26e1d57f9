package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
)

// twoOutputs copies x to y and to z.
func twoOutputs(keys string) string {
	return "// kspec: args=x,y,z,n grid=n block=1 dtypes=float32 x[n] " + keys + `
__global__ void k(const float* x, float* y, float* z, int n) { y[blockIdx.x] = z[blockIdx.x] = x[blockIdx.x]; }`
}

func TestEveryOutputMustBeJudged(t *testing.T) {
	options := check.Options{Shapes: []fixtures.Shape{{40}}, Inputs: []fixtures.Family{fixtures.Normal, "uniform"}}
	for _, c := range []struct {
		keys   string
		status result.Status
		part   string
	}{
		{"y[i]=x[i] z[i]=x[i]", result.Pass, ""},
		{"y[i]=x[i] z[i]=x[i]/0", result.Error, "no element of z was compared"},
		{"y[i]=x[i] z[i]=(2*x[i]+1e9)-1e9", result.Error, "the bound of z is so wide that an output of all zeros would pass"},
		{"y[i]=x[i] z[i]=(2*x[i]+1e9)-1e9 tol=torch", result.Fail, "mismatch"},
		{"y[i]=x[i] z[i]=(x[i]+5e6)-5e6", result.Pass, "a close look at z in 1 trial"},
	} {
		expect(t, run(t, twoOutputs(c.keys), options), c.status, c.part)
	}
}

func TestShapesAloneRefuseBounds(t *testing.T) {
	for _, key := range []string{"tol=torch", "acc=float16"} {
		_, err := check.ListSource("k.cu", twoOutputs("y[n] z[n] outputs=y,z "+key), check.Options{})
		if err == nil || !strings.Contains(err.Error(), key[:3]+" has no effect") {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestAGridBarrierMakesTheLaunchCooperative(t *testing.T) {
	source := func(barrier string) string {
		return `#include <cooperative_groups.h>
// kspec: args=x,y,scratch(4*n),n grid=n block=1 dtypes=float32 x[n] y[i]=x[n-1-i] y[n]
__global__ void k(const float* x, float* y, float* s, int n) {
    auto grid = cooperative_groups::this_grid();
    int i = grid.thread_rank();
    ` + barrier + "\n}"
	}
	shape := func(n int) check.Options {
		return check.Options{Shapes: []fixtures.Shape{{n}}, Inputs: []fixtures.Family{fixtures.Normal}}
	}
	expect(t, run(t, source("s[i] = x[i]; grid.sync(); y[i] = s[n-1-i];"), shape(5)), result.Pass)
	// Without a barrier, more blocks may be launched than are resident at once.
	expect(t, run(t, source("y[i] = x[n-1-i];"), shape(5000)), result.Pass)
}

func TestAnOutputMayStartAtZero(t *testing.T) {
	source := `// kspec: args=x,y,n grid=n block=1 dtypes=float32 x[n]
//   y := 0
//   y += sum(i, x[i])
__global__ void k(const float* x, float* y, int n) { if (n == 1) *y = *x; else atomicAdd(y, x[blockIdx.x]); }`
	options := check.Options{Shapes: []fixtures.Shape{{1}, {9}}}
	expect(t, run(t, source, options), result.Pass)
	options.Set = []string{"y := 1"}
	expect(t, run(t, source, options), result.Fail, "mismatch")
}

func TestARootIsTriedOnNegativeValuesWhereItCanBe(t *testing.T) {
	source := `// kspec: args=x,y,n grid=n block=1 dtypes=float32 x[n] y[i]=sqrt(x[i])
__global__ void k(const float* x, float* y, int n) { y[blockIdx.x] = sqrtf(fabsf(x[blockIdx.x])); }`
	for _, c := range []struct {
		step   string
		status result.Status
		part   string
	}{
		{"y[i] = sqrt(x[i])", result.Pass, "the exact result is undefined"},
		{"y[i] = sqrt((x[i]+abs(x[i]))/2)", result.Fail, "mismatch"},
		{"y[i<n] = sum(j, j==i ? sqrt(x[j]) : 0)", result.Pass, "values of x other than positive ones"},
		{"y[i<n] = sum(j, j==i && x[j]>0 ? sqrt(x[j]) : 0)", result.Fail, "mismatch"},
	} {
		expect(t, run(t, source, check.Options{Shapes: []fixtures.Shape{{40}}, Set: []string{c.step}}), c.status, c.part)
	}
}

func TestShapesAloneTryIntegersOfEverySize(t *testing.T) {
	source := `// kspec: args=x,y,n grid=n block=1 dtypes=int32 x[n] y[n] outputs=y
__global__ void k(const int* x, int* y, int n) { if (x[blockIdx.x] < 1 << 24) y[blockIdx.x] = 1; }`
	expect(t, run(t, source, check.Options{Shapes: []fixtures.Shape{{200}}}), result.Fail, "unwritten-output", "inputs=-large")
}

func TestAShapeBeyondTheReferenceSaysSo(t *testing.T) {
	source := `// kspec: ref=model.py:zero args=y grid=n/1024 block=1024 dtypes=float32 y[n] outputs=y where=n%1024==0
__global__ void k(float* y) { y[blockIdx.x * 1024 + threadIdx.x] = 0; }`
	options := check.Options{Shapes: []fixtures.Shape{{1 << 20}}, Inputs: []fixtures.Family{fixtures.Normal}}
	expect(t, run(t, source, options), result.Error, "needs a smaller shape")
}

func TestNaNInputsAloneJudgeNothing(t *testing.T) {
	source := twoOutputs("y[i]=x[i] z[i]=x[i]/0")
	expect(t, run(t, source, check.Options{Shapes: []fixtures.Shape{{40}}}), result.Error, "no element of z was compared")
}

func TestAStraySubscriptIsNeverTheKernelsFault(t *testing.T) {
	source := twoOutputs("y[i]=x[i] z[i]=i==2000 ? x[i+n] : x[i]")
	options := check.Options{Shapes: []fixtures.Shape{{4000}}, Inputs: []fixtures.Family{fixtures.Normal}}
	expect(t, run(t, source, options), result.Error, "i+n reaches 6000")
}

func TestTheOfferedKeyLeavesOutEveryExtremeSize(t *testing.T) {
	const kernel = `// kspec: args=y,a,b dtypes=float32 outputs=y %s
__global__ void k(float* y, int a, int b) { %s }`
	for _, c := range []struct{ keys, body, key string }{
		{"y[a,b] grid=[1,a*b] block=1", "y[blockIdx.y] = 0;", "where=a*b<65536"},
		{
			"y[b,2,a,a] grid=[b,a] block=a where=a==32",
			"for (int p = 0; p < 2; p++) y[int(((blockIdx.x * 2 + p) * a + blockIdx.y) * a + threadIdx.x)] = 0;",
			"where=b*2*a*a<2147483648&&a==32",
		},
	} {
		source := fmt.Sprintf(kernel, c.keys, c.body)
		expect(t, run(t, source, check.Options{}), result.Fail, c.key)
		expect(t, run(t, source, check.Options{Set: []string{c.key}}), result.Pass)
	}
}

func TestPackedIntegersHoldAnyBits(t *testing.T) {
	source := `// kspec: args=w,scale,y,n grid=n block=8 dtypes=float32 w[n]:int32 scale[n] y[n,8]
//   y[i,j] = scale[i] * ((w[i] >> 4*j & 0xF) - 8)
__global__ void k(const unsigned* w, const float* scale, float* y, int n) {
    int i = blockIdx.x, j = threadIdx.x;
    y[8 * i + j] = scale[i] * (int(w[i] >> 4 * j & 15) - 8);
}`
	options := check.Options{Shapes: []fixtures.Shape{{9}}, Inputs: []fixtures.Family{fixtures.Normal}}
	expect(t, run(t, source, options), result.Pass)
	expect(t, run(t, strings.Replace(source, "4 * j &", "4 * min(j, 6) &", 1), options), result.Fail, "mismatch")
}

func TestSymbolsAreJudgedOnTheEmulatorAlone(t *testing.T) {
	source := `// kspec: args=x,y symbols=gain gain=3 grid=n block=1 dtypes=float32 x[n] y[i]=gain*x[i]
__constant__ float gain;
__global__ void k(const float* x, float* y) { y[blockIdx.x] = gain * x[blockIdx.x]; }`
	gpu, options := newStandIn("cuda:0"), check.Options{Shapes: []fixtures.Shape{{5}}}
	gpu.after = func(*device.Launch, int) error { return &device.UnsupportedError{What: "variables"} }
	results := runOn(t, source, options, newStandIn("emu"), gpu)
	expect(t, results[0], result.Pass)
	expect(t, results[1], result.Skip, "judged on the emulator alone")
	expect(t, runOn(t, source, options, gpu)[0], result.Error, "variables")
}

func TestShortsAndNamesThatOtherHeadersBring(t *testing.T) {
	source := `// kspec: args=x,y,n grid=n block=1 dtypes=int16 x[n] y[i]:int32=3*x[i]
#include <c10/macros/Macros.h>
template <class V> C10_HOST_DEVICE static constexpr V three = 3;
__global__ void k(const short* x, __int32_t* y, __int64_t n) {
    y[blockIdx.x] = cuda::std::isfinite(1.f * n) * three<int> * x[blockIdx.x];
}`
	options := check.Options{Shapes: []fixtures.Shape{{70}}}
	expect(t, run(t, source, options), result.Pass)
	options.Set = []string{"y[i]:int32=3*abs(x[i])"}
	expect(t, run(t, source, options), result.Fail, "mismatch")
}
