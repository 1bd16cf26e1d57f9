package gpu_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/ptx"
	"github.com/kspec-go/kspec/internal/testenv"
)

const twoKernels = `.version 8.2
.target sm_90
.address_size 64
.file 1 "gone.cu"
.visible .entry free() { .loc 1 2 0
ret; }
.visible .entry fixed() .reqntid 64, 2, 1 { ret; }
`

func same[T any](a, b *T) bool { return a == b }

func TestOptionsReachTheDevice(t *testing.T) {
	fake := &fakeDevice{}
	kernel := gpu.FromPTX("k.ptx", twoKernels).Define("N", 3)
	grid := gpu.GridOf(func(c gpu.Constants) []int { return []int{c["N"], c["M"]} })
	err := fake.open().Launch(t.Context(), kernel.Named("fixed"), launch.Defaults{Constants: gpu.Constants{"N": 9, "M": 4}}, grid,
		gpu.Cluster(1, 2), gpu.Shared(100), gpu.Cooperative(), gpu.Timeout(time.Second))
	if err != nil {
		t.Fatal(err)
	}
	got := fake.last
	want := &device.Launch{
		Module: got.Module, Entry: got.Module.Function("fixed"), Args: []device.Arg{},
		Grid: device.Dim3{3, 4, 1}, Block: device.Dim3{64, 2, 1}, Cluster: device.Dim3{1, 2, 1}, Shared: 100, Cooperative: true, Timeout: time.Second,
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Comparer(same[ptx.Module]), cmp.Comparer(same[ptx.Function])); diff != "" {
		t.Error(diff)
	}
	if err := fake.open().Launch(t.Context(), kernel.Named("free"), gpu.Grid(1), gpu.Block(1)); err != nil || fake.last.Module != got.Module {
		t.Errorf("the module was parsed again: %v", err)
	}
}

func TestFaultsWarningsAndErrorsStayApart(t *testing.T) {
	kernel := gpu.FromPTX("k.ptx", twoKernels).Named("free").WithSource("gone.cu", "\ufeffone\r\n\ttwo\r\n")
	try := func(fake *fakeDevice) (seen []result.Finding, err error) {
		dev := fake.open().Watch(func(findings []result.Finding, _ string) { seen = findings })
		err = dev.Launch(t.Context(), kernel, gpu.Grid(1), gpu.Block(1))
		return seen, err
	}
	if seen, err := try(&fakeDevice{findings: []result.Finding{{Kind: result.SameValueRace, Warning: true}}}); err != nil || len(seen) != 1 {
		t.Errorf("a warning gave %v, %v", seen, err)
	}
	_, err := try(&fakeDevice{findings: []result.Finding{{Kind: result.Race, Message: "m", File: "gone.cu", Line: 2}}})
	if fault, ok := errors.AsType[*gpu.Fault](err); !ok || fault.Error() != "race: m\n  gone.cu:2: two" {
		t.Errorf("a race gave %v", err)
	}
	_, err = try(&fakeDevice{err: device.ErrTimeout})
	if _, blamed := errors.AsType[*gpu.Fault](err); blamed || !errors.Is(err, device.ErrTimeout) {
		t.Errorf("a time-out gave %v", err)
	}
}

func TestMisuseNamesTheRemedy(t *testing.T) {
	both, one := gpu.FromPTX("k.ptx", twoKernels), []any{gpu.Grid(1), gpu.Block(1)}
	for _, test := range []struct {
		kernel *gpu.Kernel
		args   []any
		want   string
	}{
		{both, one, "several kernels (free, fixed); choose one with Named"},
		{both.Named("other"), one, `no kernel "other"; it has free, fixed`},
		{both.Named("free").Link("a.cu"), one, "need CUDA source"},
		{both.Named("free"), one[:1], "needs both a Grid and a Block"},
		{both.Named("free"), []any{gpu.Grid(1, 1, 1, 1)}, "one to three extents"},
		{both.Named("free"), []any{gpu.Returns(fixtures.Float32, 1)}, "use Call"},
		{gpu.FromFile("missing.PTX"), one, "missing.PTX"},
		{gpu.FromPTX("bad.ptx", "nonsense"), one, "bad.ptx:1"},
		{both.Named("free").FastMath(), one, "need CUDA source"},
		{nil, one, "make one with FromFile"},
	} {
		if err := new(fakeDevice).open().Launch(t.Context(), test.kernel, test.args...); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("want %q, got %v", test.want, err)
		}
	}
	if _, err := new(fakeDevice).open().Call(t.Context(), both.Named("free"), one...); err == nil || !strings.Contains(err.Error(), "one Returns") {
		t.Errorf("a call with no output gave %v", err)
	}
}

