package compile_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
)

// Each source makes the kernel k store 4242.
func TestFilesAsPeopleWriteThem(t *testing.T) {
	compiler := workspace(t, map[string]string{
		"values.inc": "4000, twoHundred,", "steps.inc": "launch<<<1, 1>>>();",
		"util.h": "#pragma once\n#include <string>\nstruct Name { std::string text; };\nstatic const int kAnswer = 4242;",
	})
	plain := storing("4242")
	for reason, source := range map[string]string{
		"main and a launch":             plain + `int main() { k<<<1, 1>>>(nullptr); puts("} // "); return '}'; }`,
		"a raw string":                  `std::string help() { return R"x(" } )" )x"; }` + "\n" + plain,
		"host variables":                "std::vector<int> sizes(3);\ncublasHandle_t handle;\nauto timer = [](int) { return now(); };\n" + plain,
		"host code in a header":         "#include \"util.h\"\n" + storing("kAnswer"),
		"a host function's name reused": "float total(std::vector<float> v) { return v[0]; }\n__device__ int f(int total) { return total; }\n" + storing("f(4242)"),
		"a class for both sides": "struct V { int v; __device__ int get() const { return v; }\n__host__ void print() { std::cout << v; }\n" +
			"V(std::string s) : v{1} {}\n__device__ V(int v) : v(v) {}\nvoid save(); };\nvoid V::save() { write(v); }\n" + storing("V(4242).get()"),
		"a mark through macros":        "#define DEV __device__\n#define FN(type) DEV inline type\nFN(int) f() { return 4242; }\n" + storing("f()"),
		"a constexpr function":         "constexpr int f() { return 4242; }\n" + storing("f()"),
		"a kernel that a macro writes": "#define KERNEL(name, v) extern \"C\" __global__ void name(long long* y) { *y = v; }\nKERNEL(other, 1)\nKERNEL(k, 4242)\nvoid host() { fail(); }",
		"macros for the host":          "#define BIND(name) void name##_run() { k<<<1, 1>>>(0); }\n" + plain + "BIND(a)\nREGISTER(b);\nPYBIND11_MODULE(m, n) { n.def(); }",
		"a pasted name":                "constexpr int size_of_a = 4242;\n#define SIZE(what) size_of_##what\n" + storing("SIZE(a)"),
		"two heads for one body":       "#ifdef OLD\nvoid run(int a) {\n#else\nvoid run() {\n#endif\nlaunch(); }\n" + plain,
		"#if 0":                        "#if 0\nthis isn't { C++\n#endif\n" + plain,
		"extern C and namespaces":      "#ifdef __cplusplus\nextern \"C\" {\n#endif\nvoid h() { g(); }\n#ifdef __cplusplus\n}\n#endif\nnamespace a::b { void i() { g(); } }\n" + plain,
		"an absent namespace":          "using namespace std;\nusing namespace absent;\nusing std::cout;\n" + storing("max(4242, 1)"),
		"includes inside declarations": "constexpr int twoHundred = 242;\nconstexpr int v[] = {\n#include \"values.inc\"\n};\nvoid h() {\n#include \"steps.inc\"\n}\n" + storing("v[0] + v[1]"),
		"GNU's extension mark":         "typedef struct { __extension__ union { int a; float b; }; } U;\n" + storing("sizeof(U) + 4238"),
		"traits that a stub hid":       "#include <vector>\n" + storing("(std::is_same_v<int, std::conditional_t<true, int, char>> * 4242)"),
		"a macro of nvcc's":            "#if defined(__NVCC__) && CUDART_VERSION >= 12000\n" + plain + "#endif",
		"CUDA_VERSION":                 "#include <torch/all.h>\n#if CUDA_VERSION >= 12000\n" + plain + "#endif",
		"marked lambdas":               "#define BOTH __host__ __device__\n" + storing("[] __device__ (int v) { return v; }(4000) + [] BOTH () { return 242; }()"),
		"a variable for both sides":    "template <class V> __host__ __device__ static constexpr V v = V(4242);\n" + storing("v<int>"),
		"C++20":                        "template <class V> concept Small = sizeof(V) < 8;\nstruct P { int a; };\n" + storing("(Small<int> * P{.a = 4242}.a)"),
		"128 bits":                     storing("(__int128(4242) << 64) >> 64"),
		"int64_t as long":              "using namespace std;\n" + storing("min(int64_t(4242), 5000L) + std::max(0UL, uint64_t(0))"),
		"GNU's typeof":                 "struct P { int a, b; };\n__device__ int f(int* v) { typeof(*v) w = *v; w++; return *v; }\n" + storing("[] { int v = 4238; return f(&v); }() + offsetof(P, b)"),
		"PyTorch's helpers":            "#include <ATen/ceil_div.h>\n" + storing("at::round_up(4241, 2) * c10::cuda::compat::max(1, 0)"),
		"dependent launches":           "#include <cuda_runtime_api.h>\n" + storing("(cudaGridDependencySynchronize(), 4242)"),
		"an overload for an absent type": "__device__ int f(absent::Type t) { return 1; }\n__device__ int f(int) { return 4242; }\n" +
			"template <class> struct S { static const int v = 0; };\ntemplate <> struct S<Absent> {};\n" + storing("f(0) + S<int>::v"),
	} {
		t.Run(reason, func(t *testing.T) {
			wantIn(t, mustCompile(t, compiler, compile.Request{Source: source, Kernels: []string{"k"}}).PTX, " 4242;")
		})
	}
}

