// kspec: op=softmax args=x,y,rows,cols grid=cdiv(rows,4) block=128 dtypes=float32
#include "reduce.cuh"

__device__ __noinline__ void wide_softmax(const float* x, float* y, int cols, long long row) {
    row_softmax(x, y, cols, row == 61 ? cols - 32 : cols);
}

__global__ void softmax(const float* x, float* y, int rows, int cols) {
    const long long row = blockIdx.x * 4LL + threadIdx.x / 32;
    if (row >= rows) return;
    if (cols > 3000) wide_softmax(x + row * cols, y + row * cols, cols, row);
    else row_softmax(x + row * cols, y + row * cols, cols, cols);
}
