package gpu_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/internal/testenv"
)

func TestArgumentsAreCheckedAndNamedAsTheSourceHasThem(t *testing.T) {
	testenv.Compiler(t)
	const rest = `(const T* __restrict__ src, T* dst, long long count, float gain, const int* unused) {
		if (threadIdx.x < count) dst[threadIdx.x] = gain * src[threadIdx.x];
	}`
	for name, source := range map[string]string{
		"scale":         `extern "C" __global__ void scale` + rest,
		"ops::scale<T>": "namespace ops { template <class T> __global__ void scale" + rest + "}",
	} {
		kernel := gpu.FromSource("k.cu", source).Named(name).Of(fixtures.Float32)
		x, ints := fixtures.Zeros(fixtures.Float32, 2), fixtures.Zeros(fixtures.Int32, 2)
		y := func() *fixtures.Tensor { return fixtures.EmptyLike(x) }
		for want, args := range map[string][]any{
			"<nil>":                              {x, y(), 2, 3, nil},
			"past the end of src":                {x, y(), 3, 1.0, nil},
			"of its output dst":                  {x, y(), 1, 1.0, nil},
			"src is int32, but parameter 1":      {ints, y(), 2, 1.0, nil},
			"src) is only read, but it is a":     {y(), x, 2, 1.0, nil},
			"(long long count) must be a 64-bit": {x, y(), x, 1.0, nil},
			"unused) must be a pointer":          {x, y(), 2, 1.0, 7},
			"dst, long long count, float gain,":  {x},
		} {
			if got := fmt.Sprint(emulator().Launch(t.Context(), kernel, append(args, gpu.Grid(1), gpu.Block(4))...)); !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
}

func TestEmbeddedPTXTakesItsNamesFromWithSource(t *testing.T) {
	const text = ".version 8.2\n.target sm_90\n.address_size 64\n.visible .entry k(.param .u64 p0, .param .b32 p1) { ret; }"
	kernel := gpu.FromPTX("k.ptx", text).WithSource("k.cu", `extern "C" __global__ void k(float* sums, float gain) {}`)
	fake := &fakeDevice{}
	err := fake.open().Launch(t.Context(), kernel, gpu.Grid(1), gpu.Block(1), fixtures.Zeros(fixtures.Float32, 1), 2)
	if err != nil || fake.last.Buffers[0].Name != "sums" || string(fake.last.Args[1].Bytes) != "\x00\x00\x00\x40" {
		t.Errorf("got %v, and %+v", err, fake.last)
	}
}

func TestASourceMayHaveATOfItsOwn(t *testing.T) {
	testenv.Compiler(t)
	kernel := gpu.FromSource("k.cu", `typedef int T; extern "C" __global__ void k(T* y) { *y = 1; }`).Of(fixtures.Float32)
	if err := emulator().Launch(t.Context(), kernel, gpu.Grid(1), gpu.Block(1), fixtures.Empty(fixtures.Int32, 1)); err != nil {
		t.Error(err)
	}
}

func TestWhatANewcomerGetsWrongNamesTheRemedy(t *testing.T) {
	testenv.Compiler(t)
	file := gpu.FromSource("k.cu", `#include <cuda_fp16.h>
		template <int N> __global__ void fill(float* y) { *y = N; }
		__global__ void set(float* y, __half value) { *y = value; }
		__global__ void count(float* y) { *y += 1; }`)
	zero, y := fixtures.Zeros(fixtures.Float32), fixtures.Empty(fixtures.Float32)
	try := func(name string, args ...any) string {
		return fmt.Sprint(emulator().Launch(t.Context(), file.Named(name), append(args, gpu.Grid(1), gpu.Block(1))...))
	}
	for want, got := range map[string]string{
		"(set, count, fill<N>); choose one":    try("", y),
		`has no kernel "fill"; it has fill<N>`: try("fill", y),
		"change it, pass it as gpu.InOut":      try("count", zero),
		"reads y before anything writes it":    try("count", y),
		"only a part, pass it as gpu.InOut":    try("fill<1>", fixtures.Empty(fixtures.Float32, 2)),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, two := range []any{2, 2.0, uint16(0x4000)} {
		if got := try("set", gpu.Out(y), two); got != "<nil>" || y.At() != 2 {
			t.Errorf("a %T for a __half gave %s and %v", two, got, y.At())
		}
	}
}
