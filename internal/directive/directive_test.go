package directive

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
)

const (
	plain  = "op=softmax args=x,y,rows,cols grid=cdiv(rows,TILE) block=[32,TILE] TILE=4,16 where=cols<=64&&rows>1"
	kernel = "\n__global__ void k(const T* x, T* y, int rows, int cols) {}\n"
)

func parse(text string, set ...string) ([]*Directive, error) {
	return Parse(Input{File: "k.cu", Text: text, Set: set})
}

func one(t *testing.T, text string, set ...string) *Directive {
	t.Helper()
	directives, err := parse(text, set...)
	if err != nil || len(directives) != 1 {
		t.Fatalf("%q gives %d directives and %v", text, len(directives), err)
	}
	return directives[0]
}

func meaning(d *Directive) string {
	return strings.ToLower(strings.ReplaceAll(fmt.Sprintf("%s %v %v %v %v %d", d.Op.Name, d.Exprs(), d.Where, d.Constants, d.DTypes, len(d.Args)), " ", ""))
}

func TestSpellingsMeanTheSame(t *testing.T) {
	want := meaning(one(t, "// kspec: "+plain+kernel))
	for reason, text := range map[string]string{
		"CRLF and a BOM":            "\ufeff// kspec: " + plain + "\r\n" + kernel,
		"CR alone":                  "// kspec: " + plain + "\rT x;",
		"Latin-1":                   "// caf\xe9\n// kspec: " + plain + kernel,
		"tabs":                      "\t//\tkspec:\t" + strings.ReplaceAll(plain, " ", "\t \u00a0") + kernel,
		"no colon":                  "// kspec check k.cu --set TILE=1\n// kspec " + plain + kernel,
		"continued":                 "// kspec: " + strings.Replace(plain, " where=", "\n//   where=", 1) + "\n// A softmax, where=fast." + kernel,
		"continued with a constant": "// kspec: " + strings.Replace(plain, " TILE=", " // tiles\n// TILE = ", 1) + "\n// y = exp(x) / s, N=5" + kernel,
		"continued in a value":      "/* kspec: " + strings.NewReplacer("4,", "4,\n *  ", "&&", " \\\n *  &&").Replace(plain) + "\n * C=A*B */" + kernel,
		"no space":                  "//kspec:" + plain + kernel,
		"block comment":             "/* kspec: " + plain + " */" + kernel,
		"in a doc comment":          "/**\n * Softmax.\n * KSpec: " + plain + "\n */" + kernel,
		"after code":                `const char* s = "// kspec: no"; /// kspec: ` + plain + " // why" + kernel,
		"disabled":                  "// // kspec: op=add\n// kspec::run is no directive\n// kspec: " + plain + kernel,
		"spaces":                    `// kspec : op = softmax args=x, y, rows, cols grid=cdiv( rows, TILE ) block=[32, TILE] TILE=4, 16 where=cols <= 64 && rows > 1` + kernel,
		"quotes":                    "// kspec: " + strings.Replace(plain, "where=cols<=64&&rows>1", `where="cols<=64 && rows>1"`, 1) + kernel,
		"case":                      "// kspec: OP=Softmax Args=X,Y,Rows,cols GRID=CDiv(rows,TILE) BLOCK=32,TILE TILE=4,16 WHERE=cols<=64&&rows>1" + kernel,
		"dtypes":                    "// kspec: " + plain + " dtypes=half,BF16,float,fp32",
	} {
		if got := meaning(one(t, text)); got != want {
			t.Errorf("%s: got %s, want %s", reason, got, want)
		}
	}
}

