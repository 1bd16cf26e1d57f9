// y = x - max - log(sum(exp(x - max))), with a block for each row.
//
// kspec: op=log_softmax args=x,y,rows,cols grid=rows block=128
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"
#include "walk.cuh"

extern "C" __global__ void log_softmax(const T* x, T* y, int rows, int cols) {
    x += (long long)blockIdx.x * cols;
    y += (long long)blockIdx.x * cols;

    float top = kLowest, sum = 0;
    each_column(cols, [&](int c) { top = fmaxf(top, float(x[c])); });
    top = block_reduce(top, Max());
    each_column(cols, [&](int c) { sum += expf(float(x[c]) - top); });
    const float log_sum = logf(block_reduce(sum, Sum()));
    each_column(cols, [&](int c) { y[c] = T(float(x[c]) - top - log_sum); });
}
