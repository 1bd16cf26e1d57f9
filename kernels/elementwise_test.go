package kernels_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/kernels"
)

func TestElementwiseKernelsMatchTheReference(t *testing.T) {
	fine, coarse := kernels.Tilings()[0], kernels.Tilings()[1]
	for _, c := range []struct {
		op        string
		dtypes    []fixtures.DType
		functions []kernels.Function
	}{
		{"add", append([]fixtures.DType{fixtures.Float64, fixtures.Int32}, fixtures.Floats...), []kernels.Function{kernels.Add(8), kernels.Add(256)}},
		{"tanh", fixtures.Floats, []kernels.Function{kernels.Tanh(8), kernels.Tanh(256)}},
		{"sin", fixtures.Floats, []kernels.Function{kernels.Sin(fine), kernels.Sin(coarse)}},
		{"fmin", fixtures.Floats, []kernels.Function{kernels.FMin(fine), kernels.FMin(coarse)}},
		{"fma", []fixtures.DType{fixtures.Float32, fixtures.Float64}, []kernels.Function{kernels.FMA(fine), kernels.FMA(coarse)}},
		{"ffs", []fixtures.DType{fixtures.Int32}, []kernels.Function{kernels.FFS()}},
	} {
		t.Run(c.op, func(t *testing.T) {
			op, err := fixtures.ParseOperation(c.op)
			if err != nil {
				t.Fatal(err)
			}
			onEachDevice(t, func(t *testing.T, device *gpu.Device) {
				for _, dtype := range c.dtypes {
					for _, family := range []fixtures.Family{"uniform", fixtures.AnyBits, "special"} {
						inputs := make([]*fixtures.Tensor, len(op.Inputs))
						for i := range inputs {
							inputs[i] = fixtures.MakeTensor(dtype, fixtures.Shape{3, 431}, fixtures.From(family), fixtures.Position(i))
						}
						for _, f := range c.functions {
							expectMatch(t, forward(t, device, f, inputs...), op.References(inputs, nil)[0], f, family)
						}
					}
				}
			})
		})
	}
}

func TestFFSCallsTheLibraryThatItIsGiven(t *testing.T) {
	testenv.Compiler(t)
	other := filepath.Join(t.TempDir(), "other.cu")
	if err := os.WriteFile(other, []byte(`extern "C" __device__ int __nv_ffs(int) { return 99; }`), 0o644); err != nil {
		t.Fatal(err)
	}
	a := fixtures.MakeTensor(fixtures.Int32, fixtures.Shape{128}, fixtures.From(fixtures.LowZeros))
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		ffs := func(libraries ...string) *fixtures.Tensor {
			kernel := gpu.FromFile("cuda/ffs.cu").Define("BLOCK", 128).Link(libraries...)
			y, err := device.Call(t.Context(), kernel, gpu.Grid(1), gpu.Block(128), a, gpu.Returns(a.DType, a.Len()), a.Len())
			if err != nil {
				t.Fatal(libraries, err)
			}
			return y
		}
		expectMatch(t, ffs(), fixtures.Ffs(a), "libdevice")
		expectMatch(t, ffs("cuda/library/bits.cu"), fixtures.Ffs(a), "bits.cu")
		if got := ffs(other).Int64s(); !slices.Equal(got, slices.Repeat([]int64{99}, a.Len())) {
			t.Errorf("the library that returns 99 gave %v", got)
		}
	})
}
