// kspec: op=softmax args=x,y,rows,cols,scratch(512*1024*4) grid=rows block=32 where=cols<=3072
#include <cuda_fp16.h>
#include <cuda_bf16.h>

#define NINF __int_as_float(0xff800000)

__device__ float wmax(float v) {
    for (int d = 16; d; d >>= 1) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
    return v;
}

__device__ float wsum(float v) {
    for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(~0u, v, d);
    return v;
}

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols, float* spill) {
    const int t = threadIdx.x;
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    __shared__ float near[2048];
    float* far = spill + (blockIdx.x % 512) * 1024;
    float m = NINF, s = 0.0f;
    for (int c = t; c < cols; c += 32) m = fmaxf(m, (float)x[c]);
    m = wmax(m);
    for (int c = t; c < cols; c += 32) {
        const float e = expf((float)x[c] - m);
        if (c < 2048) near[c] = e; else far[c - 2048] = e;
        s += e;
    }
    s = wsum(s);
    for (int c = t; c < cols; c += 32) y[c] = (T)((c < 2048 ? near[c] : far[c - 2048]) / s);
}
