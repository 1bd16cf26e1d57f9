package check_test

import (
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
)

func TestASampleRunsAtomicsAndDoesNotBlamePartialSums(t *testing.T) {
	huge := check.Options{Shapes: []fixtures.Shape{{1000}, {1 << 30}}, Inputs: []fixtures.Family{fixtures.Normal}}
	// Two blocks, far apart, each add a part of an element.
	const halves = `// kspec: ref="y+x" args=x:int32,y:int32,n grid=[cdiv(n,256),2] block=256 dtypes=float32
__global__ void k(const int* x, int* y, size_t n) {
  size_t i = blockIdx.x * (size_t)256 + threadIdx.x;
  if (i < n) atomicAdd(y + i, blockIdx.y ? x[i] - 1 : 1);
}`
	expect(t, run(t, halves, huge), result.Pass, "a sample of blocks")

	const capped = `// kspec: ref="y+x" args=x,y,n grid=min(cdiv(n,256),1<<20) block=256 dtypes=float32
__global__ void k(const float* x, float* y, size_t n) {
  size_t i = blockIdx.x * (size_t)256 + threadIdx.x;
  if (i < n) atomicAdd(y + i, x[i]);
}`
	expect(t, run(t, capped, huge), result.Fail, "unwritten-output", "nothing is written to the last")

	const counting = `// kspec: ref="x" args=x,y,n,scratch(4) grid=cdiv(n,256) block=256 dtypes=float32
__global__ void k(const float* x, float* y, size_t n, int* count) {
  size_t i = blockIdx.x * (size_t)256 + threadIdx.x;
  if (i < n) y[i] = i < 1 << 29 ? x[i] : 0;
  if (threadIdx.x == 0) atomicAdd(count, 1);
}`
	expect(t, run(t, counting, huge), result.Fail, "mismatch")
}
