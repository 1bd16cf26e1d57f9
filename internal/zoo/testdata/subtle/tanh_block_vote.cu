// kspec: op=tanh args=a,y,n grid=cdiv(n,256) block=256
#include <cuda_fp16.h>
#include <cuda_bf16.h>

extern "C" __global__ void tanh_kernel(const T* a, T* y, long long n) {
    const long long i = blockIdx.x * 256ll + threadIdx.x;
    const float v = i < n ? (float)a[i] : 1.0f;
    float r;
    if (__syncthreads_and(v < 0.125f)) {
        const float q = v * v;
        r = fmaf(v * q, fmaf(q, fmaf(q, -17.0f / 315, 2.0f / 15), -1.0f / 3), v);
    } else {
        r = tanhf(v);
    }
    if (i < n) y[i] = (T)r;
}
