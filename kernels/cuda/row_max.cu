// The maximum of each row, with a block for each.
//
// kspec: op=row_max args=x,y,rows,cols grid=rows block=128
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"
#include "walk.cuh"

// Unlike fmaxf, this keeps a NaN.
struct Greater {
    static constexpr float identity = -INFINITY;
    __device__ float operator()(float a, float b) const { return a > b || a != a ? a : b; }
};

extern "C" __global__ void row_max(const T* x, T* y, int rows, int cols) {
    x += (long long)blockIdx.x * cols;
    float top = Greater::identity;
    each_column(cols, [&](int c) { top = Greater()(top, float(x[c])); });
    top = block_reduce(top, Greater());
    if (threadIdx.x == 0) y[blockIdx.x] = T(top);
}
