package compile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/compile"
)

func TestTheSourceCannotReplaceAGivenValue(t *testing.T) {
	compiler := workspace(t, map[string]string{"hidden.h": "#define N 4"})
	for source, want := range map[string]string{
		"constexpr int a = 2;\n__device__ int f() { const int N = a * 2; return N; }": "another N than the given 77",
		"#ifdef N\n#undef N\n#endif\n#if N\n#endif":                                   "undefines N",
		"#define NAME \"hidden.h\"\n#include NAME":                                    "gives N another value",
		"#define D 4":           "defines D here",
		"#undef D\n#define D 4": "defines D here",
		"#undef D":              "undefines D",
		"#define D 5":           "<nil>",
		"#ifndef D\n#define D 4\n#endif\nconstexpr int d = D;\n#undef D": "<nil>",
	} {
		request := compile.Request{Source: source + "\n" + storing("1"), Constants: map[string]int64{"N": 77}, Defines: []string{"D=5"}}
		if strings.Contains(source, "f()") {
			request.Source = source + "\n" + storing("f()")
		}
		if _, err := compiler.Compile(t.Context(), request); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot %v, want %s", source, err, want)
		}
	}
}

func TestSurveyFollowsAConstantToTheKernel(t *testing.T) {
	const k = "__global__ void k(int* y) { %s }\n"
	kernel := func(body string) string { return fmt.Sprintf(k, body) }
	read, idle := compile.Effect{IsRead: true}, compile.Effect{}
	for source, want := range map[string]compile.Effect{
		"#define HALF (N / 2)\n__device__ int f() { return HALF; }\n" + kernel("*y = f();"): read,
		"enum { W = N };\n" + kernel("*y = W;"):                                             read,
		kernel("\n#pragma unroll N\nfor (;;);"):                                             read,
		"#if N > 2\n#define W 2\n#endif\n" + kernel("*y = W;"):                              read,
		kernel("\n#ifdef N\n*y = 1;\n#endif\n"):                                             {IsAsked: true},
		kernel("*y = 1; // N"):                                                              idle,
		"#ifndef N\n#define N 4\n#endif\n" + kernel(""):                                     idle,
		"__global__ void other(int* y) { *y = N; }\n" + kernel(""):                          idle,
		"__device__ int unused() { return N; }\nint main() { return N; }\n" + kernel(""):    idle,
		"#if N\nvoid host() {}\n#endif\n" + kernel(""):                                      idle,
		kernel("\n#ifdef TILED\n*y = N;\n#endif\n"):                                         idle,
		kernel("const int N = blockDim.x; *y = N;"):                                         idle,
		"__device__ int f(int N) { return N; }\n" + kernel("*y = f(4);"):                    idle,
		kernel("enum { A, N }; *y = N;"):                                                    {IsRead: true, HiddenAt: "k.cu:1"},
		"__device__ int f(int N = 4) { return N; }\n" + kernel("*y = f();"):                 {HiddenAt: "k.cu:1"},
		"static_assert(N > 0);\n" + kernel(""):                                              idle,
		kernel("int N = 4; *y = N;"):                                                        {HiddenAt: "k.cu:1"},
		"\ntemplate <int N = 4> " + kernel("*y = N;"):                                       {HiddenAt: "k.cu:2"},
		"template <int N> __device__ int f() { return N; }\n" + kernel("*y = f<4>();"):      {HiddenAt: "k.cu:1"},
		"template <int N> __device__ int f() { return N; }\n" + kernel("*y = f<N>();"):      read,
	} {
		survey, err := compile.NewSurvey(compile.Request{Name: "k.cu", Source: source, Kernels: []string{"k"}, Constants: map[string]int64{"N": 77}})
		if err != nil || survey.Constants["N"] != want {
			t.Errorf("%s\ngot %+v and %v, want %+v", source, survey.Constants["N"], err, want)
		}
	}
}

func TestAMissingHeaderIsStubbedOnlyWhereItCannotChangeTheKernel(t *testing.T) {
	compiler := workspace(t, map[string]string{
		"guarded.h": "#ifndef GUARDED_H\n#define GUARDED_H\n__device__ int one() { return 1; }\n#endif",
		"traits.h":  "template <class> struct Traits { enum { v }; };",
	})
	const config, host = "#include \"config.h\"\n", "int main() { CHECK(run()); }\n"
	for source, want := range map[string]string{
		config + storing("1\n#ifdef FAST\n+ 1\n#endif\n"):                                      "define FAST, which chooses the kernel's code at k.cu:3",
		"#include <my/config.h>\n#ifndef B\n#define B 2\n#endif\n" + storing("B"):              "define B",
		config + "#define L LEVEL\n#if L > 1\n#define A\n#endif\n" + whenDefined("A"):          "define LEVEL",
		config + "#ifdef __HIPCC__\n#define A\n#endif\n" + whenDefined("A"):                    "define A",
		storing("1\n#include \"more.inc\"\n"):                                                  "part of the code at k.cu:1",
		"#include \"traits.h\"\n" + config + storing("Traits<int>::v"):                         "specialise Traits",
		"#include \"ops.cuh\"\n#include \"traits.h\"\n" + storing("Traits<int>::v"):            "specialise Traits",
		config + "#include \"traits.h\"\n" + storing("Traits<int>::v"):                         "",
		config + "#include \"guarded.h\"\n" + storing("one()"):                                 "",
		"#include \"cublas_config.h\"\n" + whenDefined("__FAST"):                               "define __FAST",
		whenDefined("A") + config:                                                              "",
		config + "#define A\n" + whenDefined("A"):                                              "",
		config + "#ifdef DEBUG\nvoid log() {}\n#endif\n" + whenDefined("USE_ROCM"):             "",
		"#ifdef _WIN32\n" + config + "#endif\n" + whenDefined("A"):                             "",
		"#include <sys/time.h>\n#include <helper_cuda.h>\n#include <map>\n" + whenDefined("A"): "",
	} {
		_, err := compiler.Compile(t.Context(), compile.Request{Name: "k.cu", Source: source + host})
		missing, ok := errors.AsType[*compile.MissingHeaderError](err)
		if want == "" && err != nil || want != "" && (!ok || !strings.Contains(missing.Doubt, want)) {
			t.Errorf("%s\ngot %v, want %q", source, err, want)
		}
	}
	_, err := compiler.Compile(t.Context(), compile.Request{Source: config + storing("1")})
	wantIn(t, fmt.Sprint(err), "config.h was not found", "no host code", "-I")
}

func whenDefined(name string) string { return storing("1\n#ifdef " + name + "\n+ 1\n#endif\n") }
