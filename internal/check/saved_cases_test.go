package check_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/fixtures/saved"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

type savedTensors = map[string]*fixtures.Tensor

func savedFile(t *testing.T, tensors savedTensors) string {
	path := filepath.Join(t.TempDir(), "my case.safetensors")
	if err := saved.Save(path, tensors); err != nil {
		t.Fatal(err)
	}
	return path
}

func vectorOf(dtype fixtures.DType, values ...float64) *fixtures.Tensor {
	return fixtures.FromFloat64s(dtype, values)
}

func scalarOf(dtype fixtures.DType, value float64) *fixtures.Tensor {
	return fixtures.FromBytes(dtype, vectorOf(dtype, value).Storage)
}

// expectGolden wants each phrase in the account of the cases, or in the error of listing them. It returns the last file saved.
func expectGolden(t *testing.T, source string, options check.Options, phrases ...string) (kept string) {
	t.Helper()
	testenv.Compiler(t)
	devices := []device.Device{emu.New(emu.Config{})}
	cases, err := check.ListSource("k.cu", source, options)
	account := fmt.Sprintf("%d cases: %v", len(cases), err)
	for _, c := range cases {
		r := c.Run(t.Context(), devices)[0]
		account += fmt.Sprintf("\n%s: %s %s", r.Status, r.Name, r.Reason)
		if r.Search != nil {
			account += fmt.Sprint(r.Search.Tried)
		}
		for _, f := range r.Findings {
			account, kept = account+"\n"+f.String(), f.Trigger.Saved
		}
	}
	for _, phrase := range phrases {
		if !strings.Contains(account, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, account)
		}
	}
	return kept
}

func goldenOf(paths ...string) check.Options { return check.Options{Golden: paths} }

const goldenAdd = `// kspec: op=add args=a,b,y,n,a.stride0 grid=n block=1 where=n<100
__global__ void add(const T* a, const T* b, T* y, int n, int step) { int i = blockIdx.x; y[i] = float(a[i * step]) + float(b[i]); }`

func TestGoldenWithAnOperation(t *testing.T) {
	a := fixtures.FromFloat64s(fixtures.Float16, []float64{1, 2, 3, 4}, 2, 2)
	twice := func(dtype fixtures.DType, last float64) *fixtures.Tensor {
		return fixtures.FromFloat64s(dtype, []float64{2, 4, 6, last}, 2, 2)
	}
	long, wide := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{100}), twice(fixtures.Float64, 8)
	for name, c := range map[string]struct {
		tensors savedTensors
		options check.Options
		want    []string
	}{
		"right":           {tensors: savedTensors{"a": a, "b": a, "y": twice(a.DType, 8)}, want: []string{"1 cases", "pass: k.cu [dtype=float16 golden=", "agree with"}},
		"wider":           {tensors: savedTensors{"a": a, "b": a, "y": wide}, want: []string{"pass:"}},
		"inputs only":     {tensors: savedTensors{"a": a, "b": a}, want: []string{"pass:", "no expected y"}},
		"file disagrees":  {tensors: savedTensors{"a": a, "b": a, "y": twice(a.DType, 9)}, want: []string{"fail:", "y[3] is 8, but should be 9", "themselves outside"}},
		"within tol":      {savedTensors{"a": a, "b": a, "y": twice(a.DType, 9)}, check.Options{Set: []string{"tol=1,0"}}, []string{"pass:", "weak-tolerance"}},
		"misnamed output": {tensors: savedTensors{"a": a, "b": a, "out": a}, want: []string{"0 cases", `a tensor "out" that add lacks`}},
		"missing input":   {tensors: savedTensors{"a": a}, want: []string{`no tensor "b"; it has ["a"]`}},
		"other shape":     {tensors: savedTensors{"a": a, "b": a.Slice(0, 0, 1)}, want: []string{"b has the shape 1x2, but for [n] = [4] it must be 4"}},
		"other dtype":     {tensors: savedTensors{"a": wide, "b": wide}, want: []string{"a is float64 2x2, but the kernel's dtypes are"}},
		"mixed dtypes":    {tensors: savedTensors{"a": a, "b": wide}, want: []string{"error:", `"b" is float64, not float16`}},
		"not claimed":     {tensors: savedTensors{"a": long, "b": long}, want: []string{"skip:", "where=n<100"}},
		"with a shape":    {savedTensors{"a": a, "b": a}, check.Options{Shapes: []fixtures.Shape{{4}}}, []string{"does not go with --shape"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Golden = []string{savedFile(t, c.tensors)}
			expectGolden(t, goldenAdd, c.options, c.want...)
		})
	}
}

func TestGoldenScalarsReachTheKernelAndTheReference(t *testing.T) {
	const source = `// kspec: ref=a*gain gain=3 args=a,y,gain grid=n block=1 dtypes=float32
__global__ void scale(const T* a, T* y, float gain) { y[blockIdx.x] = a[blockIdx.x] * gain; }`
	tensors := savedTensors{"a": vectorOf(fixtures.Float32, 1, 2), "y": vectorOf(fixtures.Float32, 5, 10), "gain": scalarOf(fixtures.Float64, 5)}
	expectGolden(t, source, goldenOf(savedFile(t, tensors)), "pass:", "gain=5", "agree with")
}

func TestGoldenReplaysASavedFailureInItsLayout(t *testing.T) {
	ignoresStride := strings.NewReplacer("i * step", "i", "grid=", "dtypes=float32 grid=").Replace(goldenAdd)
	path := expectGolden(t, ignoresStride, check.Options{Seed: 1, SaveDir: t.TempDir()}, "fail:", "strided")
	expectGolden(t, ignoresStride, goldenOf(path), "fail:", "strided")
	expectGolden(t, goldenAdd, goldenOf(path), "1 cases", "pass:", "layouts: contiguous, strided")
}

