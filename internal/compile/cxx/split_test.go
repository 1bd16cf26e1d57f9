package cxx_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

func split(text string) (code string, declarations []*cxx.Declaration, macros cxx.Macros) {
	code, macros = cxx.WithoutComments(text), cxx.Macros{}
	macros.Read(code)
	return code, cxx.Split(code, macros), macros
}

// Each is written as its kind's letter and its names.
var splits = map[string]string{
	"int a = 1, b[2] = {1, 2}, *c;":                                             "O[a b c]",
	"template <class V, int N = (3 > 2)> V f(V v) { return v; } int g();":       "F[f] F[g]",
	"template <int N, enable_if_t<N < 4, int> = 0> void f() {} int a;":          "F[f] O[a]",
	"__global__ void __launch_bounds__(32) BOUND(2) k(int n) {}":                "F[k]",
	"auto f() -> std::pair<int, int> { } A::A() : b{1}, c(2) { } int z;":        "F[f] F[A] O[z]",
	"bool operator<(A a, A b) { } int operator()(int) const { } int z;":         "F[] F[] O[z]",
	"struct alignas(8) S : B<int> { int f() { } } s; struct S* g() { }":         "C[S s] F[g]",
	"typedef struct { int a; } P; typedef void (*call)(int); using U = P;":      "C[P] O[call] O[U]",
	"enum class E : int { a }; using namespace std; namespace n = a::b;":        "O[] O[] O[n]",
	"auto l = [](int) { return 1; }; char c = '}', *s = \"\\\";\"; int n{1'0};": "O[l] O[c s] O[n]",
	"namespace a { extern \"C\" { int f(); } } /* } */ int g(); // {":           "F[f] F[g]",
	"#define END(v) int v;\n#define ALL(v) END(v)\nALL(a) ALL(b) int c;":        "M[] M[] O[c]",
	"#define BOUND(n) __launch_bounds__(n)\nBOUND(2) void k() { }":              "F[k]",
	"#define A /* a\nb */ {\nMODULE(m) { } CALL(a) int b;":                      "M[] M[] O[b]",
	"#define NAME k\nvoid NAME() { }":                                           "F[]",
	"#if A\nvoid f() {\n#else\nvoid f(int) {\n#endif\n} int a;":                 "F[f] O[a]",
	"namespace n {\n#if A\nint a; } int b;\n#else\nint c; } int d;\n#endif":     "O[a] O[b] O[c] O[d]",
	"int a; void f() { int b;":                                                  "O[a] U[]",
}

func TestSplit(t *testing.T) {
	for text, want := range splits {
		var got []string
		_, declarations, _ := split(text)
		for _, d := range declarations {
			got = append(got, fmt.Sprintf("%c%v", "OFCMU"[d.Kind], d.Names))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %v\nwant %s", text, got, want)
		}
	}
}

func TestKernels(t *testing.T) {
	code, _, macros := split(`__global__ void declared(int);
namespace a { namespace {
template <typename E, int N = 2 * 2>
__global__ void k(const E* __restrict__ x, Pair<int, E> p, unsigned int, float y[]) {}
} }
__device__ void helper() {}`)
	kernels := cxx.Kernels(code, macros)
	want := "1 a::k 3 [{typename E } {int N 2 * 2}] [{const E* __restrict__ x } {Pair<int, E> p } {unsigned int  } {float [] y }]"
	if got := fmt.Sprintf("%d %s %d %v %v", len(kernels), kernels[0].Name, kernels[0].Line, kernels[0].Template, kernels[0].Params); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// Each occurrence of N is written as its role's letter, with g if it is global, and its value.
func TestOccurrences(t *testing.T) {
	for text, want := range map[string]string{
		"constexpr int a = 1, N = a < 2 ? 3 : 4, b = N;":                      "Cg(a < 2 ? 3 : 4) U()",
		"namespace n { static const size_t N{4}; } enum { A, N = 2 };":        "Cg(4) Cg(2)",
		"void f(int N) { return N; } int g(P p) { return p.N + N; }":          "P() U()",
		"template <int N = 2> struct S { int v[N]; }; S<N> s;":                "T(2) U()",
		"void f() { { int N = 3; g(N); } for (int N = 0; N < 2;) { N; } N; }": "V(3) P(0) U()",
		"#define M(N) N\n#define TWICE (2 * N)\nint a = M(1), b = TWICE;":     "U()",
	} {
		var got []string
		code, _, macros := split(text)
		for _, o := range cxx.Occurrences(code, "N", macros) {
			global := map[bool]string{true: "g"}[o.IsGlobal]
			got = append(got, fmt.Sprintf("%c%s(%s)", "UCVPT"[o.Role], global, code[o.Value.Start:o.Value.End]))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %v\nwant %s", text, got, want)
		}
	}
}

func TestSymbolsReadAsTheSourceDoes(t *testing.T) {
	for symbol, want := range map[string]string{
		"plain": "plain", "_ZN27_INTERNAL_00000000_4_k_cu_b1n1dE": "n::d",
		"_ZN2ns4reluIfLi4EEEN4cuda3std3__49enable_ifIXaagtT0_Li0Esr2ns5KnownIT_EE3yesEvE4typeEPKS5_PS5_i": "ns::relu<float, 4>(float const*, float*, int)",
		"_Z1kIfENSt9enable_ifIXsr5KnownIT_EE3yesEvE4typeEPS1_":                                            "k<float>(float*)",
	} {
		if got := cxx.Readable(symbol); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for text := range splits {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		code, declarations, macros := split(text)
		cxx.Kernels(code, macros)
		cxx.Occurrences(code, "a", macros)
		for _, c := range cxx.Conditionals(code) {
			c.Default()
		}
		cxx.Readable(text)
		blanked := []byte(text)
		var visit func(within cxx.Span, declarations []*cxx.Declaration)
		visit = func(within cxx.Span, declarations []*cxx.Declaration) {
			for _, d := range declarations {
				if d.Start < within.Start || d.End <= d.Start || d.End > within.End || d.Body.End > d.End || d.Body.End > 0 && d.Body.Start < d.Start {
					t.Fatalf("%+v does not lie in %v", d, within)
				}
				visit(d.Span, d.Members)
				cxx.Blank(blanked, code, d.Span)
				within.Start = d.End
			}
		}
		visit(cxx.Span{End: len(text)}, declarations)
		for i := range len(text) {
			if (text[i] == '\n') != (blanked[i] == '\n') || (text[i] == '\n') != (code[i] == '\n') {
				t.Fatalf("the line ends moved in %q", blanked)
			}
		}
	})
}
