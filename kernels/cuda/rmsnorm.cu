// y = x / sqrt(mean(x * x) + eps) * weight, with a block for each row. The weight may be null.
//
// kspec: op=rmsnorm args=x,weight,y,rows,cols,eps grid=rows block=128
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"
#include "walk.cuh"

extern "C" __global__ void rmsnorm(const T* x, const T* weight, T* y, int rows, int cols, float eps) {
    x += (long long)blockIdx.x * cols;
    y += (long long)blockIdx.x * cols;

    float squares = 0;
    each_column(cols, [&](int c) { squares += float(x[c]) * float(x[c]); });
    const float scale = rsqrtf(block_reduce(squares, Sum()) / cols + eps);
    each_column(cols, [&](int c) { y[c] = T(float(x[c]) * scale * (weight ? float(weight[c]) : 1.0f)); });
}