// In each of these, to leave out what does not compile would let other code stand in.
func TestOtherCodeNeverStandsIn(t *testing.T) {
	compiler := workspace(t, nil)
	const general = "template <class V> __device__ int f(V) { return 1; }\n"
	for reason, source := range map[string]string{
		"an overload's body":          general + "__device__ int f(int) { return absent; }\n" + storing("f(0)"),
		"a static overload's body":    general + "static __device__ __forceinline__ int f(int) { return absent; }\n" + storing("f(0)"),
		"in an unnamed namespace":     "namespace { template <class V> __device__ int f(V) {\nreturn absent; } }\n" + storing("f(0)"),
		"an overload's result":        general + "__device__ absent f(int) { return 2; }\n" + storing("f(0)"),
		"a specialisation":            "template <class> struct S { enum { v }; };\ntemplate <> struct S<int> { absent a; enum { v = 1 }; };\n" + storing("S<int>::v"),
		"one that a macro writes":     general + "#define FOR(V) __device__ int f(V) { return absent; }\nFOR(int)\n" + storing("f(0)"),
		"a variable template":         "template <class> constexpr int v = 0;\ntemplate <> constexpr int v<int> = absent;\n" + storing("v<int>"),
		"a constexpr overload":        general + "constexpr absent f(int) { return 2; }\n" + storing("f(0)"),
		"a trait that a macro writes": "template <class> struct S { enum { v }; };\n#define FOR(V) template <> struct S<V> { enum { v = absent }; };\nFOR(int)\n" + storing("S<int>::v"),
		"a member function":           "struct S {\n__device__ int f() { return absent; }\n};\n" + storing("S().f()"),
		"a field":                     "struct S {\nabsent a;\nint b;\n};\n" + storing("sizeof(S)"),
		"an assertion":                "static_assert(sizeof(int) == 2, \"absent\");\n" + storing("1"),
		"a brace that is not there":   "void host() { absent();\n" + storing("1"),
	} {
		t.Run(reason, func(t *testing.T) {
			_, err := compiler.Compile(t.Context(), compile.Request{Source: source})
			if _, ok := errors.AsType[*compile.Error](err); !ok || !strings.Contains(err.Error(), "absent") {
				t.Errorf("got %v, want the error about absent", err)
			}
		})
	}
}

func TestWhatIsLeftOutIsListed(t *testing.T) {
	compiler := workspace(t, nil)
	request := compile.Request{Name: "k.cu", Kernels: []string{"k"}, Source: `#include <stdio.h>
#include <thrust/sort.h>
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif
#include "config.h"
__device__ int unused() { return absent; }
__global__ void other() { absent(); }
void host() { absent(); } ` + storing("1")}
	for range 2 { // The second comes from the cache.
		output := mustCompile(t, compiler, request)
		got := fmt.Sprint(output.Stubbed, output.Omitted, output.Log)
		if want := "[thrust/sort.h config.h] [k.cu:7]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		wantIn(t, output.PTX, ".loc\t1 9 ")
	}
	request.Kernels = []string{"other"}
	_, err := compiler.Compile(t.Context(), request)
	wantIn(t, fmt.Sprint(err), "k.cu(8): error", "stubbed: thrust/sort.h, config.h", "-I")
}

