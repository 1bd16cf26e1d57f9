// The sum of each row, with a block for each.
//
// kspec: op=row_sum args=x,y,rows,cols grid=rows block=128
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"
#include "walk.cuh"

extern "C" __global__ void row_sum(const T* x, T* y, int rows, int cols) {
    x += (long long)blockIdx.x * cols;
    float sum = 0;
    each_column(cols, [&](int c) { sum += float(x[c]); });
    sum = block_reduce(sum, Sum());
    if (threadIdx.x == 0) y[blockIdx.x] = T(sum);
}
