// The maximum of each row, with a block for each. A row of only -inf gives the lowest finite value.
//
// kspec: op=row_max args=x,y,rows,cols grid=rows block=128
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"
#include "walk.cuh"

extern "C" __global__ void row_max(const T* x, T* y, int rows, int cols) {
    x += (long long)blockIdx.x * cols;
    float top = kLowest;
    each_column(cols, [&](int c) { top = fmaxf(top, float(x[c])); });
    top = block_reduce(top, Max());
    if (threadIdx.x == 0) y[blockIdx.x] = T(top);
}
