package check_test

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

const sum = "y[i] = a[i] + b[i];"

// add is a kernel with more keys in its directive, and a statement for each element, which is on line 5.
func add(keys, statement string) string {
	return "// kspec: op=add args=a,b,y,n grid=cdiv(n,64) block=64 dtypes=float32 where=n<=600 " + keys + `
extern "C" __global__ void add(T* a, const T* b, T* y, int n) {
    const int i = blockIdx.x * 64 + threadIdx.x;
    if (i >= n) return;
    ` + statement + "\n}\n"
}

func runOn(t *testing.T, source string, options check.Options, devices ...device.Device) []result.Case {
	t.Helper()
	testenv.Compiler(t)
	cases, err := check.ListSource("k.cu", source, options)
	if err != nil {
		t.Fatal(err)
	}
	return cases[0].Run(t.Context(), devices)
}

func run(t *testing.T, source string, options check.Options) result.Case {
	t.Helper()
	return runOn(t, source, options, emu.New(emu.Config{}))[0]
}

// expect wants a status, and each part somewhere in what a user would read.
func expect(t *testing.T, r result.Case, status result.Status, parts ...string) {
	t.Helper()
	text := fmt.Sprint(r.Reason, r.Findings, r.Search)
	if r.Status != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) }) {
		t.Errorf("want %s with %q, but got %s: %s", status, parts, r.Status, text)
	}
}

