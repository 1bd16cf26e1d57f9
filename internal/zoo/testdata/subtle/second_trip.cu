// kspec: op=add args=a,b,y,n grid=min(cdiv(n,1024),2048) block=256 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void add(const T* a, const T* b, T* y, long long n) {
    for (long long at = blockIdx.x * 1024ll; at < n; at += gridDim.x * 2048ll)
        for (long long i = at + threadIdx.x; i < min(n, at + 1024); i += 256) y[i] = a[i] + b[i];
}
