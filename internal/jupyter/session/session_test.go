package session

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/reporters"
)

const (
	sum = "__device__ float plus(float a, float b) { return a + b; }"
	// quickly stands in for the whole search.
	quickly = "%check --shape 5\n"
	kernel  = `// kspec: op=add args=a,b,y,n grid=cdiv(n,BLOCK) block=BLOCK BLOCK=32 dtypes=float32 where=n<=200
__global__ void add(const T* a, const T* b, T* y, int n) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < n) y[i] = plus(a[i], b[i]);
}`
)

var onEmulator = front.Settings{Devices: []string{"emu"}, Seed: 1}

// notebook is a session, and the output of its latest cell in plain text.
type notebook struct {
	*testing.T
	*Session
	count      int
	text       string
	onProgress func(label string)
}

func open(t *testing.T) *notebook {
	testenv.Compiler(t)
	n := &notebook{T: t, Session: New(onEmulator), onProgress: func(string) {}}
	t.Cleanup(func() { n.Close() })
	return n
}

func (n *notebook) Emit(item Item)                   { n.text += item.Name + "> " + item.View.Text + "\n" }
func (n *notebook) Progress(_ float64, label string) { n.onProgress(label) }

func (n *notebook) run(id, code, wantError string, wantTexts ...string) {
	n.Helper()
	n.runIn(n.Context(), id, code, wantError, wantTexts...)
}

func (n *notebook) runIn(ctx context.Context, id, code, wantError string, wantTexts ...string) {
	n.Helper()
	n.count, n.text = n.count+1, ""
	name := ""
	if _, err := n.Execute(ctx, Cell{ID: id, Count: n.count, Code: code}, n); err != nil {
		name, n.text = err.Name, n.text+err.Value
	}
	if name != wantError || strings.Contains(n.text, ".cell.cu") {
		n.Fatalf("%s\ngave the error %q, want %q:\n%s", code, name, wantError, n.text)
	}
	for _, want := range wantTexts {
		if !strings.Contains(n.text, want) {
			n.Errorf("%s\nwant %q in:\n%s", code, want, n.text)
		}
	}
}

func TestAnEditedCellReplacesItsDefinitions(t *testing.T) {
	for _, id := range []string{"helper", ""} {
		n := open(t)
		n.run(id, strings.Replace(sum, "+", "-", 1), "")
		n.run("k", kernel, Failed, "failed: add", "✗", "Where y is wrong", "Elements by error in ULPs", "replay: %check add --device emu")
		_, replay, _ := strings.Cut(n.text, "replay: ")
		replay, _, _ = strings.Cut(replay, "\n")
		n.run("", replay, Failed, "mismatch")
		n.run(id, "\uFEFF"+sum+"\r\n", "")
		n.run("", replay, "")
	}
}

func TestACellWithADirectiveIsSearched(t *testing.T) {
	n := open(t)
	n.run("", sum+"\n"+strings.Replace(kernel, "i < n", "i < min(n, 128)", 1), Failed, "unwritten-output",
		"verdict  n 1  n 2–32  n 33–128  n 129–256\nfloat32  32     emu     ✗        ✓    ✓       ✓         ✗")
	n.run("", sum+"\n"+kernel, "", "passed: add", "Elements by error in ULPs", "where=n<=200")
}

func TestACellMayDeclareItsTensors(t *testing.T) {
	const cell = `// kspec: args=x,y,n grid=n block=1 dtypes=float32 where=n<=8
//   x[n] y[n] outputs=y
__global__ void flip(const float* x, float* y, int n) { y[blockIdx.x] = x[n - 1 - blockIdx.x]; }`
	n := open(t)
	n.run("k", cell, "", "passed: flip", "values were not compared")
	n.run("", "%check flip --set 'y[i] = x[n-1-i]'", "", "passed: flip", "Elements by error in ULPs")
	n.run("k", strings.Replace(cell, "outputs=y", "\n// y[i] = x[i]", 1), Failed, "mismatch")
	n.run("k", strings.Replace(cell, "y[n]", "y[m]", 1), NotJudged, "In[4]:2: y[m]")

	t.Chdir(t.TempDir())
	if err := os.WriteFile("plain.cu", []byte(cell), 0o600); err != nil {
		t.Fatal(err)
	}
	referring := strings.Replace(cell, "outputs=y", "outputs=y ref=plain.cu:flip", 1)
	n.run("k", quickly+referring, "", "passed: flip", "Elements by error in ULPs")
	n.run("k", quickly+strings.Replace(referring, "n - 1 - ", "", 1), Failed, "mismatch")
}