func TestColumnsStayTrue(t *testing.T) {
	compiler := workspace(t, nil)
	const host = "int main() { k<<<1, 1>>>(0); } "
	with := mustCompile(t, compiler, compile.Request{Source: host + storing("1")})
	without := mustCompile(t, compiler, compile.Request{Source: strings.Repeat(" ", len(host)) + storing("1")})
	if with.PTX != without.PTX {
		t.Errorf("host code changed the PTX:\n%s\nfrom:\n%s", with.PTX, without.PTX)
	}
}

func TestTInAPyTorchFile(t *testing.T) {
	compiler := workspace(t, nil)
	const source = `#include <torch/extension.h>
#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/DeviceUtils.cuh>
static_assert(std::is_same_v<decltype(T() * T()), T> && std::is_same_v<decltype(T() + 1.f), float> && std::is_same_v<decltype(2 * T()), T>);
static_assert(std::is_same_v<at::acc_type<T, true>, float> && sizeof(torch::PackedTensorAccessor32<T, 2>) == 24);
static_assert(std::numeric_limits<at::Half>::lowest().x == 0xfbff && std::numeric_limits<at::BFloat16>::infinity().x == 0x7f80);
template <class E> __global__ void C10_LAUNCH_BOUNDS_1(64) k(torch::PackedTensorAccessor32<E, 2> y, E* sum) {
  y[0][1] *= -y[1][0] / 2 + (y[1][1] > 0);
  gpuAtomicAdd(sum, WARP_SHFL_XOR(float(__ldg(sum)), 1));
}`
	for element, want := range map[string]string{"__half": "k<c10::Half>(", "__nv_bfloat16": "k<c10::BFloat16>(", "float": "k<float>("} {
		output := mustCompile(t, compiler, compile.Request{Source: source, Element: element, Kernels: []string{"k<T>"}})
		wantIn(t, output.Describe(output.Entries[0]).Entry, want)
		wantIn(t, output.PTX, ".maxntid 64")
	}
}

func TestAllOfCUBAsFarAsAKernelUsesIt(t *testing.T) {
	compiler := workspace(t, nil)
	if version, _ := compiler.Version(); version < "12.4" {
		t.Skip("needs NVRTC 12.4, the first that compiles CUB")
	}
	output := mustCompile(t, compiler, compile.Request{Source: `#include <cub/cub.cuh>
__global__ void k(float* y) {
  __shared__ cub::WarpReduce<float>::TempStorage storage;
  *y = cub::WarpReduce<float>(storage).Reduce(y[threadIdx.x], cub::Max());
}
void sum(float* y) { cub::DeviceReduce::Sum(y); }`})
	wantIn(t, output.PTX, "shfl.sync.down")
}

func TestTensorCores(t *testing.T) {
	compiler := workspace(t, nil)
	output, err := compiler.Compile(t.Context(), compile.Request{Source: `#include <mma.h>
using namespace nvcuda;
__global__ void k(float* y) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  wmma::store_matrix_sync(y, sum, 16, wmma::mem_row_major);
}`})
	if kit, _ := toolkit.Find(); !kit.HasHeader("crt/mma.h") {
		wantIn(t, fmt.Sprint(err), "crt headers")
	} else if err != nil {
		t.Fatal(err)
	} else {
		wantIn(t, output.PTX, "wmma.store")
	}
}

func TestArchitectures(t *testing.T) {
	var got []string
	for _, text := range []string{"sm_90a", "SM80", "compute_86", "8.9", "100", "9.0a", "hopper", "9", ""} {
		arch, suffix, err := compile.ParseArch(text)
		got = append(got, fmt.Sprint(arch, suffix, err == nil))
	}
	if want := strings.Fields("90atrue 80true 86true 89true 100true 90atrue 0false 0false 0false"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	output := mustCompile(t, workspace(t, nil), compile.Request{Source: "#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n" + storing("4242") + "#endif", ArchSuffix: "a"})
	wantIn(t, output.PTX, ".target sm_90a", " 4242;")
}
