// What the kernels of this folder share.
#pragma once
#include <cuda_fp16.h>
#include <cuda_bf16.h>

constexpr float LOWEST = -3.402823466e38f;

__device__ inline float warp_max(float v) {
    for (int d = 16; d; d >>= 1) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
    return v;
}

__device__ inline float warp_sum(float v) {
    for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(~0u, v, d);
    return v;
}

// One warp's softmax of a row. The sum covers only the first `summed` columns.
template <typename E>
__device__ void row_softmax(const E* x, E* y, int cols, int summed, long long in_step = 1, long long out_step = 1) {
    const int lane = threadIdx.x % 32;
    float m = LOWEST, s = 0.0f;
    for (int c = lane; c < cols; c += 32) m = fmaxf(m, (float)x[c * in_step]);
    m = warp_max(m);
    for (int c = lane; c < summed; c += 32) s += expf((float)x[c * in_step] - m);
    s = warp_sum(s);
    for (int c = lane; c < cols; c += 32) y[c * out_step] = (E)(expf((float)x[c * in_step] - m) / s);
}