func TestGoldenTakesNumPyFilesAlone(t *testing.T) {
	const files = "../tensorfile/testdata/"
	const copies = `// kspec: outputs=version2 args=version1,version2,version1.numel grid=1 block=1
__global__ void copy(const T* from, T* to, int n) { for (int i = 0; i < n; i++) to[i] = from[i]; }`
	expectGolden(t, copies, goldenOf(files+"version1.npy", files+"version2.npy"), "1 cases", "pass:")
	expectGolden(t, copies, goldenOf(files, files), "1 cases", "pass:")

	bits := goldenOf(files+"edges.npz", files+"edges.safetensors")
	bits.Set = []string{"outputs=int16", "args=uint16,int16,n"}
	expectGolden(t, copies, bits, "only as the bits of a dtype")
	bits.DTypes = fixtures.Floats
	expectGolden(t, copies, bits, "2 cases", "pass: k.cu [dtype=bfloat16")

	cut := filepath.Join(t.TempDir(), "cut.npz")
	if data, err := os.ReadFile(files + "edges.npz"); err != nil || os.WriteFile(cut, data[:999], 0o644) != nil {
		t.Fatal(err)
	}
	expectGolden(t, copies, goldenOf(cut), "cut.npz: the archive is truncated")
}

const goldenGather = `// kspec: outputs=Out,hits args=table,index,Out,hits,table.shape1,shift,GAIN grid=index.numel block=table.shape1
extern "C" __global__ void gather(const T* table, const int* index, T* out, int* hits, int width, long long shift, float gain) {
  int row = index[blockIdx.x] + shift;
  out[blockIdx.x * width + threadIdx.x] = gain * float(table[row * width + threadIdx.x]);
  if (threadIdx.x == 0) atomicAdd(hits + row, 1);
}`

func gatherCase() savedTensors {
	return savedTensors{
		"table": fixtures.FromFloat64s(fixtures.BFloat16, []float64{1, 2, 3, 4, 5, 6}, 3, 2), "index": vectorOf(fixtures.Int32, 3, 1),
		"Out":  fixtures.FromFloat64s(fixtures.BFloat16, []float64{2.5, 3, 0.5, 1}, 2, 2),
		"hits": vectorOf(fixtures.Int32, 7, 7, 7), "hits.want": vectorOf(fixtures.Int32, 8, 7, 8),
		"shift": scalarOf(fixtures.Int64, -1), "GAIN": scalarOf(fixtures.Float64, 0.5),
	}
}

func TestGoldenWithNoOperation(t *testing.T) {
	for name, c := range map[string]struct {
		from, to string
		changed  savedTensors
		want     []string
	}{
		"right":             {want: []string{"1 cases", "pass: k.cu [dtype=bfloat16"}},
		"wrong value":       {from: "gain *", to: "-gain *", want: []string{"fail:", "mismatch: all 4 elements of Out"}},
		"wrong in place":    {from: "row, 1", to: "row, 2", want: []string{"fail:", "hits"}},
		"stray read":        {from: "+ shift", to: "", want: []string{"fail:", "out-of-bounds"}},
		"index too wide":    {changed: savedTensors{"index": vectorOf(fixtures.Int64, 3, 1)}, want: []string{"error:", "index is int64", "which takes int32"}},
		"mangled, too wide": {`extern "C"`, "", savedTensors{"index": vectorOf(fixtures.Int64, 3, 1)}, []string{"error:", "which takes int32"}},
		"scalar as pointer": {changed: savedTensors{"GAIN": vectorOf(fixtures.Float32, 0.5)}, want: []string{"error:"}},
		"typed output":      {"index,Out", "index,Out:bf16", savedTensors{"Out": fixtures.FromFloat64s(fixtures.Float64, []float64{2.5, 3, 0.5, 1}, 2, 2)}, []string{"pass:"}},
		"typed input":       {from: "table,index", to: "table,index:int64", want: []string{"error:"}},
		"unknown input":     {from: "args=table", to: "args=tabel", want: []string{"0 cases", "unknown name", `"table"]`}},
		"unknown output":    {from: "outputs=Out", to: "outputs=y", want: []string{`has no tensor "y"`}},
		"output not passed": {from: "index,Out", to: "index,null", want: []string{"needs the tensor Out"}},
		"other dtypes":      {from: "grid=", to: "dtypes=float16 grid=", want: []string{"the kernel's dtypes are [float16]"}},
		"also an op":        {from: "grid=", to: "op=add grid=", want: []string{"give only one of the two"}},
	} {
		t.Run(name, func(t *testing.T) {
			tensors := gatherCase()
			maps.Copy(tensors, c.changed)
			expectGolden(t, strings.Replace(goldenGather, c.from, c.to, 1), goldenOf(savedFile(t, tensors)), c.want...)
		})
	}
	expectGolden(t, goldenGather, check.Options{}, "give a saved case with --golden")
}

func TestGoldenFailureIsSavedWithItsScalars(t *testing.T) {
	wrong := strings.Replace(goldenGather, "gain *", "-gain *", 1)
	path := expectGolden(t, wrong, check.Options{Golden: []string{savedFile(t, gatherCase())}, SaveDir: t.TempDir()}, "fail:")
	expectGolden(t, goldenGather, goldenOf(path), "pass:")
	if got, err := saved.LoadOne(path, "Out.got", fixtures.BFloat16); err != nil || !slices.Equal(got.Float64s(), []float64{-2.5, -3, -0.5, -1}) {
		t.Errorf("got %v, %v", got, err)
	}
}
