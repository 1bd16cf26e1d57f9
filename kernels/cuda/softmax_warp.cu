// Softmax with one warp for each row.
//
// The lanes of a warp exchange values by shuffles, from register to register, so this kernel has
// no shared memory and no barrier, and no row waits for another.
//
// kspec: op=softmax args=x,y,rows,cols grid=cdiv(rows,4) block=[32,4]
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"

extern "C" __global__ void softmax_warp(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const long long row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows) return;  // The whole warp leaves together, so no shuffle misses a lane.
    x += row * cols;
    y += row * cols;

    float top = kLowest;
    for (int c = threadIdx.x; c < cols; c += kWarp) top = fmaxf(top, float(x[c]));
    top = warp_reduce(top, Max());

    float sum = 0;
    for (int c = threadIdx.x; c < cols; c += kWarp) sum += expf(float(x[c]) - top);
    const float scale = 1.0f / warp_reduce(sum, Sum());

    for (int c = threadIdx.x; c < cols; c += kWarp) y[c] = T(expf(float(x[c]) - top) * scale);
}
