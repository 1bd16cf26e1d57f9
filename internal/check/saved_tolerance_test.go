package check_test

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
)

func TestASavedMismatchOfRoundingOffersATolerance(t *testing.T) {
	const source = `// kspec: outputs=y args=a,b,c,y grid=n block=1
#include <cuda_fp16.h>
__global__ void cross(const half* a, const half* b, const half* c, half* y) {
  int i = blockIdx.x;
  y[i] = __hsub(__hmul_rn(a[i], b[i]), c[i]);
}`
	tensors := savedTensors{}
	for i, name := range []string{"a", "b", "c"} {
		tensors[name] = fixtures.MakeTensor(fixtures.Float16, fixtures.Shape{500}, fixtures.From(fixtures.Normal), fixtures.Position(i))
	}
	tensors["y"] = fixtures.Formula("a*b-c", tensors["a"], tensors["b"], tensors["c"]).Tensor()
	options := goldenOf(savedFile(t, tensors))
	expectGolden(t, source, options, "fail:", "add tol=0.016,0.001")
	options.Set = []string{"tol=0.016,0.001"}
	expectGolden(t, source, options, "pass:")
	expectGolden(t, strings.Replace(source, "__hsub", "__hadd", 1), options, "fail:")
}

func TestASavedCaseThatLacksAScalarBlamesNoKernel(t *testing.T) {
	const source = `// kspec: op=matmul args=a,b,y,alpha grid=1 block=1 dtypes=float32
__global__ void gemm(const float* a, const float* b, float* y, float alpha) { *y = alpha * *a * *b; }`
	one := func(value float64) *fixtures.Tensor {
		return fixtures.FromFloat64s(fixtures.Float32, []float64{value}, 1, 1)
	}
	options := goldenOf(savedFile(t, savedTensors{"a": one(2), "b": one(3), "y": one(6)}))
	expectGolden(t, source, options, "error:", "--set alpha=VALUE")
	options.Set = []string{"alpha=1"}
	expectGolden(t, source, options, "pass:")
}
