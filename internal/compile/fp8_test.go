package compile_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/internal/testenv"
)

// The codes are those that PyTorch 2.13 gives.
func TestPyTorchsEightBitFloats(t *testing.T) {
	testenv.Compiler(t)
	dev, err := gpu.Open(t.Context(), "emu")
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	kernel := gpu.FromSource("k.cu", `#include <torch/all.h>
template <class F> __device__ void convert(const float* x, int* codes, int* changed) {
  if (threadIdx.x < 16) codes[threadIdx.x] = F(x[threadIdx.x]).x;
  const F each(threadIdx.x, F::from_bits());
  if (!each.isnan() && F(float(each)).x != each.x) atomicAdd(changed, 1);
}
__global__ void k(const float* x, int* codes, int* changed) {
  convert<c10::Float8_e4m3fn>(x, codes, changed);
  convert<c10::Float8_e5m2>(x, codes + 16, changed);
  convert<c10::Float8_e4m3fnuz>(x, codes + 32, changed);
  convert<c10::Float8_e5m2fnuz>(x, codes + 48, changed);
}`)
	x := fixtures.FromFloat64s(fixtures.Float32,
		[]float64{447, 464, 465, 500, 1e5, -1e9, math.Inf(1), math.NaN(), 0, -1e-10, 247, 248, 61439, 61440, 0.003, 2.3e-5})
	codes, changed := fixtures.Empty(fixtures.Int32, 64), fixtures.FromFloat64s(fixtures.Int32, []float64{0})
	if err := dev.Launch(t.Context(), kernel, gpu.Grid(1), gpu.Block(256), x, codes, gpu.InOut(changed)); err != nil {
		t.Fatal(err)
	}
	want := []float64{
		126, 126, 126, 126, 126, 254, 126, 127, 0, 128, 119, 120, 126, 126, 2, 0,
		95, 95, 95, 96, 124, 252, 124, 127, 0, 128, 92, 92, 123, 124, 26, 2,
		128, 128, 128, 128, 128, 128, 128, 128, 0, 0, 127, 128, 128, 128, 3, 0,
		99, 99, 99, 100, 128, 128, 128, 128, 0, 0, 96, 96, 127, 128, 30, 3,
	}
	if got := codes.Float64s(); !slices.Equal(got, want) || changed.At(0) != 0 {
		t.Errorf("got %v, and %v codes changed on their way through a float", got, changed.At(0))
	}
}
