// kspec: op=add args=a,b,y,n grid=cdiv(n,256) block=256 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void add(const T* a, const T* b, T* y, long long n) {
    const long long i = blockIdx.x * 256ll + threadIdx.x;
    const unsigned bytes = i * sizeof(T);
    if (i < n) y[bytes / 4] = a[bytes / 4] + b[bytes / 4];
}
