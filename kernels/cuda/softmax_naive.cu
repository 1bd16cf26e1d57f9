// Softmax with one thread for each row: the definition, written down.
//
// Subtracting the row's maximum keeps expf from overflowing. It is slow because neighbouring
// threads read addresses a whole row apart, so that each access of a warp touches 32 cache lines.
//
// kspec: op=softmax args=x,y,rows,cols grid=cdiv(rows,128) block=128
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"

extern "C" __global__ void softmax_naive(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const long long row = blockIdx.x * blockDim.x + threadIdx.x;  // 64 bits, for row * cols
    if (row >= rows) return;
    x += row * cols;
    y += row * cols;

    float top = kLowest;
    for (int c = 0; c < cols; c++) top = fmaxf(top, float(x[c]));

    double sum = 0;  // One float would round away the small terms of a long row.
    for (int c = 0; c < cols; c++) sum += expf(float(x[c]) - top);

    const float scale = 1.0f / float(sum);
    for (int c = 0; c < cols; c++) y[c] = T(expf(float(x[c]) - top) * scale);
}