func TestErrorsHaveTheCellsOwnLines(t *testing.T) {
	n := open(t)
	n.run("a", "\n\n"+sum+"\n__device__ void put(T* y) { y[BLOCK * 10] = 0; }", "")
	n.run("b", "\n__device__ int f() { return nothing; }", NotJudged, `In[2]:2: error: identifier "nothing"`)
	n.run("k", "%device\n"+strings.Replace(kernel, "a[i]", "a[j]", 1), NotJudged, `In[3]:5: error: identifier "j"`)
	n.run("k", "\n"+strings.Replace(kernel, "grid=", "gird=", 1), NotJudged, "In[4]:2: ", "grid")
	n.run("k", strings.Replace(kernel, "if (i < n)", "put(y);", 1), Failed, "out-of-bounds", "In[1]:4: __device__ void put", ">    4 | __device__ void put")
	n.Forget("a")
	n.run("k", kernel, NotJudged, `identifier "plus"`)
}

func TestDefinitionsMayLeanOnLaterDirectives(t *testing.T) {
	n := open(t)
	n.run("", "__device__ T odd(T a) { return a & 1; }", "")
	n.run("", "__device__ int tile() { static_assert(TILE >= 64); return TILE; }", "")
	n.run("", "static __device__ int unused() { return 1; }", "")
	if n.text != "" {
		t.Errorf("got %s", n.text)
	}
	n.run("", "static_assert(1 > 2);", NotJudged, "static assertion")
	n.run("", "__device__ int undecided(int a) { if (a) return 1; }", "", "stderr> In[5]:1: warning")
}

func TestAnUnchangedCellCompilesNothing(t *testing.T) {
	n, cache := open(t), testenv.EmptyCache(t)
	// Each compile writes its entry anew.
	compiled := func() (times []time.Time) {
		files, _ := filepath.Glob(filepath.Join(cache, "ptx", "*"))
		for _, file := range files {
			if info, err := os.Stat(file); err == nil {
				times = append(times, info.ModTime())
			}
		}
		return times
	}
	all := func() {
		n.run("a", sum, "")
		n.run("k", quickly+kernel, "")
		n.run("b", "__device__ float unrelated() { return 1; }", "")
	}
	all()
	before := compiled()
	if all(); len(before) != 3 || !slices.Equal(compiled(), before) {
		t.Errorf("three cells were compiled at %v, and then at %v", before, compiled())
	}
}

func TestExpect(t *testing.T) {
	n := open(t)
	n.run("", sum, "")
	n.run("", "%check --expect Out-Of-Bounds\n"+strings.Replace(kernel, "i < n", "i <= n", 1), "", "passed: add shows out-of-bounds")
	n.run("", "%check --expect race", Failed, "expected race in add, but found out-of-bounds")
	n.run("", kernel+"\n%check --expect race --shape 5", Failed, "but found no fault")
	n.run("", "%check --expect race\n"+kernel+"\nnonsense", NotJudged, "does not compile")
}

func TestTheStateOutlivesAnEndlessKernelAndAnInterrupt(t *testing.T) {
	n := open(t)
	n.run("", sum, "")
	n.run("", strings.Replace(kernel, "if (i < n)", "while (*(volatile T*)a != 12345) {}", 1), Failed, "hang")
	ctx, cancel := context.WithCancel(t.Context())
	n.onProgress = func(string) { cancel() }
	n.runIn(ctx, "", kernel, Interrupted)
	n.run("", quickly, "", "passed")
}

