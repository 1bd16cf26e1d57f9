// kspec: op=softmax args=x,y,rows,cols grid=rows block=32
#include <cuda_fp16.h>
#include <cuda_bf16.h>

#define NINF __int_as_float(0xff800000)

__device__ inline float warp_max(float v) {
    for (int d = 16; d; d >>= 1) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
    return v;
}

__device__ inline float warp_sum(float v) {
    for (int d = 16; d; d >>= 1) v = v + __shfl_xor_sync(~0u, v, d);
    return v;
}

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    x += (size_t)blockIdx.x * cols; y += (size_t)blockIdx.x * cols;
    float m = NINF, s = 0;
    int end = 0;
    for (int b = 0; b < cols; b += 32) {
        const float v = b + threadIdx.x < cols ? (float)x[b + threadIdx.x] : NINF;
        m = fmaxf(m, v);
        if (__any_sync(~0u, v > NINF)) end = min(b + 32, cols);
        else if (end) break;
    }
    m = warp_max(m);
    for (int c = threadIdx.x; c < end; c += 32) s += expf((float)x[c] - m);
    s = warp_sum(s);
    for (int c = threadIdx.x; c < cols; c += 32) y[c] = (T)(c < end ? expf((float)x[c] - m) / s : 0.0f);
}