func TestErrorsNameThePlaceAndTheRemedy(t *testing.T) {
	for _, c := range [][3]string{
		{"grid=", "gird=", `unknown key "gird"; did you mean grid?`},
		{"op=", "po=", "did you mean op?"},
		{"softmax", "sofmax", "did you mean softmax?"},
		{"cdiv(rows", "cdiv(row", "did you mean rows?"},
		{"cdiv", "ceildiv", "did you mean cdiv?"},
		{"TILE=4,16", "", "a constant needs a value"},
		{"TILE=4,16", "TILE=4,cols", "must be numbers"},
		{"TILE=4,16", "TILE=A A=TILE", "in a circle"},
		{"TILE=4,16", "TILE=4,1/0", "division by zero"},
		{"TILE=4,16", "TILE=4 TILE=8", "given twice"},
		{"TILE=4,16", "TILE=4 dtypes=flaot32", "did you mean float32?"},
		{"TILE=4,16", "TILE=4 dtypes=int32", "softmax takes"},
		{"TILE=4,16", "TILE=4 inputs=-neginf_prefx", "did you mean neginf_prefix?"},
		{"TILE=4,16", "TILE=4 allow=rase", "did you mean race?"},
		{"TILE=4,16", "TILE=4 allow=race deny=race", "both allowed and denied"},
		{"TILE=4,16", "TILE=4 range=[2,1]", "lo at most hi"},
		{"TILE=4,16", "TILE=4 tol=troch", "did you mean torch?"},
		{"where=", "\n// wehre=", "did you mean where?"},
		{"where=", "\n// eps=1e-3 where=", `unknown key "eps"`},
		{"where=", "\n// Block = 8 where=", "block is given twice"},
		{"x,y,", "x,", "needs the tensor y"},
		{"x,y,", "x,y,x.stride2,", "did you mean x.stride0?"},
		{"[32,TILE]", "[32,TILE", "lacks a closing ]"},
		{"[32,TILE]", "[1,2,3,4]", "the most is 3"},
		{"block=[32,TILE]", "", "the key block is missing"},
		{"cols<=64", "cols=64", "equality is =="},
		{"cols<=64", "cols<=2^15", "no power"},
		{"cols<=64", "1<cols<64", "join them with &&"},
		{"cols<=64", "cols<=99999999999999999999", "does not fit"},
		{"cols<=64", strings.Repeat("!", 100) + "1", "nested"},
		{"cols<=64", strings.Repeat("1+", 3000) + "1", "the most is 4096"},
	} {
		_, err := parse("\n\n// kspec: " + strings.Replace(plain, c[0], c[1], 1) + kernel)
		if err == nil || !strings.HasPrefix(err.Error(), "k.cu:3: ") || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.40s: got %.200v, want %q", c[1], err, c[2])
		}
	}
	if _, err := parse("/\x00/\x00"); err == nil || !strings.Contains(err.Error(), "UTF-16") {
		t.Errorf("UTF-16 gives %v", err)
	}
}

func TestSetGivesOverridesAndChooses(t *testing.T) {
	if _, err := parse(kernel, "deny=index-overflow"); !errors.Is(err, ErrNone) {
		t.Errorf("no directive gives %v", err)
	}
	if d := one(t, kernel, plain); d.Line != 0 || d.Op.Name != "softmax" {
		t.Errorf("got %+v", d)
	}
	if d := one(t, "// kspec: "+plain+kernel, "TILE=8", "where=", "BLOCK=3"); d.Where != nil || len(d.Block) != 2 || fmt.Sprint(d.Constants) != "[{TILE [8] <nil> true false} {BLOCK [3] <nil> false true}]" {
		t.Errorf("got %v, %v, %v", d.Where, d.Block, d.Constants)
	}
	two := "// kspec: kernel=a<T,1> " + plain + "\n// kspec: kernel=b<T> " + plain
	if d := one(t, two, "kernel=b<T>"); d.Line != 2 {
		t.Errorf("chose line %d", d.Line)
	}
	if d := one(t, two, "kernel=a<T,2>"); d.Line != 1 || d.Kernel != "a<T,2>" {
		t.Errorf("chose %s of line %d", d.Kernel, d.Line)
	}
}