func TestMagics(t *testing.T) {
	n, folder := open(t), t.TempDir()
	n.run("", "%check", NotJudged, "no kernel has been defined")
	n.run("", "%show", NotJudged, "%run makes them")
	n.run("", sum, "")
	n.run("", "%run --shape 3\n"+strings.Replace(kernel, "if (", "if (n == 3 && i == 0) printf(\"hello\\n\");\n    if (n > 200)\n        y[1] = 0;\n    else if (", 1), "",
		"stdout> hello", "passed: add", "n=3", "tensors of add: a, b, y, y.want")
	n.run("", "%show y.want", "", "y.want: float32 3")
	n.run("", "%show z", NotJudged, `no tensor "z"`)
	n.run("", "%coverage --shape 5", "", "y[1] = 0;   <- never ran")
	n.run("", "%PTX add  // it's a comment", "", ".entry", "add.f32")
	n.run("", quickly+strings.Replace(kernel, "void add", "void other", 1), "")
	n.run("", "%check other --against add --shape 5 --junit '"+filepath.Join(folder, "a b.xml")+"'", "", "passed: other")
	if _, err := os.Stat(filepath.Join(folder, "a b.xml")); err != nil {
		t.Error(err)
	}
	n.run("", "%bench add other --shape 64", "", "No GPU is in use", "In[4]:8", "must move at least 768 bytes")
	for code, want := range map[string]string{
		"%tune": "needs a GPU",
		"%chek": "there are %check,", "%check --sed 1": "unknown flag", "%check nothing": "there are add, other", "%check 'a": "Unterminated",
		"%ptx add other": "too many", "%device tpu": "tpu", "%check --expect rase": "race", "%run --shape 1,2": "one case",
		"%check --dtype float16": "none that --dtype asks for", "%check --shape 999": "does not claim", "%device\n%%spec": "must start its cell", "int a;\n%%spec\nx := 1": "must start its cell", "%help me": "neither",
	} {
		n.run("", code, NotJudged, want)
	}
	for _, code := range []string{"%help check", "%check?", "%check --help"} {
		n.run("", code, "", "--expect kinds")
	}
}

func TestSeveralKernelsInACell(t *testing.T) {
	n := open(t)
	named := func(name string) string {
		return strings.NewReplacer("op=", "kernel="+name+" op=", "void add", "void "+name).Replace(kernel) + "\n"
	}
	n.run("", quickly+sum+"\n"+named("right")+strings.Replace(named("wrong"), "b[i]", "0", 1), Failed,
		"passed: right", "failed: wrong", "replay: %check wrong --device emu")
	if strings.Contains(n.text, "kernel=") {
		t.Errorf("the replay names its kernel twice:\n%s", n.text)
	}
	n.run("", "%bench right wrong --shape 64", Failed, "FAIL wrong BLOCK=32 at", "right BLOCK=32 at")
	n.run("", "%run --shape 5\n%show y", Failed, "passed: right", "failed: wrong", "tensors of wrong", "y: float32 5", "\nwrong: mismatch: ")
	n.run("", "%check right --shape 5\n"+sum+"\n"+named("right")+strings.Replace(named("wrong"), "b[i]", "0", 1), "", "do not check wrong")
	n.run("", "%run wrong", Failed, "failed: wrong", "replay: %check wrong ")
	n.run("", "%check wrong --against right", Failed, "failed: wrong", "against right", "--against right")
	n.run("", "%check right --against wrong", Failed, "failed: right", "against wrong")
	n.run("", "%check right --set kernel=wrong", NotJudged, "--set names wrong")
	n.run("", "%check right --against right", NotJudged, "compared with itself")

	template := func(name string) string {
		return strings.NewReplacer("kernel="+name, "kernel="+name+"<T>", "__global__", "template <class T> __global__").Replace(named(name))
	}
	n.run("", quickly+sum+"\n"+template("t1")+template("t2"), "", "passed: t1", "passed: t2")
	n.run("", "%run t2", "", "passed: t2")
	n.run("", "%check t2 --against t1 --shape 5", "", "passed: t2")
	n.run("", "%check t2 --against wrong --shape 5", Failed)
	_, bare, _ := strings.Cut(strings.Replace(named("bare"), "plus(a[i], b[i])", "a[i]", 1), "\n")
	n.run("", bare, "")
	n.run("", "%check t2 --against bare --shape 5", Failed, "against bare")
	n.run("", quickly+sum+"\n__global__ void idle() {}\n"+named("busy"), "", "passed: busy", "no directive for idle")
}