func TestCasesAreNamedFromTheDirectiveAlone(t *testing.T) {
	line := "// kspec: op=tanh args=a,y,n grid=n block=B B=8,4 P=pow2ceil(n) kernel=k<T>\n"
	cases, err := check.ListSource("k.cu", line+line+"does not compile", check.Options{DTypes: []fixtures.DType{fixtures.BFloat16}})
	var names []string
	for _, c := range cases {
		names = append(names, c.Name)
	}
	want := []string{
		"k.cu k<T> [dtype=bfloat16 B=8]", "k.cu k<T> [dtype=bfloat16 B=4]", "k.cu k<T> #2 [dtype=bfloat16 B=8]", "k.cu k<T> #2 [dtype=bfloat16 B=4]",
	}
	if err != nil || !slices.Equal(names, want) {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestVerdicts(t *testing.T) {
	shape := func(n int) check.Options { return check.Options{Shapes: []fixtures.Shape{{n}}} }
	set := func(pairs ...string) check.Options { return check.Options{Set: pairs} }
	for _, c := range []struct {
		reason, source string
		options        check.Options
		status         result.Status
		parts          []string
	}{
		{"a pass says what it left out", add("range=[-5,5] inputs=-tiny", sum), set(), result.Pass,
			[]string{"n from 1 to 600", "outside where=n<=600", "outside range=[-5,5]", "tiny", "takes no strides"}},
		{"a fault is shrunk", add("", "y[i] = i >= 437 ? a[i] : a[i] + b[i];"), set(), result.Fail,
			[]string{"mismatch", "float32, n=438, randn input"}},
		{"a shape that is asked for is not", add("", "y[i] = a[i];"), shape(50), result.Fail, []string{"n=50,"}},
		{"a fault has its line", add("", "y[i] = a[i + 1] + b[i];"), set(), result.Fail, []string{"k.cu:5: y[i] = a[i + 1] + b[i];"}},
		{"an allowed fault only warns", add("allow=input-modified", sum+" a[i] = 0;"), set(), result.Pass, []string{"warning: input-modified"}},
		{"and hides no other", add("allow=race", sum+" __shared__ volatile int s; s = i; if (i == 99) y[i] = 0;"), set("allow=race,warp-lockstep"),
			result.Fail, []string{"mismatch"}},
		{"nothing compared is no pass", add("allow=assert", "assert(n < 0);"), set(), result.Error, []string{"nothing was judged"}},
		{"results that an allowed fault hides are named", add("allow=assert", "assert(n != 7); "+sum),
			check.Options{Shapes: []fixtures.Shape{{6}, {7}}, Inputs: []fixtures.Family{"ties"}}, result.Pass, []string{"results of 1 of the 2 trials"}},
		{"a launch goes on past an allowed overrun", add("allow=out-of-bounds", "y[i + n] = 0; y[i] = a[i];"), set(), result.Fail, []string{"mismatch"}},
		{"an instruction that the emulator lacks is named", add("", sum+` if (n > 300) asm volatile("{.reg .b32 w; txq.width.b32 w, [%0];}" :: "l"(a));`), set(), result.Error, []string{"txq"}},
		{"scratch past the limit is named", strings.Replace(add("", sum), "int n", "int n, float* s", 1), set("args=a,b,y,n,scratch(1<<29)"),
			result.Error, []string{"256 MiB of scratch"}},
		{"a weak bound warns", add("tol=100,0", sum), set(), result.Pass, []string{"warning: weak-tolerance"}},
		{"a denied warning fails", add("tol=100,0 deny=weak-tolerance", sum), set(), result.Fail, []string{"weak-tolerance"}},
		{"a user's bound replaces the default", add("tol=1e-5,1e-5 range=[-1,1]", "y[i] = a[i] + b[i] + 1e-6f;"), set(), result.Pass, nil},
		{"an unclaimed shape is skipped", add("", sum), shape(601), result.Skip, []string{"where=n<=600"}},
		{"an unclaimed layout too", add("", sum), check.Options{Layouts: []fixtures.Layout{fixtures.Strided}}, result.Skip, []string{"no strides"}},
		{"a where that never holds", add("", sum), set("where=n<0"), result.Error, []string{"no sizes"}},
		{"an expression that fails", add("", sum), set("shared=1/(n-7)+1"), result.Error, []string{"k.cu:1: at shape 7", "division by zero"}},
		{"a compile error", add("", "nonsense;"), set(), result.Error, []string{"nonsense"}},
		{"too few arguments", add("", sum), set("args=a,b,y"), result.Error, []string{"has 4 parameters, but 3 are given"}},
		{"arguments out of order", add("", sum), set("args=a,b,n,y"), result.Error, []string{"check the order"}},
		{"an empty grid", add("", sum), set("grid=n/64"), result.Fail, []string{"bad-launch: grid.x is 0", "k.cu:1: // kspec:"}},
		{"scratch is zeroed", strings.Replace(add("", "y[i] = a[i] + b[i] - s[i]; s[i] = 1;"), "int n", "int n, float* s", 1),
			set("args=a,b,y,n,scratch(4*n)", "range=[1,2]"), result.Pass, nil},
	} {
		t.Run(c.reason, func(t *testing.T) { expect(t, run(t, c.source, c.options), c.status, c.parts...) })
	}
}

func TestAShapeTooLongForItsValuesToBeJudgedIsNamed(t *testing.T) {
	source := `// kspec: op=softmax args=x,y,cols grid=cdiv(cols,256) block=256 dtypes=float32 where=rows==1
extern "C" __global__ void k(const T* x, T* y, int cols) { int i = blockIdx.x * 256 + threadIdx.x; if (i < cols) y[i] = 1; }`
	options := check.Options{Shapes: []fixtures.Shape{{1, 1}, {1, 1<<20 + 1}}, Inputs: []fixtures.Family{fixtures.Normal}}
	expect(t, run(t, source, options), result.Pass, "values where cols is above 1048576")
}

func TestLinesThatNeverRanAreListed(t *testing.T) {
	r := run(t, add("", "if (n == 1000)\na[0] = 7;\n"+sum), check.Options{})
	missed := slices.DeleteFunc(r.Search.Lines, func(l result.Line) bool { return l.Hits > 0 })
	if want := []result.Line{{File: "k.cu", Line: 6, Source: "a[0] = 7;"}}; !slices.Equal(missed, want) {
		t.Errorf("got %v, want %v", missed, want)
	}
}

func TestResultsDoNotDependOnTheCores(t *testing.T) {
	for _, source := range []string{add("", sum), add("", "y[i] = n % 97 == 13 && isinf(a[i]) ? 0 : a[i] + b[i];")} {
		var results [2]result.Case
		for i, cores := range []int{1, 5} {
			before := runtime.GOMAXPROCS(cores)
			results[i] = run(t, source, check.Options{Seed: 7})
			runtime.GOMAXPROCS(before)
			results[i].Seconds = 0
		}
		if diff := cmp.Diff(results[0], results[1]); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCancellingIsNoVerdict(t *testing.T) {
	testenv.Compiler(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cases, _ := check.ListSource("k.cu", add("", sum), check.Options{Progress: func(p check.Progress) {
		if p.Done > 0 {
			cancel()
		}
	}})
	expect(t, cases[0].Run(ctx, []device.Device{emu.New(emu.Config{})})[0], result.Error, "not finished")

	uncompiled, _ := check.ListSource("k.cu", add("", "y[i] = b[i] + a[i] + 0;"), check.Options{})
	expect(t, uncompiled[0].Run(ctx, []device.Device{emu.New(emu.Config{})})[0], result.Error, "not finished")
}

func TestAgainst(t *testing.T) {
	const biased = "y[i] = a[i] + b[i] + 1e-6f;"
	old := filepath.Join(t.TempDir(), "old.cu")
	_, bare, _ := strings.Cut(add("", biased), "\n")
	for _, text := range []string{add("", biased), bare} {
		if err := os.WriteFile(old, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		options := check.Options{Against: old}
		expect(t, run(t, add("", biased), options), result.Pass, "trials against "+old)
		expect(t, run(t, add("", sum), options), result.Fail, "against "+old)
		expect(t, run(t, add("tol=1e-5,1e-5", sum), options), result.Pass)
	}
}

func TestSaveKeepsTheFailingTensors(t *testing.T) {
	r := run(t, add("", "y[i] = i == 2 ? a[i] : a[i] + b[i];"), check.Options{SaveDir: filepath.Join(t.TempDir(), "new")})
	data, err := os.ReadFile(r.Findings[0].Trigger.Saved)
	if err != nil {
		t.Fatal(err)
	}
	end := 8 + binary.LittleEndian.Uint64(data)
	var header map[string]struct {
		DType   string `json:"dtype"`
		Offsets [2]int `json:"data_offsets"`
	}
	if err := json.Unmarshal(data[8:end], &header); err != nil {
		t.Fatal(err)
	}
	last := func(name string) float64 {
		return fixtures.FromBytes(fixtures.Float32, data[end:][header[name].Offsets[0]:header[name].Offsets[1]], 3).At(2)
	}
	if header["a"].DType != "F32" || last("y.got") != last("a") || last("y.want") != fixtures.Float32.Round(last("a")+last("b")) {
		t.Errorf("the file holds %s", data[8:end])
	}
}

func TestAnOperationOfOnesOwn(t *testing.T) {
	// y += alpha * w, in place, with w as long as a row.
	op := fixtures.Operation{
		Name: "shift", Inputs: []string{"y", "w"}, Outputs: []string{"y"}, Sizes: []string{"rows", "cols"},
		Operands: map[string]fixtures.Operand{"w": {Shape: func(sizes fixtures.Shape) fixtures.Shape { return sizes[1:] }}},
		Scalars:  map[string]float64{"alpha": 1}, DTypes: []fixtures.DType{fixtures.Float32}, Families: []fixtures.Family{"ties"},
		References: func(in []*fixtures.Tensor, scalars map[string]float64) []*fixtures.Reference {
			y, w := in[0].Float64s(), in[1].Float64s()
			return []*fixtures.Reference{{DType: in[0].DType, Shape: in[0].Shape, Eval: func(start int, out fixtures.Expected) {
				for i := range out.Value {
					out.Value[i], out.Bound[i] = y[start+i]+scalars["alpha"]*w[(start+i)%len(w)], 0
				}
			}}}
		},
	}
	source := `// kspec: op=shift args=y,w,cols,alpha grid=rows block=cols alpha=2 where=cols<=40&&rows<=40
extern "C" __global__ void shift(T* y, const T* w, int cols, float alpha) { y[blockIdx.x * cols + threadIdx.x] += alpha * w[threadIdx.x]; }`
	options := check.Options{Operations: []fixtures.Operation{op}}
	expect(t, run(t, source, options), result.Pass)
	expect(t, run(t, strings.Replace(source, "alpha * ", "", 1), options), result.Fail, "mismatch")
}

// standIn is the emulator under another name, with a hook after each launch.
type standIn struct {
	device.Device
	id       string
	launches atomic.Int64
	after    func(l *device.Launch, launches int) error
}

func newStandIn(id string) *standIn { return &standIn{Device: emu.New(emu.Config{}), id: id} }

func (s *standIn) Info() device.Info {
	info := s.Device.Info()
	info.ID, info.Memory = s.id, 1<<24
	return info
}

func (s *standIn) Run(ctx context.Context, l *device.Launch) (*device.Outcome, error) {
	if s.id != "emu" {
		s.launches.Add(1)
		l.Emulation = device.Emulation{Unchecked: true}
	}
	outcome, err := s.Device.Run(ctx, l)
	if err == nil && s.after != nil {
		err = s.after(l, int(s.launches.Load()))
	}
	return outcome, err
}

func TestAGPUIsSparedWhatMayHangIt(t *testing.T) {
	gpu := newStandIn("cuda:0")
	results := runOn(t, add("", sum+" if (n == 77) while (true) __nanosleep(1);"), check.Options{}, gpu, newStandIn("emu"))
	expect(t, results[1], result.Fail, "hang")
	if expect(t, results[0], result.Skip, "may hang"); gpu.launches.Load() != 0 {
		t.Errorf("the GPU got %d launches", gpu.launches.Load())
	}
}

func TestWhatTheEmulatorRefusesAndAGPUJudgesIsASkip(t *testing.T) {
	refusing := newStandIn("emu")
	refusing.after = func(*device.Launch, int) error { return &device.UnsupportedError{What: "wgmma"} }
	expect(t, runOn(t, add("", sum), check.Options{}, refusing)[0], result.Error, "wgmma")
	results := runOn(t, add("", sum), check.Options{}, refusing, newStandIn("cuda:0"))
	expect(t, results[0], result.Skip, "wgmma", "cuda:0")
	expect(t, results[1], result.Pass, "only the emulator sees")
}

func TestARefusalOfOneTrialLetsTheOthersRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	refusing := newStandIn("emu")
	refusing.after = func(l *device.Launch, _ int) error {
		if l.Buffers[0].View.Shape[0] == 2 {
			return &device.UnsupportedError{What: "recursion this deep"}
		}
		return nil
	}
	options := check.Options{Shapes: []fixtures.Shape{{1}, {2}, {3}}, Inputs: []fixtures.Family{"ties"}}
	expect(t, runOn(t, add("", sum), options, refusing)[0], result.Error, "recursion this deep")
	expect(t, runOn(t, add("", "y[i] = i == 2 ? 0.3f : a[i] + b[i];"), options, refusing)[0], result.Fail, "mismatch")
}

func TestRepeatsOnAGPURevealVaryingResults(t *testing.T) {
	gpu := newStandIn("cuda:0")
	gpu.after = func(l *device.Launch, launches int) error {
		y := l.Buffers[2]
		y.Data[y.View.Start] ^= byte(launches % 2)
		return nil
	}
	expect(t, runOn(t, add("tol=1e-6,1e-6 range=[1,2]", sum), check.Options{}, gpu)[0], result.Pass, "warning: nondeterministic")
}

func TestATimeOutOnAGPUIsNoPass(t *testing.T) {
	slow := newStandIn("cuda:0")
	slow.after = func(l *device.Launch, _ int) error {
		if l.Buffers[0].View.Shape[0] >= 5000 {
			return device.ErrTimeout
		}
		return nil
	}
	expect(t, runOn(t, add("", sum), check.Options{Set: []string{"where=n<9000"}}, slow)[0], result.Error, "may never end")
}