func TestWhatWasMeantForKspecIsNotPassedOver(t *testing.T) {
	for text, want := range map[string]string{
		"// kpsec: " + plain:                               `k.cu:1: a directive starts with "kspec:", not "kpsec:"`,
		"/* @kspec " + plain + " */":                       `not "@kspec"`,
		"// k-spec - " + plain:                             `not "k-spec -"`,
		"// kspec\uff1a" + plain:                           `starts with "kspec:"`,
		"// kspec: " + plain + "\nint a;\n// spec: op=add": "k.cu:3: a directive starts",
		"// " + plain:                                      `k.cu:1: a directive starts with "kspec:"`,
		"\n# kspec: " + plain:                              "k.cu:2: a directive must be in a comment",
		"// kspec: " + plain + "\n//\n// tol=torch":        "k.cu:3: tol has no effect here",
		"// kspec: " + plain + "\n// deny: race":           "deny has no effect",
		"// kspec: " + plain + "\n\n// WARPS=2,4":          "WARPS has no effect",
		"// // kspec: " + plain:                            "no kspec directive",
		"// kspec check k.cu --set 'op=add args=a grid=1'\n// spec: n=4\n// grid=rows block=8": "no kspec directive",
	} {
		if _, err := parse(text + kernel); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestDirectivesAndKernelsArePaired(t *testing.T) {
	const line = "// kspec: " + plain + " dtypes=f32"
	text := line + "\n__global__ void a() {}\nnamespace n {\n" + line + "\n\n__global__ void b() {}\n" +
		line + " kernel=n::c<T>\ntemplate <class E> __global__ void c() {}\n}\nextern \"C\" { __global__ void d() {} }"
	for name, want := range map[string]string{"a": "a", "b": "n::b", "c": "n::c<T>", "n::c<int>": "n::c<int>"} {
		if d := one(t, text, "kernel="+name); d.Kernel != want || !slices.Equal(d.LeftOut, []string{"d"}) {
			t.Errorf("%s chose %s, and left out %q", name, d.Kernel, d.LeftOut)
		}
	}
	if _, err := parse(text, "kernel=d"); err == nil {
		t.Error("d borrowed a directive")
	}
	if d := one(t, line+kernel+"template <int> __global__ void other() {}"); !slices.Equal(d.LeftOut, []string{"other"}) {
		t.Errorf("left out %q", d.LeftOut)
	}
	_, err := parse(kernel)
	if none, ok := errors.AsType[*NoneError](err); !ok || !slices.Equal(none.Kernels, []string{"k"}) {
		t.Errorf("got %#v", err)
	}
}

func TestScalarsTakeEffectOrAreTakenAway(t *testing.T) {
	const gemm = "// kspec: op=matmul args=a,b,y,m,n,k,{} grid=1 block=1 dtypes=f32 "
	one(t, gemm, "beta=", "TILE=", "tol=")
	one(t, gemm+"beta=2", "beta=")
	for set, want := range map[string]string{"beta=2": "beta has no effect", "blcok=": "did you mean block?", "grid=1 grid=2": "given twice"} {
		if _, err := parse(gemm, set); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", set, err, want)
		}
	}
}

func TestDTypesAreNeededUnlessTheKernelUsesT(t *testing.T) {
	for code, usesT := range map[string]bool{
		kernel:                             true,
		"__global__ void k(float* x);// T": false,
		"using T = float;" + kernel:        false,
		"template <class T> T f(T v); __global__ void k(float* x) {}": false,
		"template <class T> T f(T v);" + kernel:                       true,
	} {
		if _, err := parse("// kspec: " + plain + "\n" + code); (err == nil) != usesT {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestDroppingAFamilyDropsItsKin(t *testing.T) {
	families := one(t, "// kspec: inputs=-neginf_prefix,+nan "+plain+kernel).Families
	if text := fmt.Sprint(families); strings.Contains(text, "neginf") || !slices.Contains(families, fixtures.Large) || !slices.Contains(families, "nan") {
		t.Errorf("got %v", text)
	}
}

func evaluate(text string) (int64, error) {
	e, err := parseExpr(text, func(name string) (string, error) { return name, nil })
	if err != nil {
		return 0, err
	}
	return e.Eval(func(string) (int64, error) { return 5, nil })
}

func TestExpressionsFollowC(t *testing.T) {
	for text, want := range map[string]int64{
		"1+2*3": 7, "1<<2+1": 8, "6&3==3": 0, "1|6^7&4": 3, "1||0&&0": 1, "7-2-1": 4, "-7/2": -3, "-7%2": -1, "!0+~0": 0, "(1<2)<2": 1,
		"0?1:0?2:3": 3, "0&&1/0": 0, "1?2:1/0": 2, "0x10+010+1'000ULL": 1024, "cdiv(7,2)": 4, "cdiv(-7,2)": -3, "min(n,9,7)": 5,
		"pow2ceil(0)+pow2ceil(n)+pow2ceil(8)": 17, "1<<33": 1 << 33, "2==2!=0": 1,
	} {
		if got, err := evaluate(text); got != want || err != nil {
			t.Errorf("%s is %d (%v), want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"1<<63", "1<<64", "1%0", "cdiv(1,0)", "pow2ceil(0x7fffffffffffffff)", "-(-0x7fffffffffffffff-1)", "1.5", "min(1)"} {
		if got, err := evaluate(text); err == nil {
			t.Errorf("%s is %d, want an error", text, got)
		}
	}
}

func TestOverflowIsExactlyWhatDoesNotFit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() int64 {
		return []int64{0, -1, math.MinInt64, math.MaxInt64, int64(random.Uint64()) >> random.IntN(64)}[min(random.IntN(12), 4)]
	}
	for range 20000 {
		a, b := big.NewInt(draw()), big.NewInt(draw())
		for op, want := range map[string]*big.Int{"+": new(big.Int).Add(a, b), "-": new(big.Int).Sub(a, b), "*": new(big.Int).Mul(a, b)} {
			if got, err := binary(op, a.Int64(), b.Int64()); (err == nil) != want.IsInt64() || err == nil && got != want.Int64() {
				t.Fatalf("%v %s %v is %d (%v)", a, op, b, got, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("// kspec: "+plain+kernel, "TILE=pow2ceil(cols)")
	f.Add("/* kspec: op=add args={a,b,1.5f,{y}},scratch(n*4),null grid=n?1:2 block=1 dtypes=f32 tol=1,2 range=[-inf,3] inputs=-large */", "kernel=k")
	f.Add("// kspec: "+launchKeys+"\n// "+shapes+"\n// "+steps+kernel, "z[r,c] = x[r,c]*TILE TILE=2,3")
	f.Add("/* kspec: args=x,p,s,n grid=1 block=1 dtypes=f32 outputs=p inplace=s symbols=k k=1,2\n * x[n], p[cdiv(n,B)]; s[2]:int32 B=pow2ceil(n) */", "x[n,2]")
	f.Fuzz(func(t *testing.T, text, set string) {
		directives, err := parse(text, set)
		if (err == nil) == (len(directives) == 0) {
			t.Fatalf("got %d directives and %v", len(directives), err)
		}
		for _, d := range directives {
			if len(d.Grid) == 0 || len(d.Block) == 0 || len(d.DTypes) == 0 || len(d.Families) == 0 {
				t.Fatalf("incomplete: %+v", d)
			}
			for _, tensor := range d.Op.Tensors() {
				d.Op.ShapeOf(tensor, slices.Repeat(fixtures.Shape{3}, len(d.Op.Sizes)))
			}
			for _, e := range append(d.Exprs(), d.Where.Conjuncts()...) {
				// Only a panic would be wrong.
				_, _ = e.Eval(func(string) (int64, error) { return 3, nil })
			}
		}
	})
}