func TestCUDANeverFallsBack(t *testing.T) {
	for _, name := range []string{"cuda:999", "emu,cuda"} {
		if dev, err := gpu.Open(t.Context(), name); err == nil {
			t.Errorf("%s opened %s", name, dev.Info().ID)
		}
	}
}

func TestSourceIsCompiledAsAsked(t *testing.T) {
	testenv.Compiler(t)
	fake, x := &fakeDevice{}, fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{1})
	kernel := gpu.FromSource("k.cu", "__global__ void k(float* y) { *y = sinf(*y); }")
	try := func(k *gpu.Kernel, args ...any) string {
		return fmt.Sprint(fake.open().Launch(t.Context(), k, append([]any{gpu.Grid(1), gpu.Block(1)}, args...)...))
	}
	if got := try(kernel.Arch("sm_90a").FastMath(), x); got != "<nil>" || fake.last.Module.Target != "sm_90a" || !strings.Contains(fake.last.Module.Text, "sin.approx") {
		t.Errorf("got %s, and\n%s", got, fake.last.Module.Text)
	}
	for want, got := range map[string]string{
		`Define("TILE") has no effect`: try(kernel.Define("TILE", 4), x),
		"<nil>":                        try(kernel.Define("TILE", 4), x, gpu.GridOf(func(c gpu.Constants) []int { return []int{c["TILE"]} })),
		"which takes float32":          try(kernel, fixtures.MakeTensor(fixtures.Int32, x.Shape)),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSourceWithHeadersALibraryAndAStruct(t *testing.T) {
	testenv.Compiler(t)
	headers, folder := t.TempDir(), t.TempDir()
	for path, text := range map[string]string{
		filepath.Join(headers, "job.cuh"): "template <class E> struct Job { char flag; const E* x; float shift; E* y; };",
		filepath.Join(folder, "lib.cu"):   "__device__ float twice(float x) { return 2 * x; }",
		filepath.Join(folder, "k.cu"): `#include "job.cuh"
			__device__ float twice(float);
			namespace ops {
			template <class E, int N> __global__ void run(Job<E> job, int* total, int* scratch, const int* unused) {
				job.y[threadIdx.x] = twice(float(job.x[threadIdx.x])) * N + job.shift + job.flag;
				atomicAdd(total, unused == nullptr);
				scratch[threadIdx.x] = 1;
			}}`,
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	dev, err := gpu.Open(t.Context(), "auto")
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	kernel := gpu.FromFile(filepath.Join(folder, "k.cu")).Include(headers).Link(filepath.Join(folder, "lib.cu")).Named("ops::run<T,FACTOR>")
	for dtype, factor := range map[fixtures.DType]float64{fixtures.BFloat16: 3, fixtures.Float64: 5} {
		x, total := fixtures.FromFloat64s(dtype, []float64{1, 2}), fixtures.FromFloat64s(fixtures.Int32, []float64{10})
		job := struct {
			Flag  int8
			X     *fixtures.Tensor
			Shift float32
			Y     *fixtures.Tensor
		}{1, x, 0.5, fixtures.EmptyLike(x)}
		err := dev.Launch(t.Context(), kernel.Of(dtype).Define("FACTOR", int(factor)), gpu.Grid(1), gpu.Block(2),
			job, gpu.InOut(total), gpu.Scratch(fixtures.Empty(fixtures.Int32, 2)), nil)
		if want := []float64{2*factor + 1.5, 4*factor + 1.5}; err != nil || !slices.Equal(job.Y.Float64s(), want) || total.At(0) != 12 {
			t.Errorf("%v: got %v and %v, %v", dtype, job.Y.Float64s(), total.At(0), err)
		}
	}
}
