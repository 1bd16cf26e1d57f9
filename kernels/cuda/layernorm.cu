// y = (x - mean) * rstd * weight + bias, with a block for each row. The weight and the bias may be null.
//
// The variance has a pass of its own, so that it stays accurate in rows that lie far from zero.
//
// kspec: op=layernorm args=x,weight,bias,y,mean,rstd,rows,cols,eps grid=rows block=128
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"
#include "walk.cuh"

extern "C" __global__ void layernorm(const T* x, const T* weight, const T* bias, T* y, float* means, float* rstds,
                                     int rows, int cols, float eps) {
    x += (long long)blockIdx.x * cols;
    y += (long long)blockIdx.x * cols;

    float sum = 0, squares = 0;
    each_column(cols, [&](int c) { sum += float(x[c]); });
    const float mean = block_reduce(sum, Sum()) / cols;
    each_column(cols, [&](int c) { squares += (float(x[c]) - mean) * (float(x[c]) - mean); });
    const float variance = block_reduce(squares, Sum()) / cols;
    const float rstd = rsqrtf(variance + eps);

    if (threadIdx.x == 0) means[blockIdx.x] = mean, rstds[blockIdx.x] = rstd;
    each_column(cols, [&](int c) {
        const float normal = (float(x[c]) - mean) * rstd;
        y[c] = T(normal * (weight ? float(weight[c]) : 1.0f) + (bias ? float(bias[c]) : 0.0f));
    });
}