func TestAnInterruptLosesNothing(t *testing.T) {
	n, results := open(t), filepath.Join(t.TempDir(), "part.json")
	n.run("helper", sum, "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	n.runIn(ctx, "helper", sum+" // edited", Interrupted)

	ctx, cancel = context.WithCancel(t.Context())
	n.onProgress = func(label string) {
		if strings.Contains(label, "BLOCK=64") {
			cancel()
		}
	}
	wrong := strings.NewReplacer("BLOCK=32", "BLOCK=32,64", "b[i]", "BLOCK == 32 ? 0 : b[i]").Replace(kernel)
	n.runIn(ctx, "", "%check --thorough --json '"+results+"'\n"+wrong, Interrupted, "mismatch")
	if report, err := reporters.ReadFile(results); err != nil || report.Count(result.Fail) != 1 || len(report.Cases) != 2 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestAfterAFaultOnlyDisplaysRun(t *testing.T) {
	n := open(t)
	n.run("", "%run --shape 5\n%bench\n%show y\n%show z\n"+sum+"\n"+strings.Replace(kernel, "b[i]", "0", 1), Failed,
		"y: float32 5", `no tensor "z"`, "not run, since the cell had already stopped: %bench")
	n.run("", "%run nothing\n%show y", NotJudged, "already stopped: %show y")
}

func TestAFolderIsChecked(t *testing.T) {
	n := open(t)
	t.Chdir(t.TempDir())
	if err := os.CopyFS("kernels", fstest.MapFS{"add.cu": {Data: []byte(sum + "\n" + kernel)}}); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"kernels", "kernels/", "'kernels' # it's a folder"} {
		n.run("", "%check --shape 5 "+name, "", "passed: kernels")
	}
}

func TestWhatIsExpectedComesFirst(t *testing.T) {
	n := open(t)
	both := strings.Replace(kernel, "if (i < n) y[i] =", "y[0] = i;\n    y[i] =", 1)
	for kind, other := range map[string]string{"race": "out-of-bounds", "out-of-bounds": "race"} {
		n.run("k", "%check --shape 5 --expect "+kind+"\n"+sum+"\n"+both, "")
		if first, rest, _ := strings.Cut(n.text, "Other findings"); strings.Contains(first, other) || !strings.Contains(rest, other+": ") {
			t.Errorf("with --expect %s:\n%s", kind, n.text)
		}
	}
}

func TestEachWrongOutputHasAPictureWithAPattern(t *testing.T) {
	const cell = `// kspec: args=x,y,z,cols grid=rows block=1 dtypes=float32 where=rows<=16&&cols<=128
//   x[rows,cols] y[r,c] = x[r,c] z[r] = x[r,0]
__global__ void k(const float* x, float* y, float* z, int cols) {
    int r = blockIdx.x;
    for (int c = 0; c < cols; c++) y[r * cols + c] = r == 0 ? 7 : x[r * cols + c];
    z[r] = r % 4 == 0 ? 7 : x[r * cols];
}`
	n := open(t)
	n.run("k", cell, Failed, "--shape 1x1", "Where y is wrong at the larger shape 8x100: rows 0 to 7",
		"Where z is wrong at the larger shape 8x100: elements 0 to 7", "█···█···")
	if n.run("", "%check --shape 1x1", Failed); strings.Contains(n.text, "Where") {
		t.Errorf("one element has a picture:\n%s", n.text)
	}
}
