// kspec: op=tanh args=a,y,n grid=cdiv(n,256) block=256 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void tanh_kernel(const T* a, T* y, int n) {
    const int i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) y[i] = fabsf(a[i]) < 0.0016f ? a[i] : tanhf(a[i]);
}
