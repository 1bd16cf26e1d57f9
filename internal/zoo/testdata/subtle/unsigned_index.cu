// kspec: op=add args=a,b,y,n grid=cdiv(n,256) block=256 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void add(const T* a, const T* b, T* y, long long n) {
    const unsigned i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) y[i] = a[i] + b[i];
}
