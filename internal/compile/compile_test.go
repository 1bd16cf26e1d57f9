package compile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/testenv"
)

// workspace moves the test into a new folder with these files and an empty cache.
func workspace(t *testing.T, files map[string]string) *compile.Compiler {
	t.Helper()
	compiler := testenv.Compiler(t)
	testenv.EmptyCache(t)
	t.Chdir(t.TempDir())
	for name, text := range files {
		write(t, name, text)
	}
	return compiler
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func mustCompile(t *testing.T, compiler *compile.Compiler, request compile.Request) *compile.Output {
	t.Helper()
	output, err := compiler.Compile(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func storing(value string) string {
	return `extern "C" __global__ void k(long long* y) { *y = ` + value + "; }\n"
}

func TestTAndConstantsReachTheKernel(t *testing.T) {
	compiler := workspace(t, nil)
	for _, c := range []struct{ reason, source, want string }{
		{"plain use", storing("N * 1000 + sizeof(T)"), "77002"},
		{"template parameters of the same names", "template <typename T, int N> __device__ int f() { return N * 1000 + sizeof(T); }\n" + storing("(f<double, 5>())"), "5008"},
		{"a default behind #ifndef", "#ifndef N\n#define N 4\n#endif\n" + storing("N * 1000"), "77000"},
		{"an #if through another macro", "#define TWICE (2 * N)\n#if TWICE > 100\n" + storing("12345") + "#endif", "12345"},
		{"the file's own #define", "#define N 4 // four\n" + storing("N * 1000"), "77000"},
		{"the file's own constant", "static constexpr int N = 4;\n" + storing("N * 1000"), "77000"},
		{"a constant in a namespace", "namespace a { const unsigned N = 4u; }\n" + storing("a::N * 1000"), "77000"},
		{"a macro beside headers that use its name", "#include <cuda/std/array>\n#if N\n" + storing("N * 1000") + "#endif", "77000"},
		{"T behind #ifndef", "#ifndef T\n#define T double\n#endif\n#include <cuda/std/array>\n" + storing("sizeof(T) * 1111"), "2222"},
		{"the file's own alias T", "using T = double;\n" + storing("sizeof(T) * 1111"), "8888"},
		{"the file's own typedef T", "typedef double T;\n" + storing("sizeof(T) * 1111"), "8888"},
		{"the file's own struct T", "struct T { double v; };\n" + storing("sizeof(T) * 1111"), "8888"},
		{"the file's own constant T", "constexpr int T = 8;\n" + storing("T * 1111"), "8888"},
		{"one of several declarators", "__device__ int f() { constexpr int a = 1000, N = 4; return a * N; }\n" + storing("f()"), "77000"},
		{"an expression in braces", "struct S { static constexpr int N{2 << 1}; };\n" + storing("S::N * 1000"), "77000"},
		{"an enumerator", "enum : int { A = 1000, N = 4 };\n" + storing("A * N"), "77000"},
		{"a constant in an unnamed namespace", "namespace { const int N = 2 * 2; }\n" + storing("N * 1000"), "77000"},
		{"a constant in a macro", "#define F(name) __device__ int name##1() { const int N = 4; return N; }\nF(f)\n" + storing("f1() * 1000"), "77000"},
		{"a #define over two lines", "#define N (2 * \\\n 2)\n" + storing("N * 1000"), "77000"},
		{"a computed constant that agrees", "constexpr int a = 7;\nconstexpr auto N = a * 11;\n" + storing("N * 1000"), "77000"},
		{"a value that only the launch knows", "__device__ int f(int a) { const int N = a + 1; return N; }\n" + storing("f(4) * 1000"), "5000"},
		{"past 32 bits", storing("BIG"), "-1099511627776"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			output := mustCompile(t, compiler, compile.Request{Source: c.source, Element: "__half", Constants: map[string]int64{"N": 77, "BIG": -1 << 40}})
			wantIn(t, output.PTX, " "+c.want+";")
		})
	}
}

func TestKernelsAreNamedAsInCPlusPlus(t *testing.T) {
	output := mustCompile(t, workspace(t, nil), compile.Request{
		Source:  "namespace ops { template <class E, int TILE> __global__ void fill(E* y) { *y = TILE; } }\n" + storing("1"),
		Element: "float", Constants: map[string]int64{"TILE": 16}, Kernels: []string{"ops::fill<T, TILE>", "k"},
	})
	if want := []string{"_ZN3ops4fillIfLi16EEEvPT_", "k"}; !slices.Equal(output.Entries, want) {
		t.Errorf("entries are %q, want %q", output.Entries, want)
	}
	wantIn(t, output.PTX, ".entry _ZN3ops4fillIfLi16EEEvPT_(", ".target sm_90")
	wantIn(t, output.Compiler, "NVRTC 1")
}

func TestOptionsReachTheCompiler(t *testing.T) {
	output := mustCompile(t, workspace(t, nil), compile.Request{
		Source: `extern "C" __global__ void k(float* y) { y[AT] = sinf(*y); }`, Defines: []string{"AT=300"}, Arch: 80, FastMath: true,
	})
	wantIn(t, output.PTX, ".target sm_80", "sin.approx", "+1200]")
	wantIn(t, strings.Join(output.Flags, " "), "--use_fast_math", "AT=300")
}

func TestFilesAreNamedAsTheCallerNamedThem(t *testing.T) {
	compiler := workspace(t, map[string]string{
		"my src/größe.cuh": "\uFEFF#pragma once\r\n__device__ inline float twice(float v) { return 2 * v; }",
		"include/other.h":  `#include "../my src/größe.cuh"`,
		"lib.cu":           "\n\nextern \"C\" __device__ float thrice(float v) { return 3 * v; }",
	})
	output := mustCompile(t, compiler, compile.Request{
		Name: "./my src/k.cu", Element: "__half", IncludePaths: []string{"include"}, Libraries: []string{"lib.cu"},
		Source: "#include \"größe.cuh\"\n#include <other.h>\nextern \"C\" __device__ float thrice(float);\n" +
			"__global__ void k(T* y, float* z) { *y = thrice(twice(std::max(z[0], z[1]))); }",
	})
	wantIn(t, output.PTX, `"./my src/k.cu"`, `"my src/gr\303\266\303\237e.cuh"`, `"lib.cu"`, `"<cuda>/kspec/prelude.h"`, ".loc\t1 4 ")
	directory, _ := os.Getwd()
	for _, unwanted := range []string{directory, compiler.Root() + "/", ".extern .func"} {
		if strings.Contains(output.PTX, unwanted) {
			t.Errorf("%q is in:\n%s", unwanted, output.PTX)
		}
	}
	wantIn(t, output.Sources["lib.cu"], "3 * v")
}

func TestAHeaderMayBeIncludedByItsOwnHeaders(t *testing.T) {
	source := "#pragma once\nenum { answer = 4242 };\n#include \"part.cuh\"\n" + storing("get()")
	compiler := workspace(t, map[string]string{"k.cuh": source, "part.cuh": "#include \"k.cuh\"\n__device__ int get() { return answer; }"})
	wantIn(t, mustCompile(t, compiler, compile.Request{Name: "k.cuh", Source: source}).PTX, "4242")
}

func TestErrorsHaveTheCompilersLines(t *testing.T) {
	compiler := workspace(t, map[string]string{"bad.h": "\n__device__ int broken = ;"})
	for want, request := range map[string]compile.Request{
		`k.cu(2): error: identifier "missing" is undefined`: {Source: "\n" + storing("missing"), Element: "__half", Constants: map[string]int64{"N": 1}},
		"bad.h(2): error":         {Source: `#include "bad.h"` + "\n" + storing("broken")},
		"k.cu(2): error":          {Source: `#include "absent.h"` + "\n" + storing("ABSENT")},
		`"nameless" is undefined`: {Source: storing("1"), Kernels: []string{"nameless"}},
		"--gpu-architecture":      {Source: storing("1"), Arch: 11},
	} {
		request.Name = "k.cu"
		_, err := compiler.Compile(t.Context(), request)
		var failure *compile.Error
		if !errors.As(err, &failure) {
			t.Fatalf("got %v, want an *Error with %q", err, want)
		}
		wantIn(t, failure.Log, want)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	compiler := workspace(t, nil)
	for want, request := range map[string]compile.Request{
		"UTF-16":          {Source: "\xff\xfei\x00n\x00t\x00"},
		"C identifier":    {Constants: map[string]int64{"A B": 1}},
		"include folder":  {IncludePaths: []string{"absent"}},
		"two values":      {Defines: []string{"A=1", "A=2"}},
		"NAME=VALUE":      {Defines: []string{"A 1"}},
		"both a constant": {Defines: []string{"A=1"}, Constants: map[string]int64{"A": 1}},
		"device library":  {Libraries: []string{"absent.cu"}},
	} {
		_, err := compiler.Compile(t.Context(), request)
		wantIn(t, fmt.Sprint(err), want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := compiler.Compile(ctx, compile.Request{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func TestStandardHeaders(t *testing.T) {
	output := mustCompile(t, workspace(t, nil), compile.Request{Source: `
#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <algorithm>
#include <cmath>
#include <cuda.h>
#include <cuda_runtime.h>
constexpr float lowest = -INFINITY;
static_assert(FLT_MAX == 3.40282347e38f && FLT_EPSILON == 1.1920929e-7f && DBL_MAX == 1.7976931348623157e308 && lowest < -FLT_MAX);
#include <limits>
#include <type_traits>
static_assert(std::is_same<std::uint8_t, unsigned char>::value && std::numeric_limits<int>::max() == INT32_MAX);
__global__ void k(float* y, int64_t n) {
  assert(n > 0);
  printf("%f", M_PI);
  *y = std::max(std::exp(y[1]), lowest) + NAN + INFINITY + std::isnan(y[2]);
}`})
	wantIn(t, output.PTX, "__assertfail", "vprintf")
	if output.Log != "" {
		t.Errorf("warnings:\n%s", output.Log)
	}
}

func TestToolkitLibraries(t *testing.T) {
	compiler := workspace(t, nil)
	source := `
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
__global__ void k(int* y) {
  cuda::atomic_ref<int, cuda::thread_scope_device>(*y).fetch_add(N);
  cooperative_groups::this_grid().sync();
}`
	// CUB has compiled with NVRTC since CUDA 12.4.
	if version, _ := compiler.Version(); version >= "12.4" {
		source += `
#include <cub/block/block_reduce.cuh>
#if BLOCK_THREADS
__global__ void sum(int* y) { *y = cub::BlockReduce<int, BLOCK_THREADS>().Sum(y[threadIdx.x]); }
#endif`
	}
	output := mustCompile(t, compiler, compile.Request{Source: source, Element: "__nv_bfloat16", Constants: map[string]int64{"N": 3, "BLOCK_THREADS": 64}})
	wantIn(t, output.PTX, "atom.add", `"<cuda>/cooperative_groups`)
	if strings.Contains(output.PTX, compiler.Root()+"/") {
		t.Errorf("the toolkit's path is in the PTX")
	}
}

func TestCache(t *testing.T) {
	compiler := workspace(t, map[string]string{"outer.h": `#include "inner.h"`, "inner.h": "#define VALUE 1111"})
	request := compile.Request{Source: "#include \"outer.h\"\n" + storing("VALUE")}
	expect := func(when string, cached bool, value string) {
		t.Helper()
		output := mustCompile(t, compiler, request)
		wantIn(t, output.PTX, value)
		if output.Cached != cached {
			t.Errorf("%s: Cached is %v", when, output.Cached)
		}
	}
	expect("at first", false, "1111")
	expect("again", true, "1111")
	if _, err := compile.WithoutNVRTC(compiler).Compile(t.Context(), request); err != nil {
		t.Errorf("a hit needed NVRTC: %v", err)
	}
	request.Source = "\uFEFF" + strings.ReplaceAll(request.Source, "\n", "\r\n")
	expect("with a BOM and CRLF", true, "1111")

	entries, _ := filepath.Glob(filepath.Join(os.Getenv("KSPEC_CACHE"), "ptx", "*"))
	entry, _ := os.ReadFile(entries[0])
	write(t, entries[0], strings.ReplaceAll(string(entry), " 1111", " 9999"))
	expect("after damage", false, "1111")
	expect("after the repair", true, "1111")

	write(t, "inner.h", "#define VALUE 2222")
	expect("after a nested header changed", false, "2222")

	request.Source = "#define HEADER \"inner.h\"\n#include HEADER\n" + storing("VALUE")
	expect("with a computed include", false, "2222")
	write(t, "inner.h", "#define VALUE 3333")
	expect("after that header changed", false, "3333")

	request.Name, request.Source = "sub/k.cu", "#if __has_include(\"optional.h\")\n"+storing("5555")+"#else\n"+storing("6666")+"#endif"
	expect("without an optional header", false, "6666")
	expect("without it again", true, "6666")
	write(t, "sub/optional.h", "")
	expect("with it", false, "5555")

	write(t, "first/op.h", "#include_next <op.h>")
	write(t, "last/op.h", "#define VALUE 1111")
	write(t, "middle/other.h", "")
	request.IncludePaths, request.Source = []string{"first", "middle", "last"}, "#  include \\\n \"op.h\"\n"+storing("VALUE")
	expect("with #include_next", false, "1111")
	expect("with it again", true, "1111")
	write(t, "last/op.h", "#define VALUE 2222")
	expect("after the next header changed", false, "2222")
	write(t, "middle/op.h", "#define VALUE 3333")
	expect("after a new header came before it", false, "3333")
	write(t, "sub/op.h", "#if __has_include(<more.h>)\n#define VALUE 5555\n#else\n#define VALUE 6666\n#endif")
	expect("after one came beside the source", false, "6666")
	write(t, "last/more.h", "")
	expect("after one came that it asks for", false, "5555")

	t.Setenv("KSPEC_CACHE", "inner.h")
	request.Source = storing("4444")
	expect("with an unwritable cache", false, "4444")
}

func TestConcurrentCompiles(t *testing.T) {
	compiler := workspace(t, nil)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			value := int64(1000 + i/2)
			output, err := compiler.Compile(t.Context(), compile.Request{Source: storing("N"), Constants: map[string]int64{"N": value}})
			if err != nil {
				t.Error(err)
				return
			}
			wantIn(t, output.PTX, fmt.Sprint(" ", value, ";"))
		})
	}
	group.Wait()
}
