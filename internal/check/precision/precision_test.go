package precision_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/check/precision"
	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/ptx"
	"github.com/kspec-go/kspec/internal/testenv"
)

const preamble = `
#include <cuda_bf16.h>
#include <cuda_fp16.h>
using B = __nv_bfloat16;
struct Pair { const half* x; half* y; };
__device__ __noinline__ half narrow(float v) { return half(v); }
#define EACH for (long long i = threadIdx.x; i < n; i += blockDim.x)
#define KERNEL(name, T) extern "C" __global__ void name(const T* x, T* y, long long n, float s, Pair p)
`

func TestIntermediates(t *testing.T) {
	const none, f16, bf16 = "[]", "[float16]", "[bfloat16]"
	kernels := []struct{ name, element, body, want string }{
		{"load_and_store", "half", "EACH y[i] = half(s * float(x[i]) + 1);", none},
		{"load_and_store_brain", "B", "EACH y[n * blockIdx.x + i] = B(expf(float(x[n * blockIdx.x + i])));", none},
		{"pairs", "half2", "EACH { float2 v = __half22float2(x[i]); y[i] = __floats2half2_rn(v.x * s, v.y * s); }", none},
		{"struct_of_pointers", "half", "EACH p.y[i] = half(s * float(p.x[i]));", none},
		{"clamped_after_rounding", "half", "EACH y[i] = __hmax(half(s * float(x[i])), half(0.f));", none},
		{"in_place", "half", "y[threadIdx.x] = half(s * float(y[threadIdx.x]) + 1);", none},
		{"padded_tile", "half", `__shared__ half t[64]; t[threadIdx.x] = threadIdx.x < n ? x[threadIdx.x] : half(0.f);
			__syncthreads(); y[threadIdx.x] = half(s * float(t[63 - threadIdx.x]));`, none},
		{"staged_output", "half", `__shared__ half t[64]; t[threadIdx.x] = half(s * float(x[threadIdx.x]));
			__syncthreads(); y[threadIdx.x] = t[63 - threadIdx.x];`, none},

		{"arithmetic", "half", "EACH y[i] = x[i] * x[i] + x[i];", f16},
		{"atomic", "half", "EACH atomicAdd(y, x[i]);", f16},
		{"round_trip", "B", "EACH y[i] = B(float(B(s * float(x[i]))) + 1);", bf16},
		{"rounded_scalar", "float", "EACH y[i] = float(half(s)) * x[i];", f16},
		{"rounded_constant", "half", "EACH y[i] = half(float(half(0.1f)) * float(x[i]));", f16},
		{"back_from_a_call", "half", "EACH y[i] = half(float(narrow(s * float(x[i]))) + 1);", f16},
		{"by_bits", "float", "EACH y[i] = __uint_as_float(__float_as_uint(s * x[i]) + 0x8000 & 0xffff0000) + 1;", bf16},
		{"through_a_shuffle", "half", "EACH y[i] = half(1 + float(__shfl_xor_sync(~0u, half(s * float(x[i])), 1)));", f16},
		{"through_shared", "half", `__shared__ half t[64]; t[threadIdx.x] = half(s * float(x[threadIdx.x]));
			__syncthreads(); y[threadIdx.x] = half(1 + float(t[63 - threadIdx.x]));`, f16},
		{"through_local", "half", "half t[64]; EACH t[i] = half(s * float(x[i])); y[0] = half(1 + float(t[n / 2]));", f16},
		{"through_the_output", "B", "EACH y[i] = B(expf(float(x[i]))); __syncthreads(); EACH y[i] = B(s * float(y[i]));", bf16},
		{"in_place_twice", "half", "EACH y[i] = half(1 + float(y[i])); __syncthreads(); EACH y[i] = half(s * float(y[i]));", f16},
	}
	source := preamble
	for _, k := range kernels {
		source += fmt.Sprintf("KERNEL(%s, %s) { %s }\n", k.name, k.element, k.body)
	}
	for _, arch := range []int{80, 90} {
		output, err := testenv.Compiler(t).Compile(t.Context(), compile.Request{Name: "k.cu", Source: source, Arch: arch})
		if err != nil {
			t.Fatal(err)
		}
		module, err := ptx.Parse("k.ptx", output.PTX)
		if err != nil {
			t.Fatal(err)
		}
		for _, k := range kernels {
			got := precision.Of(module, module.Function(k.name), strings.HasPrefix(k.name, "in_place")).Intermediates
			if fmt.Sprintf("%v", got) != k.want {
				t.Errorf("sm_%d: %s has %v, want %s", arch, k.name, got, k.want)
			}
		}
	}
}

func TestACubinMayHaveEither(t *testing.T) {
	if got := precision.Of(&ptx.Module{IsMachineCode: true}, &ptx.Function{}, false).Intermediates; len(got) != 2 {
		t.Errorf("got %v", got)
	}
}
