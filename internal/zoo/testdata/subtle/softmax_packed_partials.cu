// kspec: op=softmax args=x,y,rows,cols grid=rows block=128 dtypes=float16 where=cols<=300000
#include <cuda_fp16.h>
#include <cuda_bf16.h>

__device__ float wmax(float v) {
    for (int d = 16; d; d >>= 1) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
    return v;
}

__device__ float wsum(float v) {
    for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(~0u, v, d);
    return v;
}

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    const int t = threadIdx.x;
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    __shared__ __half2 part[4];
    float m = -65504.0f, s = 0.0f;
    for (int c = t; c < cols; c += 128) m = fmaxf(m, (float)x[c]);
    m = wmax(m);
    for (int c = t; c < cols; c += 128) s += expf((float)x[c] - m);
    s = wsum(s);
    if (t % 32 == 0) part[t / 32] = __floats2half2_rn(m, s);
    __syncthreads();
    for (int w = 0; w < 4; ++w) m = fmaxf(m, __low2float(part[w]));
    s = 0.0f;
    for (int w = 0; w < 4; ++w) s += __high2float(part[w]) * expf(__low2float(part[w]) - m);
    for (int c = t; c < cols; c += 128) y[c] = (T)(expf((float)x[c] - m) / s);
}
