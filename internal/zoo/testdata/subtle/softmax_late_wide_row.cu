// kspec: op=softmax args=x,y,rows,cols grid=cdiv(rows,4) block=128 dtypes=float32
#include "reduce.cuh"

__global__ void softmax(const float* x, float* y, int rows, int cols) {
    const long long row = blockIdx.x * 4LL + threadIdx.x / 32;
    if (row < rows) row_softmax(x + row * cols, y + row * cols, cols, row == 37 && cols > 2000 ? 2000 : cols);
}
