package cells

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/framework/result"
)

const kernelCell = "// kspec: op=tanh args=x,y,n grid=n block=1\n__global__ void k(const T* x, T* y, int n) { y[0] = %s; }"

func TestWhatADeclarationDefines(t *testing.T) {
	for code, want := range map[string]string{
		"__device__ float f(const float* __restrict__ a, unsigned int, int n = 3) { return 1; }": "f=f(float *,unsigned int,int)",
		"template <class Op, int N = (1 > 2)> __device__ Pair<float> f(Op op) { }":               "f=f(Op)",
		"template <> __device__ float f<float>(float a) { }":                                     "f=f<float>(float)",
		`extern "C" __global__ void __launch_bounds__(128) k(int n) { }`:                         "k=k",
		"struct __align__(16) Pack : Base<int> { float f() { } }; constexpr int kWarp = 32;":     "Pack=Pack kWarp=kWarp",
		"__device__ float Pack::get(int i) const { }":                                            "Pack=Pack::get(int)",
		"namespace ops { __device__ void f() { } }\n__constant__ float table[2] = {1, 2};":       "f=ops::f() table=table",
		"#define SQUARE(x) \\\n  ((x) * (x))\n#include <cmath>\nusing Real = float;":             "SQUARE=SQUARE = Real=Real",
		"__device__ P operator+(P a, P b) { }\nenum { A, B };\nconst int a = 1, b = 2;":          "=operator+(P,P) =enum A =a",
		"__device__ float f(float); using namespace ops; // __device__ void g() { }":             "= =",
	} {
		var got []string
		for _, d := range Parse("", "", code).definitions {
			got = append(got, d.name+"="+d.key)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\ngot  %s\nwant %s", code, strings.Join(got, " "), want)
		}
	}
}

func TestMagicsAreLinesBetweenDeclarations(t *testing.T) {
	c := Parse("", "", "\uFEFF  %check --seed 2 \\\r\n --thorough\r\nconst int a = 7\r\n%b;\r\nvoid f() { g();\r\n%c; }\r\n/*\r\n%d */\r\n%ptx")
	if want := []string{"%check --seed 2   --thorough", "%ptx"}; !slices.Equal(c.Magics, want) {
		t.Errorf("got %q", c.Magics)
	}
	if lines := strings.Split(c.Code, "\n"); lines[3] != "%b;" || strings.TrimSpace(lines[0]+lines[1]+lines[8]) != "" {
		t.Errorf("got %q", c.Code)
	}
}

func TestJoin(t *testing.T) {
	type cell struct{ id, text string }
	for name, test := range map[string]struct {
		cells      []cell
		call, want string
	}{
		"only what is needed":              {[]cell{{"a", "int f() {}"}, {"b", "int g() { f(); }"}, {"c", "int h() {}"}}, "g()", "int f() {} int g() { f(); }"},
		"an edit drops what it deleted":    {[]cell{{"a", "int f() {} int g() {}"}, {"a", "int f() { 2; }"}}, "f() + g()", "int f() { 2; }"},
		"an edit with no IDs":              {[]cell{{"", "int f(int a) {}"}, {"", "int g() { f(); }"}, {"", "int f(int b) { 2; }"}}, "g()", "int f(int b) { 2; } int g() { f(); }"},
		"overloads stay":                   {[]cell{{"", "int f(int a) {}"}, {"", "int f(float a) {}"}}, "f()", "int f(int a) {} int f(float a) {}"},
		"an edit that needs a newer cell":  {[]cell{{"a", "int f() {}"}, {"b", "int g() {}"}, {"a", "int f() { g(); }"}}, "f()", "int g() {} int f() { g(); }"},
		"running again keeps the order":    {[]cell{{"", "#include <a>"}, {"", "#include <b>"}, {"", "#include <a>"}}, "0", "#include <a> #include <b>"},
		"an array is another overload":     {[]cell{{"", "int f(int a) {}"}, {"", "int f(int a[1]) {}"}}, "f()", "int f(int a) {} int f(int a[1]) {}"},
		"kernels are not shared":           {[]cell{{"a", "int f() {}\n" + fmt.Sprintf(kernelCell, "f()")}}, "f()", ""},
		"other kernels are left out":       {[]cell{{"a", "int f() {} __global__ void other() {}"}}, "f()", "int f() {}"},
		"a cell that becomes empty is out": {[]cell{{"a", "int f() {}"}, {"a", "// gone"}}, "f()", ""},
	} {
		var book Book
		for _, c := range test.cells {
			book.Put(Parse(c.id, "", c.text))
		}
		target := Parse("target", "", fmt.Sprintf(kernelCell, test.call))
		book.Put(target)
		before, _, _ := strings.Cut(book.Join(target, "k.cu").Text, target.Code)
		if got := strings.Join(strings.Fields(before), " "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestPlacesAreTranslated(t *testing.T) {
	var book Book
	book.Put(Parse("", "In[1]", "\nint f() {}"))
	unit := book.Join(Parse("", "In[7]", fmt.Sprintf(kernelCell, "f()")), "k.cu")
	got, err := Translated(unit, result.Case{
		Name: "k.cu k<T> [dtype=float32]", Reason: "k.cu(5): error: f (declared at line 2)\nmy_k.cu(5)", Printed: "k.cu:5",
		Findings: []result.Finding{{File: "k.cu", Line: 2, Details: []string{"read at k.cu:5"}}, {File: "k.cu"}, {File: "h.cuh", Line: 9}},
	})
	want := result.Case{
		Name: "k<T> [dtype=float32]", Reason: "In[7]:2: error: f (declared at In[1]:2)\nmy_k.cu(5)", Printed: "k.cu:5",
		Findings: []result.Finding{{File: "In[1]", Line: 2, Details: []string{"read at In[7]:2"}}, {File: "In[7]"}, {File: "h.cuh", Line: 9}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestCompleteness(t *testing.T) {
	for code, want := range map[string]string{
		"": Complete, "%help": Complete, "int f() { '}'; }": Complete, "int a; // {": Complete, "%%spec\nIt()\n": Complete,
		"int f() {": Incomplete, "int a": Incomplete, "/* a": Incomplete, "#define A \\": Incomplete, "// kspec: op=tanh": Incomplete, "%%spec": Incomplete,
		"int f() { ) }": Invalid,
	} {
		if got, _ := Completeness(code); got != want {
			t.Errorf("%q is %s, want %s", code, got, want)
		}
	}
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{kernelCell, "namespace a { template <", "operator", "f(", "%a\\\n}", "extern \"C\" { struct A : B {}; }", "__attribute__"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		var book Book
		book.Put(Parse("", "first", first))
		c := Parse("", "second", second)
		Completeness(second)
		DirectiveAt(second)
		unit := book.Join(c, "k.cu")
		last := strings.Count(unit.Text, "\n") - 1
		if name, line := unit.Locate(last); name != "second" || line != 1+strings.Count(c.Text, "\n") {
			t.Errorf("the last line is %s:%d", name, line)
		}
	})
}
